"""What is kept of a point's replicates until the last of them has run."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from imitari.abm.batch import Batch, Moments
from imitari.abm.recorder import METRICS
from imitari.abm.setup import Setup

TRACKED = ("distance_equilibrium", "distance_prediction", "dispersion", "mean_action")
OUTCOMES = (*METRICS, "time_to_within")


@dataclass
class Tally:
    strategies: Moments
    tracked: Moments  # axes (one of `TRACKED`, recorded period, group)
    outcomes: list[np.ndarray]  # parts with axes (one of `OUTCOMES`, replicate, group)

    @classmethod
    def of(cls, batch: Batch, setup: Setup) -> "Tally":
        count, periods = batch.moments.count, setup.recorded_periods
        metrics = {
            name: values.reshape(count, len(periods), -1) for name, values in batch.metrics.items()
        }
        mean = np.array([metrics[name].mean(axis=0) for name in TRACKED])
        squares = np.array([metrics[name].var(axis=0) * count for name in TRACKED])
        near = metrics["distance_equilibrium"] <= setup.record.within
        arrival = np.where(near.any(axis=1), periods[near.argmax(axis=1)], np.nan)
        outcomes = np.array([*(values[:, -1] for values in metrics.values()), arrival])
        return cls(batch.moments, Moments(count, mean, squares), [outcomes])

    @property
    def count(self) -> int:
        return self.strategies.count

    def add(self, other: "Tally") -> None:
        self.strategies.add(other.strategies)
        self.tracked.add(other.tracked)
        self.outcomes += other.outcomes

    def arrays(self) -> list[np.ndarray]:
        moments = (self.strategies, self.tracked)
        return [*(a for m in moments for a in (m.mean, m.squares)), np.hstack(self.outcomes)]

    @classmethod
    def from_arrays(cls, arrays: list[Any]) -> "Tally":
        count = arrays[4].shape[1]
        return cls(Moments(count, *arrays[:2]), Moments(count, *arrays[2:4]), [arrays[4]])
