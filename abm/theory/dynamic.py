"""The dynamic of one GCI population that sees everyone (MÖW eq. 7), on its own clock tau."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from imitari.abm.theory.stage import Stage
from imitari.agents.similarity import Bartlett
from imitari.common.spec import Invalid

MOST_ACTIONS = 1000  # the Jacobian is a dense matrix
MOST_FACE_ACTIONS = 7  # up to here, every face of the simplex is searched for rest points
_SETTLING_TIME = 300.0  # in units in which attractions grow at rate 1


class Path(NamedTuple):
    tau: np.ndarray
    periods: np.ndarray
    strategies: np.ndarray


class RestPoint(NamedTuple):
    strategy: np.ndarray
    stability: str  # stable, unstable, or neutral where the linear terms do not decide
    eigenvalues: np.ndarray  # within the simplex, the largest real part first


class _Dynamic:
    """In shares a = A / sum(A), dA/dt = r becomes da/dtau = r - a sum(r), with dtau = dt / sum(A)."""

    def __init__(
        self, game: Any, players: Any, noise: float, window: int, precision: float
    ) -> None:
        self.stage = stage = Stage(game, players)
        self.count, self.noise, self.precision = len(stage.order), noise, precision
        if not (noise >= 0 and precision >= 0 and window >= 1 and window == int(window)):
            raise Invalid(
                "noise and precision must not be negative, and the window is a whole number from 1"
            )
        if self.count > MOST_ACTIONS:
            raise Invalid(
                f"this is for up to {MOST_ACTIONS:,} actions; a scenario's prediction has no such limit"
            )
        self.shift = max(0.0, -stage.game.lowest_payoff(stage.sizes))
        self.spread = np.array(
            [Bartlett().around(k, window, self.count) for k in range(self.count)]
        )

    def strategy(self, shares: np.ndarray, inverse: bool = False) -> np.ndarray:
        exponent = 1 / (self.precision or 1) if inverse else self.precision
        weights = (shares.clip(0) / shares.max()) ** exponent
        return weights / weights.sum()

    def reinforcement(self, shares: np.ndarray) -> np.ndarray:
        p = self.strategy(shares)
        return (
            self.stage.sizes.mean * (p * (self.stage.payoffs(p) + self.shift)) @ self.spread
            + self.noise
        )

    def change(self, shares: np.ndarray) -> np.ndarray:
        gained = self.reinforcement(shares)
        return gained - shares * gained.sum()

    def solve(self, start: Any, weight: float, times: Any, in_periods: bool) -> Path:
        from scipy.integrate import solve_ivp  # slow to import

        times = np.atleast_1d(np.asarray(times, float))
        if times[0] < 0 or (np.diff(times) <= 0).any() or not weight > 0:
            raise Invalid("times must ascend from zero or more, and the weight must be positive")

        def slope(time: float, state: np.ndarray) -> np.ndarray:
            shares, mass = state[:-2], np.exp(min(state[-2], 600))
            gained = self.reinforcement(shares)
            rates = np.append(gained - shares * gained.sum(), gained.sum())
            # The other clock is kept as log(1 + periods), which would otherwise overflow.
            if in_periods:
                return np.append(rates, 1.0) / mass
            return np.append(rates, np.exp(state[-2] - state[-1]))

        state = np.append(
            self.strategy(self.stage.positions(start), inverse=True), [np.log(weight), 0]
        )
        span = (0, max(times[-1], 1e-300))
        states = solve_ivp(slope, span, state, "LSODA", times, rtol=1e-10, atol=1e-13).y.T
        strategies = self.stage.by_action(np.array([self.strategy(each[:-2]) for each in states]))
        with np.errstate(over="ignore"):
            clocks = (states[:, -1], times) if in_periods else (times, np.expm1(states[:, -1]))
        return Path(*clocks, strategies)


def replicator(
    game: Any,
    players: Any,
    tau: Any,
    *,
    start: Any = "uniform",
    weight: float = 1.0,
    noise: float = 0.0,
    window: int = 1,
    precision: float = 1.0,
) -> Path:
    """The strategy at each `tau`, and the period at which initial attractions of `weight` get there.

    With window and precision 1 this is MÖW eq. 7: dp/dtau = n p (payoff - mean payoff) + noise (1 - K p).
    """
    return _Dynamic(game, players, noise, window, precision).solve(
        start, weight, tau, in_periods=False
    )


def learning_clock(
    game: Any,
    players: Any,
    periods: Any,
    *,
    start: Any = "uniform",
    weight: float = 1.0,
    noise: float = 0.0,
    window: int = 1,
    precision: float = 1.0,
) -> Path:
    """As `replicator`, at given periods: tau is the integral of dt / sum(A)."""
    return _Dynamic(game, players, noise, window, precision).solve(
        start, weight, periods, in_periods=True
    )


def rest_points(
    game: Any, players: Any, *, noise: float = 0.0, window: int = 1, precision: float = 1.0
) -> list[RestPoint]:
    """Of the perturbed and similarity-weighted dynamic, the stable ones first.

    They are sought from the equilibria, from where a uniform start leads, and (with up to 7 actions)
    from the middle of every face of the simplex. A search can miss some.
    """
    dynamic = _Dynamic(game, players, noise, window, precision)
    stage, count = dynamic.stage, dynamic.count
    speed = dynamic.reinforcement(np.full(count, 1 / count)).sum() or 1.0
    settled = dynamic.solve("uniform", 1.0, [_SETTLING_TIME / speed], in_periods=False).strategies[
        0
    ]
    starts = [*stage.game.equilibria(stage.sizes).strategies, settled[stage.order]]
    if count <= MOST_FACE_ACTIONS:
        starts += [
            np.array(face) / sum(face)
            for face in itertools.product([1, 0], repeat=count)
            if any(face)
        ]
    found: list[np.ndarray] = []
    for start in starts:
        shares = _nearest_rest(
            dynamic, dynamic.strategy(start, inverse=True), noise == 0 and window == 1
        )
        rests = abs(dynamic.change(shares)).sum() < 1e-10 * speed and abs(shares.sum() - 1) < 1e-6
        if rests and all(abs(shares - other).sum() > 1e-4 for other in found):
            found.append(shares)
    points = [_classified(dynamic, shares, speed) for shares in found]
    return sorted(points, key=lambda point: point.eigenvalues[0].real)


def _nearest_rest(dynamic: _Dynamic, start: np.ndarray, keeps_to_face: bool) -> np.ndarray:
    from scipy.optimize import root  # slow to import

    free, shares = start > (1e-7 if keeps_to_face else -1), np.zeros(len(start))

    def change(values: np.ndarray) -> np.ndarray:
        shares[free] = abs(values)
        return dynamic.change(shares)[free]

    change(root(change, start[free] + 1e-9, tol=1e-14).x)
    return shares


def _classified(dynamic: _Dynamic, shares: np.ndarray, speed: float) -> RestPoint:
    # Each direction moves a little from the largest share to another, so it stays in the simplex.
    largest, step, at_rest = shares.argmax(), 1e-7, dynamic.change(shares)
    directions = np.delete(np.eye(len(shares)), largest, axis=0)
    directions[:, largest] = -1
    columns = [
        (
            4 * dynamic.change(shares + step * d)
            - dynamic.change(shares + 2 * step * d)
            - 3 * at_rest
        )
        / (2 * step)
        for d in directions
    ]
    eigenvalues = np.sort_complex(np.linalg.eigvals(np.delete(columns, largest, axis=1)))[::-1]
    growth = eigenvalues[0].real / speed
    stability = "neutral" if abs(growth) < 1e-7 else "stable" if growth < 0 else "unstable"
    return RestPoint(dynamic.stage.by_action(dynamic.strategy(shares)), stability, eigenvalues)
