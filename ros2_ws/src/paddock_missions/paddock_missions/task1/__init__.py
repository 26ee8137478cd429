"""Task 1: visit each obstacle, and read its card."""
