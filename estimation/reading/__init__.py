"""Reading an experiment's choices from the files that labs have."""

from imitari.estimation.reading.choices import read_choices
from imitari.estimation.reading.layout import Layout

__all__ = ["Layout", "read_choices"]
