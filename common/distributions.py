"""The distributions that a trait can follow. Each turns uniform quantiles into values."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PrivateAttr, ValidationInfo, model_validator
from scipy import special

from imitari.common.input_files import files_of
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
        return _tally(self.at((np.arange(QUANTILES) + 0.5) / QUANTILES))

    @property
    def finite(self) -> bool:
        return True

    def mean(self) -> float:
        values, shares = self.points()
        return float(values @ shares)


class Integers(Distribution):
    integers: tuple[Whole, Whole] = Field(description="Lowest and highest, both included.")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        _check_order(*self.integers)
        return self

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

    def mean(self) -> float:
        return sum(self.integers) / 2


class Choice(Distribution):
    choice: list[Real] = Field(min_length=1, description="The possible values.")
    weights: list[Positive] | None = Field(None, description="Relative chances; equal by default.")

    @model_validator(mode="after")
    def _matching(self) -> Self:
        if self.weights is not None and len(self.weights) != len(self.choice):
            raise Invalid(f"needs one weight for each of the {len(self.choice)} values", "weights")
        return self

    def _tabulate(self) -> tuple[np.ndarray, np.ndarray]:
        return _tally(np.array(self.choice), self.weights)


class Continuous(Distribution):
    """Truncated to the trait's values and to `min` and `max`. Rounded if the trait is whole."""

    min: Real | None = Field(None, description="Draws below this are redrawn.")
    max: Real | None = Field(None, description="Draws above this are redrawn.")

    def _cdf(self, x: float) -> float:
        raise NotImplementedError

    def _quantile(self, shares: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _mean_below(self, x: float) -> float:
        """E[X; X < x], up to a constant."""
        raise NotImplementedError

    @cached_property
    def _limits(self) -> tuple[float, float]:
        low = self._domain.low if self.min is None else max(self._domain.low, self.min)
        high = self._domain.high if self.max is None else min(self._domain.high, self.max)
        return (np.ceil(low), np.floor(high)) if self._domain.whole else (low, high)

    @cached_property
    def _kept(self) -> tuple[float, float]:
        """The quantiles between which draws are kept."""
        (low, high), slack = self._limits, 0.5 * self._domain.whole
        return (self._cdf(low - slack), self._cdf(high + slack)) if low <= high else (0.0, 0.0)

    def _stated(self) -> Any:
        if not self._kept[1] - self._kept[0] >= 0.01:
            raise Invalid(f"under 1% of its draws are {self._domain.wording}, within min and max")
        return ()

    def at(self, quantiles: np.ndarray) -> np.ndarray:
        low, high = self._kept
        values = self._quantile(low + quantiles * (high - low))
        return np.clip(np.floor(values + 0.5) if self._domain.whole else values, *self._limits)

    @property
    def finite(self) -> bool:
        return False

    def mean(self) -> float:
        if self._domain.whole:
            return super().mean()
        low, high = map(self._mean_below, self._limits)
        return float((high - low) / (self._kept[1] - self._kept[0]))


class Uniform(Distribution):
    uniform: tuple[Real, Real] = Field(description="Lowest and highest.")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        _check_order(*self.uniform)
        return self

    def _stated(self) -> Any:
        return self.uniform

    def at(self, quantiles: np.ndarray) -> np.ndarray:
        low, high = self.uniform
        values = low + quantiles * (high - low)
        return np.floor(values + 0.5) if self._domain.whole else values

    @property
    def finite(self) -> bool:
        return False

    def mean(self) -> float:
        return sum(self.uniform) / 2


class Normal(Continuous):
    normal: tuple[Real, Positive] = Field(description="Mean and standard deviation.")

    def _cdf(self, x: float) -> float:
        return special.ndtr((x - self.normal[0]) / self.normal[1])

    def _quantile(self, shares: np.ndarray) -> np.ndarray:
        return self.normal[0] + self.normal[1] * special.ndtri(shares)

    def _mean_below(self, x: float) -> float:
        mean, sd = self.normal
        z = min(abs(x - mean) / sd, 100)
        return mean * self._cdf(x) - sd * math.exp(-z * z / 2) / math.sqrt(2 * math.pi)


class LogNormal(Continuous):
    lognormal: tuple[
        Annotated[Real, Field(ge=-100, le=100)], Annotated[Real, Field(gt=0, le=20)]
    ] = Field(description="Mean and standard deviation of the logarithm.")

    def _score(self, x: float) -> float:
        return (math.log(x) - self.lognormal[0]) / self.lognormal[1] if x > 0 else -math.inf

    def _cdf(self, x: float) -> float:
        return special.ndtr(self._score(x))

    def _quantile(self, shares: np.ndarray) -> np.ndarray:
        return np.exp(self.lognormal[0] + self.lognormal[1] * special.ndtri(shares))

    def _mean_below(self, x: float) -> float:
        mean, sd = self.lognormal
        return math.exp(mean + sd * sd / 2) * special.ndtr(self._score(x) - sd)


class Gamma(Continuous):
    gamma: tuple[Positive, Positive] = Field(description="Shape and scale.")

    def _cdf(self, x: float) -> float:
        return special.gammainc(self.gamma[0], max(x, 0) / self.gamma[1])

    def _quantile(self, shares: np.ndarray) -> np.ndarray:
        return self.gamma[1] * special.gammaincinv(self.gamma[0], shares)

    def _mean_below(self, x: float) -> float:
        shape, scale = self.gamma
        return shape * scale * special.gammainc(shape + 1, max(x, 0) / scale)


class Beta(Continuous):
    beta: tuple[Positive, Positive] = Field(description="The two shape parameters.")

    def _cdf(self, x: float) -> float:
        return special.betainc(*self.beta, np.clip(x, 0, 1))

    def _quantile(self, shares: np.ndarray) -> np.ndarray:
        return special.betaincinv(*self.beta, shares)

    def _mean_below(self, x: float) -> float:
        a, b = self.beta
        return a / (a + b) * special.betainc(a + 1, b, np.clip(x, 0, 1))


class Exponential(Continuous):
    exponential: Positive = Field(description="The mean.")

    def _cdf(self, x: float) -> float:
        return -math.expm1(-max(x, 0) / self.exponential)

    def _quantile(self, shares: np.ndarray) -> np.ndarray:
        return -self.exponential * special.log1p(-shares)

    def _mean_below(self, x: float) -> float:
        return self.exponential * special.gammainc(2, max(x, 0) / self.exponential)


class FromFile(Spec):
    """Row i of the file belongs to agent i, so that traits from one file stay together."""

    file: str = Field(description="A CSV file with a header, relative to the scenario.")
    resample: bool = Field(False, description="Give each agent a row drawn with replacement.")
    _rows: Any = PrivateAttr()

    def _load(self, info: ValidationInfo, columns: tuple[str, ...]) -> None:
        from imitari.common.delimited import read_columns  # pandas is slow to import

        self._rows = files_of(info.context).parsed(self.file, read_columns, columns)

    @property
    def rows(self) -> np.ndarray:
        return self._rows.to_numpy()

    def refuse(self, bad: Any, complaint: str) -> None:
        """Names the first row that is flagged."""
        if bad.any():
            raise Invalid(f"{self.file}: line {self._rows.index[bad.argmax()]}: {complaint}")


class Column(Distribution, FromFile):
    column: str = Field(description="The heading of the column.")

    @model_validator(mode="after")
    def _read(self, info: ValidationInfo) -> Self:
        self._load(info, (self.column,))
        return self

    def _stated(self) -> Any:
        values = self.rows[:, 0]
        bad = ~self._domain.holds(values)
        self.refuse(bad, f"{as_typed(values[bad.argmax()])} is not {self._domain.wording}")
        return ()

    def _tabulate(self) -> tuple[np.ndarray, np.ndarray]:
        return _tally(self.rows[:, 0])


def _check_order(low: float, high: float) -> None:
    if low > high:
        raise Invalid(f"the lowest value comes first: write [{as_typed(high)}, {as_typed(low)}]")


def _tally(values: np.ndarray, weights: Any = None) -> tuple[np.ndarray, np.ndarray]:
    distinct, index = np.unique(values, return_inverse=True)
    counts = np.bincount(index, weights)
    return distinct, counts / counts.sum()


DISTRIBUTIONS: dict[str, type[Spec]] = {
    "integers": Integers,
    "uniform": Uniform,
    "choice": Choice,
    "normal": Normal,
    "lognormal": LogNormal,
    "gamma": Gamma,
    "beta": Beta,
    "exponential": Exponential,
    "file": Column,
}
