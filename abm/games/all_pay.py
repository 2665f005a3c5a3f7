"""The all-pay auction (Mohlin, Östling and Wang, section 5)."""

from bisect import bisect_left
from functools import lru_cache
from typing import Literal

import numpy as np

from imitari.abm.games.contest import Contest, Stakes, Top, pay
from imitari.abm.games.game import GAMES, Equilibria, PayoffFormula, break_tie, round_actions
from imitari.abm.games.opponents import Opponents, all_are, wins_tie
from imitari.abm.sizes import Sizes
from imitari.agents.observation.outcome import PeriodOutcome
from imitari.agents.payoff_query import PayoffQuery
from imitari.common.spec import as_typed
from imitari.native import Call, Control, Method, bind
from imitari.native.arrays import fill
from imitari.native.random import hash64

LISTED = 41  # of a continuum of equilibria
_ROUNDING = 1e-9
_LEVELS = 2**55  # of the equilibrium payoff, from 0 to the prize


@GAMES.add
class AllPay(Contest):
    """The highest bid wins, with ties broken at random. All pay their bid."""

    type: Literal["all_pay"] = "all_pay"
    max_bid: Top

    @property
    def top(self) -> int:
        return self.max_bid

    def in_words(self) -> str:
        return (
            f"All-pay auction: the highest bid from {self._range_in_words()} wins "
            f"{as_typed(self.prize)}, and all pay their bids."
        )

    def payoff_kernel(self, outcome: PeriodOutcome, control: Control) -> Call:
        return bind(settle, Stakes(prize=self.prize))

    def tickets(self, bids: np.ndarray, highest: np.ndarray) -> np.ndarray:
        return bids == highest

    def payoff_formula(self, sizes: Sizes) -> PayoffFormula:
        return PayoffFormula(
            lambda: bind(expected_payoffs, Stakes(prize=self.prize, opponents=Opponents(sizes))),
            seconds=self.top * 3e-8,
        )

    def equilibria(self, sizes: Sizes) -> Equilibria:
        return _equilibria(self, sizes)


@Method
def settle(stakes: Stakes, outcome: PeriodOutcome, round: int) -> int:
    (start, bids), highest = round_actions(outcome, round), 0
    for bid in bids:
        highest = max(highest, bid)
    winner = break_tie(bids, highest, 0, hash64(outcome.game_key, round))
    return pay(outcome, start, bids, winner, stakes.prize)


@Method
def expected_payoffs(stakes: Stakes, query: PayoffQuery) -> int:
    beaten = 0.0
    for bid in range(query.span):
        chance = wins_tie(stakes.opponents, beaten, query.strategy[bid])
        query.payoffs[bid] = stakes.prize * chance - bid
        beaten += query.strategy[bid]
    return 1


@Method
def fill_from_top(stakes: Stakes, query: PayoffQuery) -> int:
    """Gives each bid the probability at which it earns `work[0]`, or none if it earns no more.

    Returns 1 if probability is left over, -1 if it runs out too soon, and 0 in equilibrium.
    """
    opponents, level, left = stakes.opponents, stakes.work[0], 1.0
    fill(query.strategy, 0.0)
    for bid in range(query.span - 1, -1, -1):
        needed = (level + bid) / stakes.prize
        if wins_tie(opponents, 0.0, left) > needed + _ROUNDING:
            query.strategy[bid] = left
            return -1
        if all_are(opponents, left) > needed:
            low, high = 0.0, left
            for _ in range(52):
                share = (low + high) / 2
                enough = wins_tie(opponents, left - share, share) <= needed
                low, high = (low, share) if enough else (share, high)
            query.strategy[bid], left = high, left - high
    return left > _ROUNDING


@lru_cache(maxsize=16)
def _equilibria(game: AllPay, sizes: Sizes) -> Equilibria:
    """Bisects on the equilibrium payoff, from both sides, as a whole range of payoffs may serve."""
    stakes = Stakes(prize=game.prize, opponents=Opponents(sizes), work=np.zeros(1))
    fill_at, query = bind(fill_from_top, stakes), PayoffQuery(game.top + 1)

    def excess(level: float) -> int:
        stakes.work[0] = level
        return fill_at(query)

    def edge(limit: int) -> float:
        """The highest payoff whose excess is below the limit, or else the lowest possible."""
        step = game.prize / _LEVELS
        return step * bisect_left(range(1, _LEVELS), limit, key=lambda i: excess(i * step))

    def strategy_at(level: float) -> np.ndarray:
        excess(level)
        return query.strategy / query.strategy.sum()

    low, high = edge(0), edge(1)
    if high - low <= 1e-4:
        return Equilibria(strategy_at(high)[np.newaxis], "")
    levels = sorted(np.linspace(low, high, LISTED), key=lambda level: abs(2 * level - low - high))
    found = np.array([strategy_at(level) for level in levels])
    note = f"The equilibria form a continuum, of which {LISTED} evenly spaced ones are listed."
    straight = abs(found[0] - found[-2:].mean(axis=0)).sum() < 1e-6
    return Equilibria(found, note, straight, ((LISTED - 2, LISTED - 1),) * int(straight))
