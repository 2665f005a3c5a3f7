"""Choosing at precision 1 without a row: pick what to follow by weight, then draw around it.

Players go through each step in lanes. One at a time, each would wait for its own cache misses.
"""

import numpy as np

from imitari.agents.cohort import Cohort
from imitari.agents.feedback import Feedback
from imitari.agents.native.arrays import (
    LANES,
    Floats,
    Ints,
    Longs,
    either,
    pick,
    prefetch,
    search,
    search_all,
    signed,
    span,
    unsigned,
)
from imitari.agents.native.calls import Method
from imitari.agents.native.jit import inline
from imitari.agents.native.random import below, bits, uniform
from imitari.agents.native.struct import Struct
from imitari.agents.stores.pool import contents
from imitari.agents.stores.urns import Urns
from imitari.agents.window import draw_near


class Lanes(Struct):
    urns: Urns
    agents: Longs
    randoms: Longs
    found: Longs  # an entry of the pool, and then its action
    lengths: Longs
    windows: Longs
    targets: Floats  # below the urn's mass, an entry; then the initial shape; then noise
    masses: Floats

    def __init__(self, urns: Urns) -> None:
        longs = ("agents", "randoms", "found", "lengths", "windows")
        super().__init__(urns=urns, **{name: np.zeros(LANES, np.int64) for name in longs})
        self.targets, self.masses = np.zeros((2, LANES))


@inline
def _aim(lanes: Lanes, cohort: Cohort, feedback: Feedback, seats: Ints) -> None:
    traits, places, slot = lanes.urns.traits, lanes.urns.pool.places, cohort.slot
    agents, randoms, targets, masses = lanes.agents, lanes.randoms, lanes.targets, lanes.masses
    key, players, first, own = feedback.choice_key, feedback.players, cohort.first, lanes.windows
    for i in range(len(seats)):
        random = bits(key, seats[i])
        targets[i], randoms[i] = uniform(random), bits(random, 0)
    windows = pick(traits.window, slot)
    for i in range(len(seats)):
        agents[i] = players[unsigned(seats[i])] - first
        prefetch(places, min(agents[i], len(places) - 1))
        own[i] = pick(windows, agents[i])
    weights, noises = pick(traits.weight, slot), pick(traits.noise, slot)
    cells = float(cohort.period) * cohort.actions
    if len(places) == len(weights) == len(noises) == 1:
        mass = places[0]["mass"]
        total = mass + weights[0] + noises[0] * cells
        for i in range(len(seats)):
            masses[i], targets[i] = mass, targets[i] * total
    else:
        for i in range(len(seats)):
            masses[i] = pick(places, agents[i])["mass"]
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
    while longest > 1:
        longest -= longest >> 1
        for i in range(count):
            half = lengths[i] >> 1
            beyond = cumulative[unsigned(found[i] + max(half - 1, 0))] <= targets[i]
            found[i], lengths[i] = either(beyond, found[i] + half, found[i]), lengths[i] - half
    entries = pool.entries
    for i in range(count):
        found[i] = entries[unsigned(min(found[i], len(entries) - 1))]


@Method
def draw(lanes: Lanes, cohort: Cohort, feedback: Feedback) -> int:
    urns, actions, chosen = lanes.urns, cohort.actions, feedback.actions
    found, targets, masses, randoms = lanes.found, lanes.targets, lanes.masses, lanes.randoms
    for start in range(0, cohort.playing, LANES):
        seats = span(cohort.seats, start, min(LANES, cohort.playing - start))
        _aim(lanes, cohort, feedback, seats)
        if len(urns.pool.places) > 1:
            _find_in_own_urns(lanes, len(seats))
        else:
            entries, cumulative = contents(urns.pool, 0)
            search_all(span(found, 0, len(seats)), cumulative, targets)
            for i in range(len(seats)):
                found[i] = entries[unsigned(found[i])]
        for i in range(len(seats)):
            if targets[i] < masses[i]:
                action = draw_near(found[i], lanes.windows[i], actions, randoms[i])
            elif len(urns.shape_cumulative) and targets[i] - masses[i] <= pick(
                pick(urns.traits.weight, cohort.slot), lanes.agents[i]
            ):
                shape = pick(urns.shape_cumulative, lanes.agents[i])
                action = search(shape, uniform(randoms[i]) * shape[actions - 1])
            else:
                action = below(randoms[i], actions)
            chosen[unsigned(seats[i])] = action
    return 0
