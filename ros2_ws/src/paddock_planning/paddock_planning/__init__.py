"""Paths for Task 1, Task 2 and the robots of a floor."""
