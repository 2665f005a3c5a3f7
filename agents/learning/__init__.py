"""The base classes of learning rules."""
