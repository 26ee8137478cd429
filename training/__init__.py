"""Trains the card detector on rendered pictures. Run it with `python -m training`."""
