"""Writes a run out as files that other programs take."""
