"""Question families of the topic `concepts`."""
