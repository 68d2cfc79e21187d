"""Question families of the topic `mixture`."""
