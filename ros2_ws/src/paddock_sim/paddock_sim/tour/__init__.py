"""Simulated robots that share a floor, and their scorer."""
