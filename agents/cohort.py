"""A group at run time, as the engine sees it: the same calls whatever its rule."""

import numpy as np

from imitari.agents.feedback import Feedback
from imitari.agents.native.arrays import (
    FloatRows,
    Floats,
    IntRows,
    Ints,
    Longs,
    fill,
    padded_rows,
    pick,
    scale,
    span,
    total,
    unsigned,
)
from imitari.agents.native.calls import Call, invoke
from imitari.agents.native.jit import inline, view
from imitari.agents.native.random import below, bits, uniform
from imitari.agents.native.struct import EMPTY, Struct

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
    # (cohort, kind): gives a row of `published`, which × factor + offset is that `strategy`
    publish: Call
    average: Call  # (cohort): count every agent in `sums` and `flat`
    report: Call  # (cohort), if `reported` is not empty: set it to its rules' mean weights

    reported: Floats = EMPTY
    looks: FloatRows  # the memory of the next three, padded with zeros
    strategy: Floats
    attractions: Floats
    mean: Floats
    published: FloatRows  # padded with zeros
    factor: float
    offset: float
    steadiness: float  # the mean chance of not trembling

    # For `census`. The mean of steadiness × strategy is `sums` + `flat`.
    sums: Floats
    flat: float
    share: float  # of one agent
    starts_alike: bool
    most_changes: int  # how many agents may learn between looks for mending the mean to pay
    change_room: int
    mends: bool
    changed: Ints = EMPTY
    change_count: int
    withdrawn: Ints  # by agent

    def __init__(self, first: int, size: int, actions: int, kinds: int) -> None:
        looks = padded_rows(4, actions)
        super().__init__(first=first, size=size, actions=actions, share=1 / size)
        self.looks, self.sums = looks[:3], looks[3]
        self.strategy, self.attractions, self.mean = looks[:3, :actions]
        self.examples, self.counts, self.present = np.zeros((3, kinds), np.int32)


@inline
def steadiness_of(cohort: Cohort, agent: int) -> float:
    return 1 - pick(pick(cohort.tremble, cohort.slot), agent)


@view
def kinds_present(cohort: Cohort) -> Ints:
    return span(cohort.present, 0, cohort.present_count)


@inline
def _enter_stage(cohort: Cohort, stage: int) -> None:
    cohort.stage, cohort.period = stage, 0
    cohort.mends, cohort.change_room = False, cohort.most_changes


@inline
def begin_cohort(cohort: Cohort, slot: int) -> None:
    cohort.slot = slot
    _enter_stage(cohort, 0)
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
def start_game_if_due(cohort: Cohort, period: int, stage_starts: Longs) -> None:
    """Not until its first period is played, so that the end of the game before can be looked at."""
    if cohort.stage + 1 < len(stage_starts) and stage_starts[cohort.stage + 1] == period:
        _enter_stage(cohort, cohort.stage + 1)
        invoke(cohort.restart, cohort)


@inline
def learn_from(cohort: Cohort, feedback: Feedback) -> None:
    invoke(cohort.learn, cohort, feedback)
    cohort.period += 1


@inline
def end_period(cohort: Cohort, feedback: Feedback, stage_starts: Longs) -> None:
    learn_from(cohort, feedback)
    start_game_if_due(cohort, feedback.period + 1, stage_starts)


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
