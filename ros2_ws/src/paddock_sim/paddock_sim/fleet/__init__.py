"""A fleet's day, rehearsed on a virtual clock or shown in the console."""
