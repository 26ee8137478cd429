"""What the rules put out: packets for the broker, and rows and alarms for the database."""
