"""Paths and tours for Task 1."""
