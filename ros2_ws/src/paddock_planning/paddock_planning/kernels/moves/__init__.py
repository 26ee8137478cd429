"""Kernels of the search for move lists."""
