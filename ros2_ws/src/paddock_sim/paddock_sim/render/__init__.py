"""Camera pictures of the simulated world, in perspective."""
