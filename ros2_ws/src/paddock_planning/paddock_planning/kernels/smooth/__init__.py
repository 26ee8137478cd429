"""Kernels of the smooth drive, which reads its cards on the move."""
