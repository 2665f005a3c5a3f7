"""Reinforcements on their way from a rule to the attractions."""

import numpy as np

from imitari.agents.state.group import GroupState
from imitari.native import Call, Floats, Ints, Struct, inline, invoke
from imitari.native.arrays import apart, unsigned

CAPACITY = 1024
EVERYONE = 0  # the agent to name in a lesson that the whole group learns


class Reinforcements(Struct):
    shift: float
    common: bool  # every agent of the group gets the same lessons
    count: int
    agents: Ints
    actions: Ints
    amounts: Floats
    apply: Call  # (cohort, lessons)

    def __init__(self, shift: float, common: bool) -> None:
        agents, actions = apart(np.empty((2, CAPACITY), np.int32))
        super().__init__(shift=shift, common=common, agents=agents, actions=actions)
        self.amounts = apart(np.empty(CAPACITY))


@inline
def reinforce(
    reinforcements: Reinforcements, group: GroupState, agent: int, action: int, amount: float
) -> None:
    """An amount of zero is dropped."""
    at = unsigned(reinforcements.count)
    reinforcements.agents[at], reinforcements.actions[at], reinforcements.amounts[at] = (
        agent,
        action,
        amount,
    )
    reinforcements.count += amount > 0
    if reinforcements.count == CAPACITY:
        flush(reinforcements, group)


@inline
def flush(reinforcements: Reinforcements, group: GroupState) -> int:
    """A rule's last step in a period."""
    if reinforcements.count:
        invoke(reinforcements.apply, group, reinforcements)
        reinforcements.count = 0
    return 0
