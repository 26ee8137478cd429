"""The table of topics, the message conversions, and the host that runs a component as a node."""
