"""What is kept of a point's replicates until the last of them has run."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from imitari.abm.recording.batch import Batch, Moments
from imitari.abm.setup import Setup

TRACKED = (
    "distance_equilibrium",
    "distance_prediction",
    "dispersion",
    "mean_action",
    "exploitability",
)


def arrivals(batch: Batch, setup: Setup) -> np.ndarray:
    """By replicate and group, the first record near equilibrium, or one past the last."""
    shape = (batch.moments.count, len(setup.recorded_periods), -1)
    near = batch.metrics["distance_equilibrium"].reshape(shape) <= setup.record.within
    return np.where(near.any(axis=1), near.argmax(axis=1), shape[1])


@dataclass
class PointTotals:
    """Its size does not depend on the number of replicates."""

    strategies: Moments
    tracked: Moments  # axes (one of `TRACKED`, recorded period, group)
    rule_weights: Moments
    arrived: np.ndarray  # (recorded period, group): runs that have been near equilibrium by then

    @classmethod
    def of(cls, batch: Batch, setup: Setup) -> "PointTotals":
        count, records = batch.moments.count, len(setup.recorded_periods)
        mean, squares = np.empty((2, len(TRACKED), records, len(setup.group_names)))
        apart = np.empty((count, *mean.shape[1:]))  # one buffer, as fresh memory is slow
        for index, name in enumerate(TRACKED):
            values = batch.metrics[name].reshape(apart.shape)
            mean[index] = values.mean(axis=0)
            np.subtract(values, mean[index], out=apart)
            squares[index] = np.einsum("rpg,rpg->pg", apart, apart)
        arrived = arrivals(batch, setup) <= np.arange(records).reshape(-1, 1, 1)
        return cls(
            batch.moments, Moments(count, mean, squares), batch.rule_weights, arrived.sum(axis=1)
        )

    @property
    def count(self) -> int:
        return self.strategies.count

    def add(self, other: "PointTotals") -> None:
        self.strategies.add(other.strategies)
        self.tracked.add(other.tracked)
        self.rule_weights.add(other.rule_weights)
        self.arrived = self.arrived + other.arrived

    def arrays(self) -> list[Any]:
        moments = (self.strategies, self.tracked, self.rule_weights)
        return [self.count, *(a for m in moments for a in (m.mean, m.squares)), self.arrived]

    @classmethod
    def from_arrays(cls, arrays: list[Any]) -> "PointTotals":
        count = int(arrays[0])
        return cls(
            Moments(count, *arrays[1:3]),
            Moments(count, *arrays[3:5]),
            Moments(count, *arrays[5:7]),
            arrays[7],
        )
