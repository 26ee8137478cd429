"""Works out which block each symbol is on."""
