"""The values of the two competition tasks: layouts, cards, plans and results."""
