"""Finds and reads the cards in one picture."""
