"""A group at run time, as the engine sees it: the same calls whatever its rule."""

import numpy as np

from imitari.agents.feedback import Feedback
from imitari.agents.native.arrays import (
    FloatRows,
    Floats,
    IntRows,
    Ints,
    Longs,
    add_scaled,
    fill,
    padded_rows,
    pick,
    scale,
    span,
    total,
    unsigned,
)
from imitari.agents.native.calls import Call, Method, invoke
from imitari.agents.native.jit import inline, view
from imitari.agents.native.random import below, bits, uniform
from imitari.agents.native.struct import Nothing, Struct

_TREMBLE = -1  # the draw for a seat's tremble, among those keyed by its choice


class Cohort(Struct):
    """Agents `first` to `first + size - 1` of the population. Calls count them from `first`.

    Traits are drawn for several replicates at once, and `slot` says which one is being played.
    """

    first: int
    size: int
    actions: int
    slot: int
    stage: int  # which game of a sequence
    period: int  # completed in that game
    tremble: FloatRows
    trembles: bool

    # Agents of one kind always have one strategy.
    kind: IntRows
    examples: Ints  # by kind: one of its agents
    counts: Ints  # by kind
    present: Ints  # the first `present_count` are the kinds that have agents
    present_count: int

    seats: Ints  # the first `playing` are held by this group
    playing: int

    begin: Call  # (cohort): start a replicate
    restart: Call  # (cohort): start the next game of a sequence
    choose: Call  # (cohort, feedback): set the actions of `seats`, before trembles
    learn: Call  # (cohort, feedback)
    inspect: Call  # (cohort, agent): set `attractions`, and `strategy` before trembles
    average: Call  # (cohort): set `mean` to the mean of steadiness × strategy
    publish: Call  # (cohort), with one kind: make the strategy `common` × factor + offset
    report: Call  # (cohort), if `reported` is not empty: set it to its rules' mean weights

    reported: Floats
    attractions: Floats
    strategy: Floats
    mean: Floats
    common: Floats
    common_factor: float
    common_offset: float
    steadiness: float  # the mean chance of not trembling

    def __init__(self, first: int, size: int, actions: int, kinds: int) -> None:
        rows = dict(
            zip(
                ("attractions", "strategy", "mean"),
                padded_rows(3, actions)[:, :actions],
                strict=True,
            )
        )
        census = {name: np.zeros(kinds, np.int32) for name in ("examples", "counts", "present")}
        super().__init__(first=first, size=size, actions=actions, **rows, **census)


@inline
def steadiness_of(cohort: Cohort, agent: int) -> float:
    return 1 - pick(pick(cohort.tremble, cohort.slot), agent)


@view
def kinds_present(cohort: Cohort) -> Ints:
    return span(cohort.present, 0, cohort.present_count)


@inline
def begin_cohort(cohort: Cohort, slot: int) -> None:
    cohort.slot, cohort.stage, cohort.period = slot, 0, 0
    trembles, kinds, counts = pick(cohort.tremble, slot), pick(cohort.kind, slot), cohort.counts
    cohort.steadiness = 1 - total(trembles) / len(trembles)
    fill(counts, 0)
    found, each = 0, cohort.size // len(kinds)
    for agent in range(len(kinds)):
        kind = unsigned(kinds[agent])
        if counts[kind] == 0:
            cohort.examples[kind], cohort.present[found] = agent, kind
            found += 1
        counts[kind] += each
    cohort.present_count = found
    invoke(cohort.begin, cohort)


@inline
def end_period(cohort: Cohort, feedback: Feedback, stage_starts: Longs) -> None:
    """Learns from the feedback, and moves on to the next game if one starts now."""
    invoke(cohort.learn, cohort, feedback)
    cohort.period += 1
    if (
        cohort.stage + 1 < len(stage_starts)
        and stage_starts[cohort.stage + 1] == feedback.period + 1
    ):
        cohort.stage, cohort.period = cohort.stage + 1, 0
        invoke(cohort.restart, cohort)


@inline
def choose_actions(cohort: Cohort, feedback: Feedback) -> None:
    invoke(cohort.choose, cohort, feedback)
    if cohort.trembles:
        key = bits(feedback.choice_key, _TREMBLE)
        for seat in span(cohort.seats, 0, cohort.playing):
            random = bits(key, seat)
            if uniform(random) >= steadiness_of(cohort, feedback.players[seat] - cohort.first):
                feedback.actions[seat] = below(bits(random, 0), cohort.actions)


@view
def strategy_of(cohort: Cohort, agent: int) -> Floats:
    invoke(cohort.inspect, cohort, agent)
    if cohort.trembles:
        steadiness = steadiness_of(cohort, agent)
        scale(cohort.strategy, steadiness, (1 - steadiness) / cohort.actions)
    return cohort.strategy


@view
def mean_strategy(cohort: Cohort) -> Floats:
    invoke(cohort.average, cohort)
    if cohort.trembles:
        scale(cohort.mean, 1.0, (1 - cohort.steadiness) / cohort.actions)
    return cohort.mean


@Method
def look(cohort: Cohort, agent: int) -> int:
    """For Python: sets one agent's `attractions` and `strategy`, or `mean` if the agent is -1."""
    return len(strategy_of(cohort, agent) if agent >= 0 else mean_strategy(cohort))


@Method
def average_of_kinds(nothing: Nothing, cohort: Cohort) -> int:
    """An `average` that serves any rule."""
    fill(cohort.mean, 0.0)
    for kind in kinds_present(cohort):
        agent, share = cohort.examples[kind], cohort.counts[kind] / cohort.size
        invoke(cohort.inspect, cohort, agent)
        add_scaled(cohort.mean, cohort.strategy, steadiness_of(cohort, agent) * share)
    return 0
