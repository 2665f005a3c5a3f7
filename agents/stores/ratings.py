"""A plain row of attractions for each kind of agent, for rules that set them as they please."""

import numpy as np

from imitari.agents.census import publish_by_inspection
from imitari.agents.choice import to_strategy
from imitari.agents.cohort import Cohort, kinds_present
from imitari.agents.feedback import Feedback
from imitari.agents.native.arrays import FloatRows, Ints, accumulate, pick, scale_into, search, span
from imitari.agents.native.calls import Call, Method, bind, invoke
from imitari.agents.native.jit import inline, routine
from imitari.agents.native.random import bits, uniform
from imitari.agents.native.struct import Struct
from imitari.agents.stores.store import Cost, Traits, set_initial, trait

# What is out of date in a row. `INITIAL` is a row that has learned nothing, and plays its shape.
CURRENT, CUMULATIVE, ATTRACTIONS, INITIAL = range(4)


class Ratings(Struct):
    """A rule marks a row when it learns. One that marks `ATTRACTIONS` supplies `appraise`."""

    traits: Traits
    attractions: FloatRows
    cumulative: FloatRows
    stale: Ints
    appraise: Call  # (cohort, kind)

    def __init__(self, traits: Traits, kinds: int, actions: int) -> None:
        attractions, cumulative = np.zeros((2, kinds, actions))
        super().__init__(traits=traits, attractions=attractions, cumulative=cumulative)
        self.stale = np.zeros(kinds, np.int32)

    @classmethod
    def of_strategies(cls, kinds: int, actions: int) -> "Ratings":
        """For a rule whose attractions are its probabilities. They start uniform."""
        one, uniform = np.ones((1, 1)), np.full((1, 1, actions), 1 / actions)
        return cls(Traits(precision=one, weight=one, shapes=uniform, linear=True), kinds, actions)

    def serve(self, cohort: Cohort) -> None:
        """Binds all the cohort's calls but `learn`. A rule may then replace `begin`."""
        for method in (begin, choose, inspect):
            setattr(cohort, method.function.__name__, bind(method, self))
        publish_by_inspection(cohort)


def ratings_cost(kinds: int, actions: int, players: float, learning: float, rating: float) -> Cost:
    """From a row's nanoseconds for learning in a period, and for working out its attractions."""
    rating += 2 * actions
    period = kinds * learning + min(kinds, players) * rating + 10 * players
    return Cost(period * 1e-9, kinds * rating * 1e-9, kinds * actions * 24)


@Method
def begin(ratings: Ratings, cohort: Cohort) -> int:
    for kind in kinds_present(cohort):
        set_initial(ratings.attractions[kind], ratings.traits, cohort, cohort.examples[kind])
        ratings.stale[kind] = CUMULATIVE
    return 0


@inline
def start_from_shapes(ratings: Ratings, cohort: Cohort) -> None:
    shapes = pick(ratings.traits.shapes, cohort.slot)
    for kind in kinds_present(cohort):
        scale_into(ratings.attractions[kind], pick(shapes, cohort.examples[kind]), 1.0)
        ratings.stale[kind] = INITIAL


@routine
def _read(ratings: Ratings, cohort: Cohort, kind: int) -> None:
    if ratings.stale[kind] == ATTRACTIONS:
        invoke(ratings.appraise, cohort, kind)
        ratings.stale[kind] = CUMULATIVE
    attractions, traits = ratings.attractions[kind], ratings.traits
    if ratings.stale[kind] == INITIAL:
        scale_into(cohort.strategy, attractions, 1.0)
    else:
        precision = trait(traits.precision, cohort, cohort.examples[kind])
        to_strategy(cohort.strategy, attractions, precision, traits.logit)


@Method
def inspect(ratings: Ratings, cohort: Cohort, agent: int) -> int:
    kind = trait(cohort.kind, cohort, agent)
    _read(ratings, cohort, kind)
    scale_into(cohort.attractions, ratings.attractions[kind], 1.0)
    return 0


@Method
def choose(ratings: Ratings, cohort: Cohort, feedback: Feedback) -> int:
    last = -1
    for seat in span(cohort.seats, 0, cohort.playing):
        kind = trait(cohort.kind, cohort, feedback.players[seat] - cohort.first)
        cumulative = ratings.cumulative[kind]
        if ratings.stale[kind] != CURRENT and kind != last:
            _read(ratings, cohort, kind)
            accumulate(cumulative, cohort.strategy)
            ratings.stale[kind], last = INITIAL if ratings.stale[kind] == INITIAL else CURRENT, kind
        target = uniform(bits(feedback.choice_key, seat)) * cumulative[-1]
        feedback.actions[seat] = search(cumulative, target)
    return 0
