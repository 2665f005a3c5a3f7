"""Intervals whose unit is the replicate."""

from typing import Any

import numpy as np
from scipy import special

CONFIDENCE = 0.95


def half_width(sd: Any, count: Any) -> Any:
    """The half-width of the 95% Student interval for a mean; NaN from fewer than two values.

    Args:
        sd: the values' sample standard deviation, as a number, an array or a pandas object.
        count: how many values there are.
    """
    return special.stdtrit(np.asarray(count) - 1.0, (1 + CONFIDENCE) / 2) * sd / np.sqrt(count)
