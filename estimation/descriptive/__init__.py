"""What the data show before a rule is fitted."""

from imitari.estimation.descriptive.description import Description

__all__ = ["Description"]
