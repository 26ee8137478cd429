"""The camera, the card detector and the votes that confirm a symbol."""
