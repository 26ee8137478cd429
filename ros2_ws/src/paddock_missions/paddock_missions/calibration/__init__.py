"""Measures a car: the drive that shows its errors, and the fits that find them in any drive."""
