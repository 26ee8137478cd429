"""Draws plans and runs with matplotlib."""
