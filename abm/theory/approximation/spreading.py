"""Spreads the reinforcement of every action over its window at once.

Built-in shapes cost the same whatever the window. No sum is taken away from a larger one, so an
attraction that is tiny beside the others keeps its digits, which a low precision magnifies.
"""

import math

import numpy as np

from imitari.agents.similarity import ExponentialSimilarity, Profiles, Similarity, Triangle
from imitari.agents.state.dense import add_similar
from imitari.native import Floats, Struct, inline, routine
from imitari.native.arrays import add_scaled, span, unsigned

NARROW = 16  # up to so many neighbours are quicker added one distance at a time
_FLUSHED = 1e-300  # subnormal numbers are slow


class Spread(Struct):
    """A similarity shape: tabulated, or else exponential, or else a triangle."""

    profiles: Profiles
    exponential: bool
    below: float  # the triangle's reach, in windows
    above: float
    units: Floats  # each amount over the mass of its window, and then zeros

    def __init__(self, similarity: Similarity, windows: np.ndarray, actions: int) -> None:
        super().__init__(profiles=Profiles(), units=np.zeros(actions))
        if isinstance(similarity, Triangle):
            self.below, self.above = similarity.sides
        elif isinstance(similarity, ExponentialSimilarity):
            self.exponential = True
        else:
            self.profiles = similarity.profiles(windows, actions)


@inline
def _side_mass(room: int, neighbours: int, slope: float) -> float:
    reached = float(min(room, neighbours))
    return reached - reached * (reached + 1) * (slope / 2)


@routine
def _add_side(out: Floats, units: Floats, neighbours: int, slope: float, way: int) -> None:
    """Adds `units[j] × (1 - d × slope)` to `out[j + way × d]`, for d from 1 to `neighbours`."""
    length = len(out)
    if neighbours <= NARROW:
        for d in range(1, min(neighbours, length - 1) + 1):
            to, of = span(out, d * (way > 0), length - d), span(units, d * (way < 0), length - d)
            add_scaled(to, of, 1 - d * slope)
        return
    # In blocks, each of which is reached from itself and from the end of the one before.
    origin, edge = 0 if way > 0 else length - 1, 1 - neighbours * slope
    for start in range(0, length, neighbours):
        stop, mass, moment = min(start + neighbours, length), 0.0, 0.0
        for k in range(start, stop):
            moment += mass
            out[unsigned(origin + way * k)] += mass - moment * slope
            mass += units[unsigned(origin + way * k)]
        mass = moment = 0.0
        for k in range(start + neighbours - 1, start - 1 if start else neighbours, -1):
            moment += mass  # now from the furthest source, whose weight is the edge's
            mass += units[unsigned(origin + way * (k - neighbours))]
            if k < stop:
                out[unsigned(origin + way * k)] += mass * edge + moment * slope


@inline
def _add_triangles(out: Floats, spread: Spread, amounts: Floats, window: int) -> None:
    actions, units = len(spread.units), spread.units
    below, above = max(spread.below * window, 1.0), max(spread.above * window, 1.0)
    down, up = min(math.ceil(below) - 1, actions), min(math.ceil(above) - 1, actions)
    for k in range(len(amounts)):
        mass = 1 + _side_mass(k, down, 1 / below) + _side_mass(actions - 1 - k, up, 1 / above)
        units[k] = amounts[k] / mass
    reached = span(out, 0, len(amounts))
    add_scaled(reached, units, 1.0)
    _add_side(reached, units, down, 1 / below, -1)
    _add_side(span(out, 0, min(len(out), len(amounts) + up)), units, up, 1 / above, 1)


@inline
def _add_exponentials(out: Floats, spread: Spread, amounts: Floats, window: int) -> None:
    units, ratio, count = spread.units, math.exp(-1 / window), len(amounts)
    side = 0.0
    for k in range(count):
        units[k], side = 1 + side, ratio * (1 + side)
    side = -math.expm1((count - len(units)) / window) / math.expm1(1 / window)
    carried = 0.0
    for k in range(count - 1, -1, -1):
        units[k] = amounts[k] / (units[k] + side)
        out[k] += carried
        side, carried = ratio * (1 + side), ratio * (carried + units[k])
        carried = carried if carried > _FLUSHED else 0.0
    carried = 0.0
    for k in range(len(out)):
        out[k] += carried + units[k]
        carried = ratio * (carried + units[k])
        carried = carried if carried > _FLUSHED else 0.0


@routine
def add_windows(out: Floats, spread: Spread, amounts: Floats, window: int) -> None:
    """`amounts` may stop short of `out`, and `out` of the last action. Neither may shrink later."""
    if len(spread.profiles.spans):
        for action in range(len(amounts)):
            if amounts[action] > 0:
                add_similar(
                    out, spread.profiles, action, window, amounts[action], len(spread.units)
                )
    elif spread.exponential:
        _add_exponentials(out, spread, amounts, window)
    else:
        _add_triangles(out, spread, amounts, window)
