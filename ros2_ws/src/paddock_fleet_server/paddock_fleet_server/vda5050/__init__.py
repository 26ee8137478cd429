"""Drives VDA 5050 vehicles on the rules' behalf. No other part of the server knows of it."""
