"""The generating function of the number of other players, from which several payoffs follow."""

import math

from imitari.abm.sizes import Sizes
from imitari.native import Struct, inline


class Opponents(Struct):
    """A round has Poisson(`mean`) players if `trials` is 0, and else binomial ones."""

    mean: float
    trials: int

    def __init__(self, sizes: Sizes) -> None:
        trials = sizes.mean if sizes.law == "fixed" else sizes.trials
        super().__init__(mean=sizes.mean, trials=trials)


@inline
def _power(opponents: Opponents, chance: float, fewer: int) -> float:
    missing = opponents.mean * max(0.0, 1 - chance)
    if opponents.trials == 0:
        return math.exp(-missing)
    return max(0.0, 1 - missing / opponents.trials) ** float(opponents.trials - fewer)


@inline
def all_are(opponents: Opponents, chance: float) -> float:
    """The probability that every other player does what each does with this chance."""
    return _power(opponents, chance, 1)


@inline
def wins_tie(opponents: Opponents, beaten: float, tied: float) -> float:
    """The probability of winning, if each other is beaten or tied with these chances, or else wins.

    It is the mean of `all_are` from `beaten` to `beaten + tied`.
    """
    if tied * opponents.mean < 1e-5:
        return all_are(opponents, beaten + tied / 2)
    gained = _power(opponents, beaten + tied, 0) - _power(opponents, beaten, 0)
    return gained / (opponents.mean * tied)
