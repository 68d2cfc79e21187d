"""Question families of the topic `estep`."""
