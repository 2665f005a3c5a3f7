"""Learners who respond to the frequencies of the choices that they observe."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from imitari.agents.environment import Environment
from imitari.agents.learning.rule import Need, Rule
from imitari.agents.observation.outcome import PeriodOutcome
from imitari.agents.observation.seen import Observations, everyones_counts, observed_by
from imitari.common.spec import Invalid
from imitari.native import Floats, inline
from imitari.native.arrays import scale


class FrequencyRule(Rule):
    count_self: bool | None = Field(
        None, description="Count one's own choice; by default only where all players are seen."
    )

    needs: ClassVar[Need] = "choices"

    def counts_self(self, env: Environment) -> bool:
        return env.complete if self.count_self is None else self.count_self

    def common(self, env: Environment) -> bool:
        return env.complete and self.counts_self(env)


def matrices_for(group: Rule, env: Environment) -> np.ndarray:
    """Each game's payoffs, with axes (game, own action, other's action). Raises `Invalid` without."""
    matrices = env.theory.matrices()
    if matrices is None:
        raise Invalid(f"{group.rule} is for matrix games only", "rule")
    return matrices


@inline
def add_frequencies(
    sums: Floats,
    kept: float,
    observations: Observations,
    outcome: PeriodOutcome,
    agent: int,
    counts_self: bool,
) -> bool:
    """If the agent observed any choice, makes `sums` into `kept` × `sums` + their frequencies."""
    seats = observed_by(observations, outcome, agent)
    own = -1 if counts_self else outcome.seat_of[observations.first + agent]
    count = len(seats) - (own >= 0)
    if count and kept < 1:
        scale(sums, kept, 0.0)
    if count and outcome.complete and len(seats) > 2 * len(sums):
        counts = everyones_counts(observations, outcome)
        for action in range(len(sums)):
            sums[action] += (counts[action] - (own >= 0 and action == outcome.actions[own])) / count
        return True
    for seat in seats:
        if seat != own:
            sums[outcome.actions[seat]] += 1 / count
    return count > 0
