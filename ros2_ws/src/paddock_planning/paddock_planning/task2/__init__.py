"""The routes of the sprint."""
