"""Rows of attractions that alike agents share, with choice weights that are kept up to date."""
