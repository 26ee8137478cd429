"""The road network of a drawn map: which lines are roads, and where they join."""
