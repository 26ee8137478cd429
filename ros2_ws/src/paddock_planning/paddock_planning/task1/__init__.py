"""The quickest tour of an arena's obstacles."""
