"""The values of a site: its map, the courses of a fleet, and a shared floor."""
