"""The last check on strategies and distances, before they are stored or shown."""

import numpy as np

ROUNDING = 1e-6  # a sum over ten million actions stays well within this


class NotProbabilities(ArithmeticError):
    def __init__(self, what: str, found: str) -> None:
        super().__init__(f"the {what} {found}. This is a fault in imitari; please report it.")


def as_strategies(values: np.ndarray, what: str) -> np.ndarray:
    """Probability vectors along the last axis, with rounding clipped off in place."""
    sums = values.sum(axis=-1)
    if not (abs(sums - 1) <= ROUNDING).all():
        raise NotProbabilities(what, f"sums to {sums.flat[abs(sums - 1).argmax()]:.7g}, not to 1")
    return as_shares(values, what)


def as_shares(values: np.ndarray, what: str) -> np.ndarray:
    """Distances or probabilities, with rounding clipped off in place. NaN is a missing value."""
    low, high = (end.reduce(values, axis=None, initial=0.5) for end in (np.fmin, np.fmax))
    if low < -ROUNDING or high > 1 + ROUNDING:
        raise NotProbabilities(what, f"runs from {low:.7g} to {high:.7g}, not within 0 to 1")
    return values if low >= 0 and high <= 1 else values.clip(0, 1, out=values)
