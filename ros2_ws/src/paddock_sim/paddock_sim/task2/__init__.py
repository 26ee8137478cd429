"""Task 2's courses and its scorer."""
