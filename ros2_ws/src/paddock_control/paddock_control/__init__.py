"""The path tracker, the filters and the obstacle stop."""
