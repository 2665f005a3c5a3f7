"""Figures, the HTML report and the app."""
