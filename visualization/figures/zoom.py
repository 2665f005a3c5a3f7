"""Finds where the probability is, and bins very many actions."""

import numpy as np

FEWEST_SHOWN = 12
PEAK_SHARE = 0.04  # of a strategy's height above its floor


def busy_range(strategies: np.ndarray) -> slice:
    """The stretch of the last axis outside which every strategy lies flat.

    A thin floor over all actions, as initial attractions leave, does not widen it. Strategies that
    are flat or NaN throughout are ignored; if all are, it is the whole axis.
    """
    actions = strategies.shape[-1]
    rows = strategies.reshape(-1, actions)
    rows = rows[np.isfinite(rows).all(axis=1)]
    if actions <= FEWEST_SHOWN or not len(rows):
        return slice(0, actions)
    above = rows - np.quantile(rows, 0.25, axis=1, keepdims=True)
    peaks = above.max(axis=1, keepdims=True)
    busy = np.flatnonzero(((above > PEAK_SHARE * peaks) & (peaks > 1e-3 / actions)).any(axis=0))
    if not len(busy):
        return slice(0, actions)
    width = min(actions, max(FEWEST_SHOWN, round(1.3 * (busy[-1] - busy[0] + 1))))
    first = np.clip((busy[0] + busy[-1] + 1 - width) // 2, 0, actions - width)
    return slice(int(first), int(first) + width)


def binned(values: np.ndarray, most: int) -> np.ndarray:
    """Means over at most `most` runs of neighbours along the last axis; the last may be shorter.

    Bin the action numbers in the same way to place them. Heights stay probabilities per action.
    """
    count = values.shape[-1]
    starts = np.arange(0, count, -(-count // most))
    return np.add.reduceat(values, starts, axis=-1) / np.diff(starts, append=count)
