"""Plays periods. `period.py` is the model."""
