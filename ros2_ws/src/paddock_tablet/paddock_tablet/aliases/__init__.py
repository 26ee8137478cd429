"""The lines of a team's own app, as `tablet.aliases` describes them."""
