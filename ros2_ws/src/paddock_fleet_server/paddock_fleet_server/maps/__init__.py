"""Stores and publishes maps, and has a process of its own import and check them."""
