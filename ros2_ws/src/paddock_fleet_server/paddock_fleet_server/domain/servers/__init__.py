"""The beacons by which servers on one broker hear themselves and each other."""
