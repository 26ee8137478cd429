"""The state machines of the tasks."""
