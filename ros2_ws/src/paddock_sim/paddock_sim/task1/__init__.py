"""Task 1's generated arenas and its scorer."""
