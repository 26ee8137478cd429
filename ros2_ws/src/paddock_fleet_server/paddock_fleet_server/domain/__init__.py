"""The rules of a fleet, with no I/O, no clock of their own and no dialect."""
