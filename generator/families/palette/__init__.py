"""Question families of the topic `palette`."""
