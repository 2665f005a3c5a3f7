"""Finds the parameters that predict best."""
