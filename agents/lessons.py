"""Reinforcements on their way from a rule to the attractions."""

import numpy as np

from imitari.agents.cohort import Cohort
from imitari.agents.native.arrays import Floats, Ints, apart, unsigned
from imitari.agents.native.calls import Call, invoke
from imitari.agents.native.jit import inline
from imitari.agents.native.struct import Struct

CAPACITY = 1024
EVERYONE = 0  # the agent to name in a lesson that the whole group learns


class Lessons(Struct):
    shift: float
    common: bool  # every agent of the group gets the same lessons
    count: int
    agents: Ints
    actions: Ints
    amounts: Floats
    absorb: Call  # (cohort, lessons)

    def __init__(self, shift: float, common: bool) -> None:
        agents, actions = apart(np.empty((2, CAPACITY), np.int32))
        super().__init__(shift=shift, common=common, agents=agents, actions=actions)
        self.amounts = apart(np.empty(CAPACITY))


@inline
def teach(lessons: Lessons, cohort: Cohort, agent: int, action: int, amount: float) -> None:
    """An amount of zero is dropped."""
    at = unsigned(lessons.count)
    lessons.agents[at], lessons.actions[at], lessons.amounts[at] = agent, action, amount
    lessons.count += amount > 0
    if lessons.count == CAPACITY:
        deliver(lessons, cohort)


@inline
def deliver(lessons: Lessons, cohort: Cohort) -> int:
    """A rule's last step in a period."""
    if lessons.count:
        invoke(lessons.absorb, cohort, lessons)
        lessons.count = 0
    return 0
