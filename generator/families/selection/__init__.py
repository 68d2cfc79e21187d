"""Question families of the topic `selection`."""
