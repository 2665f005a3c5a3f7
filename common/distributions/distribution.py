"""What every distribution offers, and those whose values are listed or lie between two ends."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_validator

from imitari.common.spec import Invalid, Real, Spec, Whole, as_typed

QUANTILES = 4096  # how many points stand for a continuous distribution

Positive = Annotated[Real, Field(gt=0, le=1e100)]


@dataclass(frozen=True)
class Domain:
    """The values that a trait may take, ends included."""

    low: float
    high: float
    wording: str
    whole: bool = False

    def holds(self, values: Any) -> Any:
        inside = (self.low <= values) & (values <= self.high)
        return inside & (values == np.floor(values)) if self.whole else inside


class Distribution(Spec):
    _domain: Domain = PrivateAttr(Domain(-math.inf, math.inf, "a number"))

    def restrict(self, domain: Domain) -> None:
        """Ties the distribution to a trait, refusing values that the trait cannot take."""
        self._domain = domain
        for value in self._stated():
            if not domain.holds(value):
                raise Invalid(f"{as_typed(value)} is not {domain.wording}")

    def _stated(self) -> Any:
        return self.points()[0]

    def at(self, quantiles: np.ndarray) -> np.ndarray:
        values, shares = self.points()
        return values[np.searchsorted(np.cumsum(shares)[:-1], quantiles, side="right")]

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """Ascending values and their probabilities: exact if `finite`, else a fine grid."""
        return self._points

    @cached_property
    def _points(self) -> tuple[np.ndarray, np.ndarray]:
        return self._tabulate()

    def _tabulate(self) -> tuple[np.ndarray, np.ndarray]:
        return tally(self.at((np.arange(QUANTILES) + 0.5) / QUANTILES))

    @property
    def finite(self) -> bool:
        return True

    def mean(self) -> float:
        values, shares = self.points()
        return float(values @ shares)


class _Even(Distribution):
    """Between the two values that it states."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        low, high = self._stated()
        if low > high:
            raise Invalid(
                f"the lowest value comes first: write [{as_typed(high)}, {as_typed(low)}]"
            )
        return self

    def mean(self) -> float:
        return sum(self._stated()) / 2


class Integers(_Even):
    integers: tuple[Whole, Whole] = Field(description="Lowest and highest, both included.")

    def _stated(self) -> Any:
        return self.integers

    def at(self, quantiles: np.ndarray) -> np.ndarray:
        low, high = self.integers
        values = quantiles * (high - low + 1)
        return np.add(np.floor(values, out=values), low, out=values)

    def _tabulate(self) -> tuple[np.ndarray, np.ndarray]:
        if not self.finite:
            return super()._tabulate()
        values = np.arange(self.integers[0], self.integers[1] + 1.0)
        return values, np.full(len(values), 1 / len(values))

    @property
    def finite(self) -> bool:
        return self.integers[1] - self.integers[0] <= 10**6


class Choice(Distribution):
    choice: list[Real] = Field(min_length=1, description="The possible values.")
    weights: list[Positive] | None = Field(None, description="Relative chances; equal by default.")

    @model_validator(mode="after")
    def _matching(self) -> Self:
        if self.weights is not None and len(self.weights) != len(self.choice):
            raise Invalid(f"needs one weight for each of the {len(self.choice)} values", "weights")
        return self

    def _tabulate(self) -> tuple[np.ndarray, np.ndarray]:
        return tally(np.array(self.choice), self.weights)


class Uniform(_Even):
    uniform: tuple[Real, Real] = Field(description="Lowest and highest.")

    def _stated(self) -> Any:
        return self.uniform

    def at(self, quantiles: np.ndarray) -> np.ndarray:
        low, high = self.uniform
        values = low + quantiles * (high - low)
        return np.floor(values + 0.5) if self._domain.whole else values

    @property
    def finite(self) -> bool:
        return False


def tally(values: np.ndarray, weights: Any = None) -> tuple[np.ndarray, np.ndarray]:
    distinct, index = np.unique(values, return_inverse=True)
    counts = np.bincount(index, weights)
    return distinct, counts / counts.sum()
