"""Reads the track and map files that people bring."""
