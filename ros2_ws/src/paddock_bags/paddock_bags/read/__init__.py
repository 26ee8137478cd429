"""Finds a recording, and streams its messages as Paddock's values."""
