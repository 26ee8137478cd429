"""Places the cards of a Task 2 course, and keeps their photographs."""
