"""The quickest way round an arena's obstacles."""
