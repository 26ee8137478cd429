"""Move lists, for firmware that drives one move at a time and stops."""
