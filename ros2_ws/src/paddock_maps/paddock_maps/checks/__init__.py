"""Checks a map before a cart gets it."""
