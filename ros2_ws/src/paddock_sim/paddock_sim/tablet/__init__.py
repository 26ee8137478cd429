"""The simulated tablet, its user and its radio link."""
