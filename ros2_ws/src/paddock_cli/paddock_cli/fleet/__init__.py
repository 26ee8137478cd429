"""The commands of a fleet: its server, its demonstration and its maps."""
