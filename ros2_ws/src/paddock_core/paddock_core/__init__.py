"""Geometry, the vehicle, the arena, settings and the values that components exchange."""
