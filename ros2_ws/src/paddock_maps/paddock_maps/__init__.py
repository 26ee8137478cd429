"""Imports and checks the maps of a site."""
