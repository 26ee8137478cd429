"""Checklist A.5: approach a block, and go round it until a symbol shows."""
