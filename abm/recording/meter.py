"""Measures a simulation that Python steps, with the kernels that a batch run uses."""

import numpy as np

from imitari.abm.engine.simulation import Simulation
from imitari.abm.recording.metrics import METRICS
from imitari.abm.recording.population_snapshot import PopulationSnapshot, take_snapshot
from imitari.abm.recording.probabilities import as_shares
from imitari.native import Call, bind

Values = dict[str, np.ndarray]  # by metric, and then by group


class Meter:
    """Has the metrics that the setup measures at every period."""

    def __init__(self, simulation: Simulation) -> None:
        self._control, setup = simulation.control, simulation.setup
        self.metrics = [metric for metric in METRICS.values() if metric.every_period(setup)]
        self._now, self._past = (PopulationSnapshot(setup, simulation.world) for _ in range(2))
        self._kernels = {m.name: m.bound_to(self._now) for m in self.metrics}
        self._later = {m.name: m.bound_to(self._past) for m in self.metrics if m.uses_prediction}

    def read(self) -> Values:
        """As the simulation stands. Those that use the prediction are missing until `compare`."""
        bind(take_snapshot, self._now)()
        return self._measure(self._kernels, self._now)

    def compare(self, strategies: np.ndarray, predicted: np.ndarray) -> Values:
        """Those that use the prediction, at any period. Both arrays have axes (group, position)."""
        self._past.predicted = predicted[np.newaxis]
        for group, strategy in zip(self._past.groups, strategies, strict=True):
            group.strategy = strategy
        return self._measure(self._later, self._past)

    def _measure(self, kernels: dict[str, Call], snapshot: PopulationSnapshot) -> Values:
        found = {}
        for name, kernel in kernels.items():
            for group in snapshot.groups:
                group.value = np.nan
            kernel()
            self._control.check()
            values = np.array([group.value for group in snapshot.groups])
            found[name] = as_shares(values, name) if METRICS[name].is_share else values
        return found
