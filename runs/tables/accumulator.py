"""What is kept of a point's replicates until the last of them has run."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from imitari.abm.recording.batch import Batch, Moments
from imitari.abm.setup import Setup


def arrivals(batch: Batch, setup: Setup) -> np.ndarray:
    """By replicate and group, the first record near equilibrium, or one past the last."""
    shape = (batch.strategies.count, len(setup.recorded_periods), -1)
    near = batch.metrics["distance_equilibrium"].reshape(shape) <= setup.record.within
    return np.where(near.any(axis=1), near.argmax(axis=1), shape[1])


@dataclass
class PointTotals:
    """Its size does not depend on the number of replicates."""

    strategies: Moments
    averages: Moments
    rule_weights: Moments
    arrived: np.ndarray  # (recorded period, group): runs that have been near equilibrium by then

    @classmethod
    def of(cls, batch: Batch, setup: Setup) -> "PointTotals":
        arrived = arrivals(batch, setup) <= np.arange(len(setup.recorded_periods)).reshape(-1, 1, 1)
        return cls(batch.strategies, batch.averages, batch.rule_weights, arrived.sum(axis=1))

    @property
    def count(self) -> int:
        return self.strategies.count

    def add(self, other: "PointTotals") -> None:
        self.strategies.add(other.strategies)
        self.averages.add(other.averages)
        self.rule_weights.add(other.rule_weights)
        self.arrived = self.arrived + other.arrived

    def arrays(self) -> list[Any]:
        moments = (self.strategies, self.averages, self.rule_weights)
        return [self.count, *(a for m in moments for a in (m.mean, m.squares)), self.arrived]

    @classmethod
    def from_arrays(cls, arrays: list[Any]) -> "PointTotals":
        count, *pairs, arrived = arrays
        strategies, averages, weights = (Moments(int(count), *pairs[i : i + 2]) for i in (0, 2, 4))
        return cls(strategies, averages, weights, arrived)
