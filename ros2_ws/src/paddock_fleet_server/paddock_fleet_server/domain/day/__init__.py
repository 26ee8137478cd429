"""A fleet's day: rounds, the ways home and to chargers, temporary zones, and what carts do."""
