"""Makes a map of driven tracks."""
