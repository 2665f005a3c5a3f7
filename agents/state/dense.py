"""A plain row of attractions for each kind of agent, for rules that set them as they please."""

import numpy as np

from imitari.agents.choice import to_strategy
from imitari.agents.observation.outcome import PeriodOutcome
from imitari.agents.state.group import GroupState, kinds_present
from imitari.agents.state.mean_strategy import publish_by_inspection
from imitari.agents.state.stored_traits import Cost, Traits, set_initial, trait
from imitari.native import Call, FloatRows, Ints, Method, Struct, bind, inline, invoke, routine
from imitari.native.arrays import accumulate, pick, scale_into, search, span
from imitari.native.random import hash64, uniform

# What is out of date in a row. `INITIAL` is a row that has learned nothing, and plays its shape.
CURRENT, CUMULATIVE, ATTRACTIONS, INITIAL = range(4)


class DenseAttractions(Struct):
    """A rule marks a row when it learns. One that marks `ATTRACTIONS` supplies `recompute`."""

    traits: Traits
    attractions: FloatRows
    cumulative: FloatRows
    stale: Ints
    recompute: Call  # (cohort, kind)

    def __init__(self, traits: Traits, kinds: int, actions: int) -> None:
        attractions, cumulative = np.zeros((2, kinds, actions))
        super().__init__(traits=traits, attractions=attractions, cumulative=cumulative)
        self.stale = np.zeros(kinds, np.int32)

    @classmethod
    def of_strategies(cls, kinds: int, actions: int) -> "DenseAttractions":
        """For a rule whose attractions are its probabilities. They start uniform."""
        one, uniform = np.ones((1, 1)), np.full((1, 1, actions), 1 / actions)
        return cls(Traits(precision=one, weight=one, shapes=uniform, linear=True), kinds, actions)

    def serve(self, group: GroupState) -> None:
        """Binds all the cohort's calls but `learn`. A rule may then replace `begin`."""
        for method in (begin, choose, inspect):
            setattr(group, method.function.__name__, bind(method, self))
        publish_by_inspection(group)


def dense_cost(kinds: int, actions: int, players: float, learning: float, rating: float) -> Cost:
    """From a row's nanoseconds for learning in a period, and for working out its attractions."""
    rating += 2 * actions
    period = kinds * learning + min(kinds, players) * rating + 10 * players
    return Cost(period * 1e-9, kinds * rating * 1e-9, kinds * actions * 24)


@Method
def begin(dense: DenseAttractions, group: GroupState) -> int:
    for kind in kinds_present(group):
        set_initial(dense.attractions[kind], dense.traits, group, group.examples[kind])
        dense.stale[kind] = CUMULATIVE
    return 0


@inline
def start_from_shapes(dense: DenseAttractions, group: GroupState) -> None:
    shapes = pick(dense.traits.shapes, group.slot)
    for kind in kinds_present(group):
        scale_into(dense.attractions[kind], pick(shapes, group.examples[kind]), 1.0)
        dense.stale[kind] = INITIAL


@routine
def _read(dense: DenseAttractions, group: GroupState, kind: int) -> None:
    if dense.stale[kind] == ATTRACTIONS:
        invoke(dense.recompute, group, kind)
        dense.stale[kind] = CUMULATIVE
    attractions, traits = dense.attractions[kind], dense.traits
    if dense.stale[kind] == INITIAL:
        scale_into(group.strategy, attractions, 1.0)
    else:
        precision = trait(traits.precision, group, group.examples[kind])
        to_strategy(group.strategy, attractions, precision, traits.logit)


@Method
def inspect(dense: DenseAttractions, group: GroupState, agent: int) -> int:
    kind = trait(group.kind, group, agent)
    _read(dense, group, kind)
    scale_into(group.attractions, dense.attractions[kind], 1.0)
    return 0


@Method
def choose(dense: DenseAttractions, group: GroupState, outcome: PeriodOutcome) -> int:
    last = -1
    for seat in span(group.seats, 0, group.playing):
        kind = trait(group.kind, group, outcome.players[seat] - group.first)
        cumulative = dense.cumulative[kind]
        if dense.stale[kind] != CURRENT and kind != last:
            _read(dense, group, kind)
            accumulate(cumulative, group.strategy)
            dense.stale[kind], last = INITIAL if dense.stale[kind] == INITIAL else CURRENT, kind
        target = uniform(hash64(outcome.choice_key, seat)) * cumulative[-1]
        outcome.actions[seat] = search(cumulative, target)
    return 0
