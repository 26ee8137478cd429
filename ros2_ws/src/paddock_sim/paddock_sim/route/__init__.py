"""Simulated carts on the courses of a fleet's map."""
