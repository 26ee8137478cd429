"""Plans, reads, simulates and opens runs from Python."""
