"""Puts a run's recorded inputs to today's code, and compares the answers."""
