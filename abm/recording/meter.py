"""Measures a simulation that Python steps, with the kernels that a batch run uses."""

import numpy as np

from imitari.abm.engine.simulation import Simulation
from imitari.abm.recording.metrics import METRICS
from imitari.abm.recording.population_snapshot import PopulationSnapshot, take_snapshot
from imitari.abm.recording.probabilities import as_shares
from imitari.native import bind

Values = dict[str, np.ndarray]  # by metric, and then by group


class Meter:
    """Has the metrics that the setup measures at every period."""

    def __init__(self, simulation: Simulation) -> None:
        self._control, setup = simulation.control, simulation.setup
        self.metrics = [metric for metric in METRICS.values() if metric.every_period(setup)]
        self._now, self._past = (PopulationSnapshot(setup, simulation.world) for _ in range(2))
        self._kernels = {
            metric.name: metric.bound_to(self._past if metric.uses_prediction else self._now)
            for metric in self.metrics
        }

    def read(self) -> Values:
        """As the simulation stands. Those that use the prediction are missing until `compare`."""
        bind(take_snapshot, self._now)()
        return {
            metric.name: self._measure(metric.name, self._now)
            if not metric.uses_prediction
            else np.full(len(self._now.groups), np.nan)
            for metric in self.metrics
        }

    def compare(self, strategies: np.ndarray, predicted: np.ndarray) -> Values:
        """Those that use the prediction, at any period. Both arrays have axes (group, position)."""
        self._past.predicted = predicted[np.newaxis]
        for group, strategy in zip(self._past.groups, strategies, strict=True):
            group.strategy = strategy
        names = [metric.name for metric in self.metrics if metric.uses_prediction]
        return {name: self._measure(name, self._past) for name in names}

    def _measure(self, name: str, snapshot: PopulationSnapshot) -> np.ndarray:
        for group in snapshot.groups:
            group.value = np.nan
        self._kernels[name]()
        self._control.check()
        values = np.array([group.value for group in snapshot.groups])
        return as_shares(values, name) if METRICS[name].is_share else values
