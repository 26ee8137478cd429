"""What the server knows of each cart, and what it concludes from that."""
