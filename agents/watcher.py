"""Learners who respond to the frequencies of the choices that they observe."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from imitari.agents.feedback import Feedback
from imitari.agents.group import Group, Need
from imitari.agents.native.arrays import Floats, scale
from imitari.agents.native.jit import inline
from imitari.agents.setting import Setting
from imitari.agents.sight import Sight, everyones_counts, observed_by
from imitari.agents.spec import Invalid


class Watcher(Group):
    count_self: bool | None = Field(
        None, description="Count one's own choice; by default only where all players are seen."
    )

    needs: ClassVar[Need] = "choices"

    def counts_self(self, setting: Setting) -> bool:
        return setting.complete if self.count_self is None else self.count_self

    def common(self, setting: Setting) -> bool:
        return setting.complete and self.counts_self(setting)


def matrices_for(group: Group, setting: Setting) -> np.ndarray:
    """Each game's payoffs, with axes (game, own action, other's action). Raises `Invalid` without."""
    matrices = setting.theory.matrices()
    if matrices is None:
        raise Invalid(f"{group.rule} is for matrix games only", "rule")
    return matrices


@inline
def add_frequencies(
    sums: Floats, kept: float, sight: Sight, feedback: Feedback, agent: int, counts_self: bool
) -> bool:
    """If the agent observed any choice, makes `sums` into `kept` × `sums` + their frequencies."""
    seats = observed_by(sight, feedback, agent)
    own = -1 if counts_self else feedback.seat_of[sight.first + agent]
    count = len(seats) - (own >= 0)
    if count and kept < 1:
        scale(sums, kept, 0.0)
    if count and feedback.complete and len(seats) > 2 * len(sums):
        counts = everyones_counts(sight, feedback)
        for action in range(len(sums)):
            sums[action] += (
                counts[action] - (own >= 0 and action == feedback.actions[own])
            ) / count
        return True
    for seat in seats:
        if seat != own:
            sums[feedback.actions[seat]] += 1 / count
    return count > 0
