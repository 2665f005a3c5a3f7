"""A group's mean strategy, where few of its agents learn between two records.

An agent is taken out of the sum before its first reinforcement, and put back at the next record.
That can change the mean by rounding alone.
"""

import numpy as np

from imitari.agents.state.group import GroupState
from imitari.agents.state.mean_strategy import add_kind
from imitari.agents.state.reinforcements import Reinforcements
from imitari.native import Call, Ints, Method, Struct, bind, invoke
from imitari.native.arrays import span, unsigned


class MendedMean(Struct):
    """Making one puts it between the group and these three calls of its store."""

    begin: Call
    apply: Call
    average: Call
    pays: bool  # no more agents have yet learned between two records than `changed` holds
    active: bool  # the group's sums hold all agents but the first `count` of `changed`
    changed: Ints
    count: int
    withdrawn: Ints  # by agent

    def __init__(self, group: GroupState, pending: Reinforcements, most_changes: int) -> None:
        super().__init__(begin=group.begin, apply=pending.apply, average=group.average)
        self.changed = np.zeros(most_changes, np.int32)
        self.withdrawn = np.zeros(group.size, np.int32)
        group.update(begin=bind(begin, self), average=bind(average, self))
        pending.apply = bind(apply, self)


@Method
def begin(mean: MendedMean, group: GroupState) -> int:
    mean.pays, mean.active = True, False
    return invoke(mean.begin, group)


@Method
def apply(mean: MendedMean, group: GroupState, pending: Reinforcements) -> int:
    for agent in span(pending.agents, 0, pending.count * mean.active):
        if not mean.withdrawn[unsigned(agent)]:
            if mean.count == len(mean.changed):
                mean.pays = mean.active = False  # records only get rarer as a run goes on
                break
            add_kind(group, agent, -1)
            mean.withdrawn[unsigned(agent)], mean.changed[mean.count] = 1, agent
            mean.count += 1
    return invoke(mean.apply, group, pending)


@Method
def average(mean: MendedMean, group: GroupState) -> int:
    for agent in span(mean.changed, 0, mean.count):
        mean.withdrawn[unsigned(agent)] = 0
        if mean.active:
            add_kind(group, agent, 1)
    if not mean.active:
        invoke(mean.average, group)
    mean.active, mean.count = mean.pays, 0
    return 0
