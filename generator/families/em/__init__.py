"""Question families of the topic `em`."""
