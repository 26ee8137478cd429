"""Records runs, and keeps them whole and within their space."""
