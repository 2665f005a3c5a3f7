"""What a run writes down."""

from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from imitari.common.spec import OneOf, Real, Spec, Whole, checked

USUAL_RECORDS = 50
FEWEST_RECORDS = 5
USUAL_CELLS = 10**6  # recorded periods × actions
MOST_RECORDS = 10**6

Count = Annotated[Whole, Field(ge=2, le=MOST_RECORDS)]
Listed = list[Annotated[Whole, Field(ge=0)]]


def _read_periods(value: Any, context: Any) -> Any:
    listed = isinstance(value, list | tuple | range | np.ndarray)
    return checked(Listed, list(value)) if listed else checked(Count | None, value)


@lru_cache(8)
def _thinning(last: int, count: int) -> tuple[int, ...]:
    """0, then periods evenly spaced in their logarithm as far as whole numbers allow."""
    if count > last:
        return tuple(range(last + 1))
    periods = [0, 1] if count > 2 else [0]
    for left in range(count - len(periods), 1, -1):
        latest = periods[-1]
        periods.append(max(latest + 1, round(latest * (last / latest) ** (1 / left))))
    return (*periods, last)


class Record(Spec):
    periods: Annotated[
        int | list[int] | None, OneOf(_read_periods, lambda: [Count | None, Listed])
    ] = Field(
        None, description="How many periods to record, dense early and sparse late; or which."
    )
    every: Whole | None = Field(None, ge=1, description="Or record at this fixed interval.")
    agents: bool = Field(False, description="Write the agents table.")
    choices: bool = Field(False, description="Write the choices table.")
    exploitability: bool = Field(
        False, description="Measure it at every recorded period, and not only at the last."
    )
    dispersion_sample: Whole | None = Field(
        None, ge=1, description="How many agents of a group dispersion is measured on."
    )
    within: Real = Field(
        0.1,
        gt=0,
        le=1,
        description="The distance from equilibrium whose first crossing is reported.",
    )

    def schedule(self, last: int, actions: int) -> np.ndarray:
        """The recorded periods, in order. 0 and `last` are always among them."""
        if self.every:
            return np.append(np.arange(0, last, self.every), last)
        if isinstance(self.periods, list):
            return np.unique([0, *self.periods, last])
        return np.array(_thinning(last, self.periods or self.usual_count(actions)))

    @staticmethod
    def usual_count(actions: int) -> int:
        return max(FEWEST_RECORDS, min(USUAL_RECORDS, USUAL_CELLS // actions))

    def sample(self, actions: int) -> int:
        return self.dispersion_sample or (32 if actions <= 10**4 else 8)
