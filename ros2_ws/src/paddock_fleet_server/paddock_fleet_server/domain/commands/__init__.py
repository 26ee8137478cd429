"""Commands, from the moment that somebody gives one to its answer."""
