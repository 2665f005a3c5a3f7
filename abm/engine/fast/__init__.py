"""Faster ways to the same model. `selection.py` alone chooses among them."""
