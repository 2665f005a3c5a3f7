"""What the Tullock contest and the all-pay auction share: a prize, and a cost that all pay."""

from typing import Annotated

import numpy as np
from pydantic import Field

from imitari.abm.games.game import Game
from imitari.abm.games.opponents import Opponents
from imitari.abm.sizes import Sizes
from imitari.agents.observation.outcome import PeriodOutcome
from imitari.common.spec import Real, Whole
from imitari.native import Floats, Ints, Struct, inline

Top = Annotated[
    Whole, Field(ge=1, le=10**5, description="Players choose 0 to this.", examples=[80])
]


class Contest(Game):
    prize: Real = Field(gt=0, le=1e15, description="What the winner gets.", examples=[80])

    @property
    def top(self) -> int:
        raise NotImplementedError

    def tickets(self, bids: np.ndarray, highest: np.ndarray) -> np.ndarray:
        """In proportion to the chances of winning, for data, whose bids need not be whole."""
        raise NotImplementedError

    def numbers(self) -> np.ndarray:
        return np.arange(self.top + 1)

    def lowest_payoff(self, sizes: Sizes) -> float:
        return -self.top

    def highest_payoff(self) -> float:
        return self.prize


class Stakes(Struct):
    prize: float
    opponents: Opponents
    work: Floats


@inline
def pay(outcome: PeriodOutcome, start: int, efforts: Ints, winner: int, prize: float) -> int:
    for i in range(len(efforts)):
        outcome.payoffs[start + i] = (prize if i == winner else 0.0) - efforts[i]
    return 0
