"""A group's mean strategy."""

from imitari.agents.state.group import GroupState, kinds_present, steadiness_of, strategy_of
from imitari.native import Floats, Method, bind, inline, invoke, view
from imitari.native.arrays import BLOCK, fill, unsigned
from imitari.native.struct import Nothing
from imitari.native.vectors import if_less, load, rising, store


def weigh_by_inspection(group: GroupState) -> None:
    """Binds a `weigh` and an `average` that serve any rule."""
    nothing = Nothing()
    group.update(weigh=bind(weigh_inspected, nothing), average=bind(average_of_kinds, nothing))
    group.weights = group.scratch


@Method
def weigh_inspected(nothing: Nothing, group: GroupState, kind: int) -> int:
    invoke(group.inspect, group, group.examples[kind])
    group.factor, group.offset = 1.0, 0.0
    return 0


@inline
def add_weighed(group: GroupState, kind: int, row: int, agents: int) -> None:
    """Counts so many more agents of a kind, whose strategy has just been weighed."""
    share = agents * group.share
    if group.trembles:
        share *= steadiness_of(group, group.examples[unsigned(kind)])
    sums, weights, factor = group.sums, group.weights[unsigned(row)], share * group.factor
    group.flat += share * group.offset
    for start in range(0, len(sums), BLOCK):
        store(sums, start, load(sums, start) + load(weights, start) * factor)


@inline
def add_kind(group: GroupState, kind: int, agents: int) -> None:
    add_weighed(group, kind, invoke(group.weigh, group, kind), agents)


@inline
def all_alike(group: GroupState) -> bool:
    return group.present_count == 1 or (group.starts_alike and group.period == 0)


@inline
def start_sums(group: GroupState) -> bool:
    """An `average` starts with this. Returns whether that finished it, as all agents are alike."""
    fill(group.sums, 0.0)
    group.flat = 0.0
    if all_alike(group):
        add_kind(group, group.present[0], group.size)
    return all_alike(group)


@Method
def average_of_kinds(nothing: Nothing, group: GroupState) -> int:
    if not start_sums(group):
        for kind in kinds_present(group):
            add_kind(group, kind, group.counts[kind])
    return 0


@view
def mean_strategy(group: GroupState) -> Floats:
    invoke(group.average, group)
    sums, mean = group.sums, group.mean
    flat = group.flat + (1 - group.steadiness) / group.actions
    for start in range(0, len(sums), BLOCK):
        summed = load(sums, start)
        store(mean, start, if_less(summed, 0.0, 0.0, summed) + flat)
    last = len(sums) - BLOCK
    store(mean, last, if_less(rising(last, 1), group.actions, load(mean, last), 0.0))
    return mean


@Method
def read_state(group: GroupState, agent: int) -> int:
    """For Python: sets one agent's `attractions` and `strategy`, or `mean` if the agent is -1."""
    return len(strategy_of(group, agent) if agent >= 0 else mean_strategy(group))
