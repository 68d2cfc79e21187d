"""Question families of the topic `kmedoids`."""
