"""The games that a unique number wins (Mohlin, Östling and Wang, section 2.1)."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from imitari.abm.games import lupi_theory
from imitari.abm.games.game import (
    GAMES,
    ActionCount,
    Equilibria,
    Game,
    PayoffFormula,
    round_actions,
)
from imitari.abm.sizes import Sizes
from imitari.agents.observation.outcome import PeriodOutcome
from imitari.common.spec import Invalid, Whole
from imitari.native import Call, Control, Ints, Method, Struct, bind
from imitari.native.arrays import apart, either, signed, unsigned


class UniqueNumberGame(Game):
    actions: ActionCount

    winner_takes_all = True
    role_of_chance = "none"
    unique_rank = 1

    def numbers(self) -> np.ndarray:
        return np.arange(1, self.actions + 1)

    def payoff_kernel(self, outcome: PeriodOutcome, control: Control) -> Call:
        counts = apart(np.zeros(self.actions, np.int32))
        return bind(settle, UniqueCounts(rank=self.unique_rank, counts=counts))

    def equilibria(self, sizes: Sizes) -> Equilibria:
        if sizes.alone:
            return self.every_strategy()
        return lupi_theory.equilibrium(self.actions, sizes)

    def payoff_formula(self, sizes: Sizes) -> PayoffFormula:
        return lupi_theory.payoff_formula(self.actions, self.unique_rank, sizes)


@GAMES.add
class Lupi(UniqueNumberGame):
    """The lowest unique number earns 1."""

    type: Literal["lupi"] = "lupi"

    def in_words(self) -> str:
        return f"LUPI: the lowest unique number from {self._range_in_words()} earns 1."


@GAMES.add
class Slupi(UniqueNumberGame):
    """The second lowest unique number earns 1."""

    type: Literal["slupi"] = "slupi"
    unique_rank = 2

    def in_words(self) -> str:
        return f"SLUPI: the second lowest unique number from {self._range_in_words()} earns 1."

    def equilibria(self, sizes: Sizes) -> Equilibria:
        if sizes.alone:
            return self.every_strategy()
        return self.no_equilibrium("SLUPI has no symmetric mixed equilibrium.")


@GAMES.add
class Cupi(UniqueNumberGame):
    """The unique number closest to the center earns 1, the higher on a tie."""

    type: Literal["cupi"] = "cupi"
    center: Whole | None = Field(None, ge=1, description="By default (actions + 1) // 2.")

    @model_validator(mode="after")
    def _center_exists(self) -> Self:
        if self.center is not None and self.center > self.actions:
            raise Invalid(f"must be one of the actions, 1 to {self.actions}", "center")
        return self

    @property
    def _center(self) -> int:
        return self.center or (self.actions + 1) // 2

    def in_words(self) -> str:
        return (
            f"CUPI: the unique number from {self._range_in_words()} that is closest to "
            f"{self._center:,} earns 1, the higher on a tie."
        )

    def order(self) -> np.ndarray:
        offsets = self.numbers() - self._center
        return np.argsort(2 * np.abs(offsets) - (offsets > 0))


class UniqueCounts(Struct):
    rank: int  # 1 or 2
    counts: Ints  # zero between rounds


# An entry holds a player's number above its seat, so that the lowest entry gives both.
_SEAT_BITS = 32
_SEAT_MASK = 2**_SEAT_BITS - 1
_NOBODY = 2**62
_MASK_BITS = 63
_LOW_NUMBERS = 2**_MASK_BITS - 1  # in a kernel the power would overflow


@Method
def settle(game: UniqueCounts, outcome: PeriodOutcome, round: int) -> int:
    (start, actions), counts = round_actions(outcome, round), game.counts
    if len(actions) <= 4 * _MASK_BITS:
        # A small round is nearly always won by a low number, and those fit in one word.
        once = twice = 0
        for action in actions:
            bit = 1 << min(action, _MASK_BITS)  # the sign stands for all the higher numbers
            once, twice = once | bit, twice | (once & bit)
        unique = once & ~twice & _LOW_NUMBERS
        unique &= unique - (game.rank - 1)  # for rank 2, this clears the lowest
        if unique:
            winning = np.int32((np.float64(unique & -unique).view(np.int64) >> 52) - 1023)
            seat = 0
            for i in range(len(actions)):
                seat += i if actions[i] == winning else 0
            return start + seat
        if once >= 0:
            return -1
    for action in actions:
        counts[unsigned(action)] += 1
    lowest = second = _NOBODY
    for seat in range(len(actions)):
        action = unsigned(actions[seat])
        entry = either(counts[action] == 1, signed(action) << _SEAT_BITS | seat, _NOBODY)
        counts[action] = 0  # later players on this number find 0, which is not unique either
        lowest, second = min(lowest, entry), min(second, max(lowest, entry))
    winner = lowest if game.rank == 1 else second
    return either(winner == _NOBODY, -1, start + (winner & _SEAT_MASK))
