"""The prediction for a watched run, solved beside the play so that neither waits."""

import threading

import numpy as np

from imitari.abm.model import LearningModel
from imitari.abm.setup import Setup
from imitari.abm.theory.approximation.prediction import predict
from imitari.native import Control

MOST_CHECKPOINTS, FEWEST_CHECKPOINTS = 240, 8
CHECKPOINT_CELLS = 5 * 10**6  # checkpoints × groups × actions


def checkpoints(setup: Setup) -> np.ndarray:
    """Periods on a log scale, and those that a batch run records unless they are too many."""
    fitting = CHECKPOINT_CELLS // (len(setup.group_names) * setup.environment.actions)
    count = int(np.clip(fitting, FEWEST_CHECKPOINTS, MOST_CHECKPOINTS))
    spaced = np.rint(np.geomspace(1, setup.periods, count)).astype(np.int64)
    recorded = setup.recorded_periods
    changes = setup.game.stage_starts[1:]  # nothing may be interpolated across a change of game
    spaced = np.concatenate([spaced, changes, changes + 1]).clip(max=setup.periods)
    return np.union1d(spaced, recorded if len(recorded) <= count else [0])


class Forecast:
    """`strategies` has axes (checkpoint, group, action). It is empty until `solved` is set."""

    def __init__(self, model: LearningModel) -> None:
        self.periods = checkpoints(model.setup)
        self.strategies = np.empty((0, len(model.setup.group_names), len(model.actions)))
        self.notes: list[str] = []
        self.solved, self._control = threading.Event(), Control()
        threading.Thread(target=self._solve, args=(model,), daemon=True).start()

    def _solve(self, model: LearningModel) -> None:
        try:
            found = predict(model.setup, self.periods, self._control)
            self.strategies, self.notes = model.by_action(found.strategies), found.notes
        except Exception as error:  # the run is worth watching without it
            self.notes = [f"There is no prediction: {error}"]
        self.solved.set()

    def cancel(self) -> None:
        self._control.stop = True

    def at(self, period: int) -> np.ndarray | None:
        """Axes (group, action); interpolated between checkpoints."""
        after = int(np.searchsorted(self.periods, period))
        if after >= len(self.strategies):
            return None
        if self.periods[after] == period:
            return self.strategies[after]
        early, late = self.periods[after - 1 : after + 1]
        share = (period - early) / (late - early)
        return (1 - share) * self.strategies[after - 1] + share * self.strategies[after]
