"""What a group of learners needs to know about the world before play starts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Setting:
    """Kernels number the actions from 0 along the game's order of similarity: these are positions.

    `order[position]` is the place of that action among the numbers that players name.
    """

    order: np.ndarray
    lowest_payoff: float
    winner_takes_all: bool
    population: int
    rounds: int
    players: float  # the mean number in a period, over all its rounds
    periods: int
    complete: bool  # everyone observes every player
    broadcast: float
    observed: float  # about how many players an agent observes in a period
    equilibrium: Callable[[], np.ndarray | None]  # by position
    walks: bool = False  # rounds are settled from a published strategy, and nobody chooses

    @property
    def actions(self) -> int:
        return len(self.order)
