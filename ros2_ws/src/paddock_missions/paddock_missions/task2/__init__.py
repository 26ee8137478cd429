"""Task 2: sprint round two obstacles, and park."""
