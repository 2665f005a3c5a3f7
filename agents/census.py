"""A group's mean strategy, and how far its agents lie from it.

Where few agents learn between two looks, the mean is mended: an agent is taken out of the sum before
its first lesson, and put back at the next look. That can change the mean by rounding alone.
"""

from imitari.agents.cohort import Cohort, kinds_present, steadiness_of, strategy_of
from imitari.agents.native.arrays import BLOCK, Floats, Ints, fill, span, unsigned
from imitari.agents.native.calls import Method, bind, invoke
from imitari.agents.native.jit import inline, routine, view
from imitari.agents.native.struct import Nothing
from imitari.agents.native.vectors import block_sum, if_less, load, magnitude, rising, store


def publish_by_inspection(cohort: Cohort) -> None:
    """Binds a `publish` and an `average` that serve any rule."""
    nothing = Nothing()
    cohort.update(publish=bind(publish_inspected, nothing), average=bind(average_of_kinds, nothing))
    cohort.update(published=cohort.looks, most_changes=0)


@Method
def publish_inspected(nothing: Nothing, cohort: Cohort, kind: int) -> int:
    invoke(cohort.inspect, cohort, cohort.examples[kind])
    cohort.factor, cohort.offset = 1.0, 0.0
    return 0


@inline
def add_published(cohort: Cohort, kind: int, row: int, agents: int) -> None:
    """Counts so many more agents of a kind, whose strategy has just been published."""
    share = agents * cohort.share
    if cohort.trembles:
        share *= steadiness_of(cohort, cohort.examples[unsigned(kind)])
    sums, weights, factor = cohort.sums, cohort.published[unsigned(row)], share * cohort.factor
    cohort.flat += share * cohort.offset
    for start in range(0, len(sums), BLOCK):
        store(sums, start, load(sums, start) + load(weights, start) * factor)


@inline
def _count(cohort: Cohort, kind: int, agents: int) -> None:
    add_published(cohort, kind, invoke(cohort.publish, cohort, kind), agents)


@Method
def average_of_kinds(nothing: Nothing, cohort: Cohort) -> int:
    for kind in kinds_present(cohort):
        _count(cohort, kind, cohort.counts[kind])
    return 0


@routine
def withdraw(cohort: Cohort, agents: Ints) -> None:
    """While `cohort.mends`, a store calls this before the agents learn."""
    for agent in agents:
        if not cohort.withdrawn[unsigned(agent)]:
            if cohort.change_count == cohort.change_room:
                # Looks get rarer as a run goes on, so it would not pay later either.
                cohort.mends, cohort.change_room = False, 0
                return
            _count(cohort, agent, -1)
            cohort.withdrawn[unsigned(agent)], cohort.changed[cohort.change_count] = 1, agent
            cohort.change_count += 1


@inline
def all_alike(cohort: Cohort) -> bool:
    return cohort.present_count == 1 or (cohort.starts_alike and cohort.period == 0)


@view
def mean_strategy(cohort: Cohort) -> Floats:
    for agent in span(cohort.changed, 0, cohort.change_count):
        cohort.withdrawn[unsigned(agent)] = 0
        if cohort.mends:
            _count(cohort, agent, 1)
    sums, mean = cohort.sums, cohort.mean
    if not cohort.mends:
        fill(sums, 0.0)
        cohort.flat = 0.0
        if all_alike(cohort):
            _count(cohort, cohort.present[0], cohort.size)
        else:
            invoke(cohort.average, cohort)
    cohort.mends, cohort.change_count = cohort.change_room > 0, 0
    flat = cohort.flat + (1 - cohort.steadiness) / cohort.actions
    for start in range(0, len(sums), BLOCK):
        summed = load(sums, start)
        store(mean, start, if_less(summed, 0.0, 0.0, summed) + flat)
    last = len(sums) - BLOCK
    store(mean, last, if_less(rising(last, 1), cohort.actions, load(mean, last), 0.0))
    return mean


@inline
def distances(cohort: Cohort, kinds: Ints, shares: Floats, other: Floats) -> tuple[float, float]:
    """Some kinds' weighted distances from `cohort.mean`, and from a padded strategy if one is given."""
    own = overall = rising(0, 0)
    mean, last = cohort.mean, len(cohort.sums) - BLOCK
    exists = if_less(rising(last, 1), cohort.actions, 1.0, 0.0)
    for i in range(len(kinds)):
        weights = cohort.published[unsigned(invoke(cohort.publish, cohort, kinds[i]))]
        factor, offset = cohort.factor, cohort.offset
        if cohort.trembles:
            steadiness = steadiness_of(cohort, cohort.examples[kinds[i]])
            factor, offset = factor * steadiness, offset * steadiness
            offset += (1 - steadiness) / cohort.actions
        strategy, apart, further = load(weights, last) * factor + offset, rising(0, 0), rising(0, 0)
        for start in range(0, last, BLOCK):
            block = load(weights, start) * factor + offset
            apart = apart + magnitude(block - load(mean, start))
            if len(other):
                further = further + magnitude(block - load(other, start))
        own = own + (apart + magnitude(strategy - load(mean, last)) * exists) * shares[i]
        if len(other):
            further = further + magnitude(strategy - load(other, last)) * exists
            overall = overall + further * shares[i]
    return block_sum(own) / 2, block_sum(overall) / 2


@Method
def look(cohort: Cohort, agent: int) -> int:
    """For Python: sets one agent's `attractions` and `strategy`, or `mean` if the agent is -1."""
    return len(strategy_of(cohort, agent) if agent >= 0 else mean_strategy(cohort))
