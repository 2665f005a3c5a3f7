"""How often each action was chosen, and how often it won, in each period of each session."""

from functools import cached_property

import numpy as np
import pandas as pd

from imitari.abm.games import Game
from imitari.estimation.data import PERIOD, positions_of, scored_in, starts_of

Periods = tuple[int, int]  # the first and the last, as in the file


def within(periods: np.ndarray, limits: Periods | None) -> np.ndarray:
    first, last = limits or (-np.inf, np.inf)
    return (periods >= first) & (periods <= last)


def looked_up(
    keys: np.ndarray, values: np.ndarray, wanted: np.ndarray, absent: float
) -> np.ndarray:
    """`keys` are sorted."""
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], absent)


class Frequencies:
    """A moment is a period of a session. A cell is a position that was chosen at a moment.

    Counts and shares are of the choices that are scored, and wins are everyone's.
    """

    def __init__(self, rows: pd.DataFrame, game: Game) -> None:
        starts, counts = starts_of(rows, PERIOD), rows["count"].to_numpy()
        self.moments = rows[PERIOD].iloc[starts[:-1]].reset_index(drop=True)
        self.numbers = game.numbers()[game.order()]  # by position
        moments = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        cells, self.keys = pd.factorize(
            moments * len(self.numbers) + positions_of(rows, game), sort=True
        )
        self.moment, self.position = np.divmod(self.keys, len(self.numbers))
        self.count = np.bincount(cells, scored_in(rows))
        self.wins = np.bincount(cells, counts * rows["won"].to_numpy())

    def summed(self, by_cell: np.ndarray) -> np.ndarray:
        return np.bincount(self.moment, by_cell)

    @cached_property
    def share(self) -> np.ndarray:
        return self.count / self.summed(self.count).clip(1)[self.moment]

    def share_at(self, moments: np.ndarray, positions: np.ndarray) -> np.ndarray:
        return looked_up(self.keys, self.share, moments * len(self.numbers) + positions, 0.0)

    def medians(self) -> np.ndarray:
        numbers, players = self.numbers[self.position], self.summed(self.count)
        order, before = np.lexsort((numbers, self.moment)), np.cumsum(players) - players
        passed = np.cumsum(self.count[order])
        ranks = ((players + 1) // 2, players // 2 + 1)
        places = (np.searchsorted(passed, before + rank).clip(max=len(order) - 1) for rank in ranks)
        return np.mean([numbers[order[each]] for each in places], axis=0)
