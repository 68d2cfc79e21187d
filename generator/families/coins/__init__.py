"""Question families of the topic `coins`."""
