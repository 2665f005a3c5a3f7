"""Distances between strategies, and intervals whose unit is the replicate."""

from typing import Any

import numpy as np
from scipy import special

CONFIDENCE = 0.95


def total_variation(one: np.ndarray, other: np.ndarray | None) -> np.ndarray:
    apart = one - other
    return np.minimum(np.abs(apart, out=apart).sum(axis=-1) / 2, 1)  # which rounding can pass


def half_width(sd: Any, count: Any) -> Any:
    """Of the Student interval for a mean; NaN from fewer than two values."""
    return special.stdtrit(np.asarray(count) - 1.0, (1 + CONFIDENCE) / 2) * sd / np.sqrt(count)
