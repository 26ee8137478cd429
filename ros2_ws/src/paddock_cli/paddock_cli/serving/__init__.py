"""The small HTTP servers of `paddock serve` and `paddock detect --live`."""
