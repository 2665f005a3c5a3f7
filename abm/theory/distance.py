"""The distance, in total variation, from a strategy to the set of a game's equilibria."""

import numpy as np

from imitari.abm.games import Equilibria
from imitari.native import Call, FloatRows, Floats, Longs, Method, Struct, bind, inline, invoke
from imitari.native.arrays import add_scaled, fill, scale, scale_into, span, total_variation

_ZERO = 1e-12  # in the simplex method, whose entries are of order 1


class Continuum(Struct):
    """Convex sets of equilibria, each given by its corners."""

    everything: bool
    corners: FloatRows
    starts: Longs  # by convex set, with the end
    strategy: Floats
    distance: float  # to beat
    nearest: Floats
    point: Floats
    tableau: FloatRows
    basis: Longs
    played: Longs


class EquilibriumSet(Struct):
    points: FloatRows  # the first `count` are those listed; the next is the continuum's nearest
    count: int
    complete: bool
    continuous: bool
    continuum: Continuum
    search: Call

    def __init__(self, found: Equilibria) -> None:
        points, actions = found.strategies, found.strategies.shape[1]
        super().__init__(points=points, count=len(points), complete=found.complete)
        if found.everything or found.convex_sets:
            self.update(continuous=True, points=np.vstack([points, np.zeros(actions)]))
            widest = max(map(len, found.convex_sets), default=0)
            rows = 2 * actions + 1 if widest > 2 else 0
            self.continuum = Continuum(
                everything=found.everything,
                corners=points[[index for each in found.convex_sets for index in each]],
                starts=np.cumsum([0, *map(len, found.convex_sets)]),
                strategy=np.zeros(actions),
                nearest=self.points[-1],
                point=np.zeros(actions),
                tableau=np.zeros((rows + 1, rows and actions + widest + rows + 1)),
                basis=np.zeros(rows, np.int64),
                played=np.zeros(rows, np.int64),
            )
            self.search = bind(search_continuum, self.continuum)


@inline
def find_nearest(equilibria: EquilibriumSet, strategy: Floats) -> tuple[int, float]:
    """The row of `points` that is nearest, or -1, and its distance if the set is complete."""
    nearest, least = -1, np.nan
    for i in range(equilibria.count):
        distance = total_variation(strategy, equilibria.points[i])
        if not distance >= least:
            nearest, least = i, distance
    if equilibria.continuous:
        scale_into(equilibria.continuum.strategy, strategy, 1.0)
        equilibria.continuum.distance = least
        if invoke(equilibria.search):
            nearest, least = equilibria.count, equilibria.continuum.distance
    return nearest, least if equilibria.complete else np.nan


@inline
def _nearest_on_segment(point: Floats, strategy: Floats, start: Floats, end: Floats) -> None:
    """Bisects on the slope of the distance, which is convex along the way."""
    low, high = 0.0, 1.0
    for _ in range(50):
        share, slope = (low + high) / 2, 0.0
        for k in range(len(point)):
            way = end[k] - start[k]
            slope += way if start[k] + share * way > strategy[k] else -way
        low, high = (low, share) if slope > 0 else (share, high)
    scale_into(point, start, 1 - low)
    add_scaled(point, end, low)


@inline
def _maximise(tableau: FloatRows, basis: Longs, width: int) -> None:
    """The simplex method with Bland's rule. The last row is the objective, and column 0 the bounds."""
    while True:
        column = 1
        while column < width and tableau[len(basis), column] > -_ZERO:
            column += 1
        row, least = -1, np.inf
        for i in range(len(basis) if column < width else 0):
            if tableau[i, column] > _ZERO:
                ratio = tableau[i, 0] / tableau[i, column]
                if ratio < least - _ZERO or (ratio < least + _ZERO and basis[i] < basis[row]):
                    row, least = i, ratio
        if row < 0:
            return
        pivot, basis[row] = span(tableau[row], 0, width), column
        scale(pivot, 1 / pivot[column], 0.0)
        for i in range(len(basis) + 1):
            if i != row:
                add_scaled(span(tableau[i], 0, width), pivot, -tableau[i, column])


@inline
def _nearest_in_hull(continuum: Continuum, first: int, count: int, actions: int) -> None:
    """Distance is 1 less the overlap, so this maximises sum(y) for y <= strategy and y <= the mix.

    Columns are the bounds, the corners' weights, y over the `played` actions, and the slacks.
    """
    tableau, corners = continuum.tableau, continuum.corners
    basis = span(continuum.basis, 0, 2 * actions + 1)
    width = 1 + count + actions + len(basis)
    for i in range(len(basis) + 1):
        fill(span(tableau[i], 0, width), 0.0)
    for i in range(len(basis)):
        basis[i] = 1 + count + actions + i
        tableau[i, basis[i]] = 1.0
    for i in range(actions):
        tableau[i, 0] = continuum.strategy[continuum.played[i]]
        tableau[i, 1 + count + i] = tableau[actions + i, 1 + count + i] = 1.0
        tableau[len(basis), 1 + count + i] = -1.0
        for corner in range(count):
            tableau[actions + i, 1 + corner] = -corners[first + corner, continuum.played[i]]
    fill(span(tableau[2 * actions], 0, 1 + count), 1.0)
    _maximise(tableau, basis, width)
    left = 1.0
    fill(continuum.point, 0.0)
    for i in range(len(basis)):
        if basis[i] <= count and tableau[i, 0] > 0:
            add_scaled(continuum.point, corners[first + basis[i] - 1], tableau[i, 0])
            left -= tableau[i, 0]
    add_scaled(continuum.point, corners[first], max(left, 0.0))


@Method
def search_continuum(continuum: Continuum) -> int:
    """Returns 1 if it has set `nearest` and `distance` to a nearer equilibrium."""
    strategy, corners, nearer = continuum.strategy, continuum.corners, 0
    if continuum.everything:
        scale_into(continuum.nearest, strategy, 1.0)
        continuum.distance = 0.0
        return 1
    for index in range(len(continuum.starts) - 1):
        first, stop = continuum.starts[index], continuum.starts[index + 1]
        actions, outside = 0, 0.0
        for k in range(len(strategy)):
            most = 0.0
            for corner in range(first, stop):
                most = max(most, corners[corner, k])
            outside += max(0.0, strategy[k] - most)
            if most > 0 and stop - first > 2:
                continuum.played[actions], actions = k, actions + 1
        if outside >= continuum.distance:
            continue
        if stop - first > 2:
            _nearest_in_hull(continuum, first, stop - first, actions)
        else:
            _nearest_on_segment(continuum.point, strategy, corners[first], corners[first + 1])
        distance = total_variation(strategy, continuum.point)
        if distance < continuum.distance:
            scale_into(continuum.nearest, continuum.point, 1.0)
            continuum.distance, nearer = distance, 1
    return nearer


class Strategies(Struct):
    rows: FloatRows
    distances: Floats


@Method
def measure_all(equilibria: EquilibriumSet, strategies: Strategies) -> int:
    """Returns the row of `points` that is nearest to the last strategy."""
    nearest = -1
    for i in range(len(strategies.rows)):
        nearest, strategies.distances[i] = find_nearest(equilibria, strategies.rows[i])
    return nearest


def distances_from(found: Equilibria, strategies: np.ndarray) -> np.ndarray:
    """Of strategies by position along the last axis. NaN where the set is not known whole."""
    return _measured(found, strategies)[1]


def nearest_to(found: Equilibria, strategy: np.ndarray) -> np.ndarray:
    """Of the known equilibria; all NaN if there is none."""
    return _measured(found, strategy)[0]


def _measured(found: Equilibria, strategies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    equilibria, actions = EquilibriumSet(found), strategies.shape[-1]
    distances = np.empty(strategies.shape[:-1])
    given = Strategies(rows=strategies.reshape(-1, actions), distances=distances.reshape(-1))
    nearest = bind(measure_all, equilibria)(given)
    return equilibria.points[nearest] if nearest >= 0 else np.full(actions, np.nan), distances
