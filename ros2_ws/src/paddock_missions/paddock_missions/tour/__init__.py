"""A robot that visits named stops in turn, on a floor that it shares."""
