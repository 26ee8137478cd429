"""Sends alarms to people, through Apprise."""
