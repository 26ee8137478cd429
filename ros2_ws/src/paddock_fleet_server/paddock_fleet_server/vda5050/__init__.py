"""Drives VDA 5050 vehicles on the rules' behalf. No domain module knows of this package."""
