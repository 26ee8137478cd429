"""The routes of Task 2."""
