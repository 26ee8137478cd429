"""Paths inside a map's area, for robots that share a floor."""
