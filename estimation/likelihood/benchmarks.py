"""Predictions without parameters, to compare a fit with."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from imitari.estimation.likelihood.history import History


def _deviations(history: History, steps: np.ndarray, strategies: np.ndarray) -> np.ndarray:
    """The SSD of each strategy, played in all these steps."""
    overlaps = strategies @ history.shares[steps].sum(axis=0)
    return len(steps) * (strategies**2).sum(axis=1) - 2 * overlaps + history.squares[steps].sum()


def nearest_equilibria(history: History) -> list[np.ndarray | None]:
    """For each game of the history, the symmetric equilibrium with the least SSD, if it has one."""
    found = []
    for stage, game in enumerate(history.game.stages):
        strategies = game.equilibria(history.data.sizes).strategies
        steps = np.flatnonzero(history.later & (history.stages == stage))
        nearest = np.argsort(_deviations(history, steps, strategies))
        found.append(strategies[nearest[0]] if len(nearest) else None)
    return found


def _ssd(history: History) -> dict[str, float]:
    later, actions, equilibrium = np.flatnonzero(history.later), history.environment.actions, 0.0
    for stage, strategy in enumerate(nearest_equilibria(history)):
        steps = later[history.stages[later] == stage]
        equilibrium += (
            np.nan if strategy is None else _deviations(history, steps, strategy[None])[0]
        )
    scored = np.flatnonzero(history.scored)
    previous = scored[(np.searchsorted(scored, later) - 1).clip(0)]
    # Where a filter leaves a session no earlier period, the prediction is uniform.
    known = (previous < later) & (history.session_of[previous] == history.session_of[later])
    uniform = np.full((1, actions), 1 / actions)
    changes = history.shares[later[known]] - history.shares[previous[known]]
    return {
        "equilibrium": equilibrium,
        "previous period": changes.power(2).sum() + _deviations(history, later[~known], uniform)[0],
        "uniform": _deviations(history, later, uniform)[0],
    }


def benchmarks(histories: Sequence[History]) -> list[dict[str, Any]]:
    """Nothing is estimated, so they fit as well out of sample as in it."""
    parts = [_ssd(part) for history in histories for part in history.parts]
    learns = any(history.later.any() for history in histories)
    sums = {name: sum(part[name] for part in parts) if learns else np.nan for name in parts[0]}
    return [{"model": name, "ssd": ssd, "cv_ssd": ssd} for name, ssd in sums.items()]
