"""Bartlett's window in closed form: adding it to a row, drawing from it, and summing many."""

from imitari.agents.similarity import Profiles
from imitari.agents.state.dense import add_similar
from imitari.native import Floats, inline
from imitari.native.arrays import BLOCK, unsigned
from imitari.native.random import hash64, randint, split
from imitari.native.vectors import if_less, load, magnitude, rising, store

SHORT_ROW = 4 * BLOCK


@inline
def window_mass(action: int, window: int, actions: int) -> float:
    """The sum of `window - distance` over the actions that exist."""
    left, right = float(min(window - 1, action)), float(min(window - 1, actions - 1 - action))
    return window * (1 + left + right) - (left * (left + 1) + right * (right + 1)) / 2


@inline
def add_window(
    row: Floats, profiles: Profiles, action: int, window: int, amount: float
) -> tuple[int, int]:
    """Reinforces `action` by `amount`. Returns the range of entries that changed.

    Empty `profiles` stand for Bartlett's. The row's memory must be padded, as in `padded_rows`.
    """
    if len(profiles.spans):
        return add_similar(row, profiles, action, window, amount, len(row))
    short = len(row) <= SHORT_ROW
    if window == 1 and not short:
        row[unsigned(action)] += amount
        return action, action + 1
    low, high = max(0, action - window + 1), min(len(row), action + window)
    unit = amount if window == 1 else amount / window_mass(action, window, len(row))
    # A short row is gone through whole, as that takes less time than guessing wrong where to stop.
    first, stop = (0, len(row)) if short else (low & -BLOCK, high)
    distance = rising(first - action, 1)
    for start in range(first, stop, BLOCK):
        height = window - magnitude(distance)
        height = if_less(distance, high - action, if_less(height, 0.0, 0.0, height), 0.0)
        store(row, start, load(row, start) + height * unit)
        distance = distance + BLOCK
    return low, high


@inline
def try_near(action: int, window: int, random: int) -> int:
    """A draw from the whole triangle, as the difference of two uniform integers."""
    up, rest = split(random, window)
    return action + up - randint(rest, window)


@inline
def draw_near(action: int, window: int, actions: int, random: int) -> int:
    """A draw from the window around `action`."""
    while True:
        if window <= actions:
            drawn = try_near(action, window, random)
            if unsigned(drawn) < unsigned(actions):
                return drawn
        else:
            drawn, rest = split(random, actions)
            if randint(rest, window) >= abs(drawn - action):
                return drawn
        random = hash64(random, 0)


@inline
def add_bends(bends: Floats, action: int, window: int, amount: float) -> None:
    """As `add_window` in three steps whatever the window, on a row of second differences."""
    unit = amount / window_mass(action, window, len(bends))
    low = action - window + 1
    if low >= 0:
        bends[low] += unit
    else:
        bends[0] += (1 - low) * unit
        bends[1] += low * unit
    if action + 1 < len(bends):
        bends[action + 1] -= 2 * unit
    if action + window + 1 < len(bends):
        bends[action + window + 1] += unit


@inline
def unbend(out: Floats, bends: Floats, high: int) -> None:
    """Adds the windows held in `bends`, all below `high`, to `out`, and clears `bends`."""
    slope = value = 0.0
    for k in range(high):
        slope += bends[k]
        value += slope
        out[k] += max(value, 0.0)
    for k in range(min(high + 2, len(bends))):
        bends[k] = 0.0
