"""Attractions kept as the list of reinforcements that made them."""
