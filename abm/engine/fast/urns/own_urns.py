"""Choosing at precision 1 without a row: pick what to follow by weight, then draw around it.

Players go through each step in lanes. One at a time, each would wait for its own cache misses.
"""

import numpy as np

from imitari.abm.engine.fast.bartlett import draw_near, try_near
from imitari.abm.engine.fast.urns.urns import Urns
from imitari.agents.observation.outcome import PeriodOutcome
from imitari.agents.state.group import GroupState
from imitari.native import Floats, Ints, Longs, Method, Struct, inline
from imitari.native.arrays import (
    LANES,
    either,
    pick,
    prefetch,
    reached,
    search_all,
    signed,
    span,
    unsigned,
)
from imitari.native.random import hash64, randint, uniform

MANY_URNS = 2000  # so many do not stay in a core's cache


class Lanes(Struct):
    urns: Urns
    agents: Longs
    randoms: Longs
    found: Longs  # an entry of the pool, and then its action
    lengths: Longs
    windows: Longs
    listed: Longs  # lanes that need another step
    targets: Floats  # below the urn's mass, an entry; then the initial shape; then noise
    masses: Floats

    def __init__(self, urns: Urns) -> None:
        longs = ("agents", "randoms", "found", "lengths", "windows", "listed")
        super().__init__(urns=urns, **{name: np.zeros(LANES, np.int64) for name in longs})
        self.targets, self.masses = np.zeros((2, LANES))


@inline
def _aim(lanes: Lanes, group: GroupState, outcome: PeriodOutcome, seats: Ints) -> None:
    traits, places, slot = lanes.urns.traits, lanes.urns.pool.places, group.slot
    agents, randoms, targets, masses = lanes.agents, lanes.randoms, lanes.targets, lanes.masses
    key, players, first, own = outcome.choice_key, outcome.players, group.first, lanes.windows
    for i in range(len(seats)):
        random = hash64(key, seats[i])
        targets[i], randoms[i] = uniform(random), hash64(random, 0)
    windows = pick(traits.window, slot)
    for i in range(len(seats)):
        agents[i] = players[unsigned(seats[i])] - first
        prefetch(places, agents[i])
        own[i] = pick(windows, agents[i])
    weights, noises = pick(traits.weight, slot), pick(traits.noise, slot)
    cells = float(group.period) * group.actions
    for i in range(len(seats)):
        masses[i] = places[unsigned(agents[i])]["mass"]
        targets[i] *= masses[i] + pick(weights, agents[i]) + pick(noises, agents[i]) * cells


@inline
def _find_in_own_urns(lanes: Lanes, count: int) -> None:
    pool, agents, found, lengths = lanes.urns.pool, lanes.agents, lanes.found, lanes.lengths
    places, targets, cumulative, longest = pool.places, lanes.targets, pool.cumulative, 1
    for i in range(count):
        place = places[unsigned(agents[i])]
        # Among entries worth 1 each, the place follows from the distance to the end.
        back = signed(np.ceil(place["mass"] - min(targets[i], place["mass"])))
        direct = back <= place["count"] - place["weighted"]
        found[i] = place["start"] + either(direct, place["count"] - back, 0)
        lengths[i] = either(direct, 1, place["weighted"])
        prefetch(pool.entries, found[i])
        longest = max(longest, lengths[i])
    for i in range(count if longest > 1 and len(places) > MANY_URNS else 0):
        for quarter in range(4):
            prefetch(cumulative, found[i] + (lengths[i] * (2 * quarter + 1) >> 3))
    while longest > 1:
        longest -= longest >> 1
        for i in range(count):
            half = lengths[i] >> 1
            beyond = reached(cumulative[unsigned(found[i] + max(half - 1, 0))], targets[i])
            found[i], lengths[i] = either(beyond, found[i] + half, found[i]), lengths[i] - half
    entries = pool.entries
    for i in range(count):
        found[i] = entries[unsigned(min(found[i], len(entries) - 1))]


@inline
def _draw_around(lanes: Lanes, group: GroupState, count: int) -> None:
    """Around what was found, or uniformly for a target past the urn's mass."""
    found, randoms, windows, listed = lanes.found, lanes.randoms, lanes.windows, lanes.listed
    targets, masses, actions, missed = lanes.targets, lanes.masses, group.actions, 0
    for i in range(count):
        near = try_near(found[i], windows[i], randoms[i])
        drawn = either(reached(masses[i], targets[i]), randint(randoms[i], actions), near)
        inside = unsigned(drawn) < unsigned(actions)
        found[i], listed[unsigned(missed)] = either(inside, drawn, found[i]), i
        missed += not inside
    for i in span(listed, 0, missed):
        found[i] = draw_near(found[i], windows[i], actions, hash64(randoms[i], 0))


@inline
def _draw_from_shapes(lanes: Lanes, group: GroupState, count: int) -> None:
    """For the targets that fall on the initial attractions."""
    urns, agents, listed, starts = lanes.urns, lanes.agents, lanes.listed, lanes.lengths
    weights, cumulative = pick(urns.traits.weight, group.slot), urns.shape_cumulative
    targets, masses, actions, past_urn, initial = lanes.targets, lanes.masses, group.actions, 0, 0
    for i in range(count):
        listed[unsigned(past_urn)] = i
        past_urn += reached(masses[i], targets[i])
    for i in span(listed, 0, past_urn):
        on_shape = targets[i] - masses[i] <= pick(weights, agents[i])
        listed[unsigned(initial)], targets[unsigned(initial)] = i, uniform(lanes.randoms[i])
        starts[unsigned(initial)] = agents[i] * actions * (len(cumulative) > actions)
        initial += on_shape
    search_all(span(starts, 0, initial), cumulative, actions, targets)
    for at in range(initial):
        i = listed[at]
        lanes.found[i] = starts[at] - agents[i] * actions * (len(cumulative) > actions)


@Method
def draw(lanes: Lanes, group: GroupState, outcome: PeriodOutcome) -> int:
    urns, chosen, found = lanes.urns, outcome.actions, lanes.found
    for start in range(0, group.playing, LANES):
        count = min(LANES, group.playing - start)
        seats = span(group.seats, start, count)
        _aim(lanes, group, outcome, seats)
        _find_in_own_urns(lanes, count)
        _draw_around(lanes, group, count)
        if len(urns.shape_cumulative):
            _draw_from_shapes(lanes, group, count)
        for i in range(count):
            chosen[unsigned(seats[i])] = found[i]
    return 0
