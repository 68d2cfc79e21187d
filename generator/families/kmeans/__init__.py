"""Question families of the topic `kmeans`."""
