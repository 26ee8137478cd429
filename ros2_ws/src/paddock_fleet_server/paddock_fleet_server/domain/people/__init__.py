"""What the server keeps for people: the audit, messages to screens, and notifications."""
