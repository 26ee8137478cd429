"""The stage and the scorer of checklist A.5."""
