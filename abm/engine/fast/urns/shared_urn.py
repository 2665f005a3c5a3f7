"""Choosing at precision 1 from an urn that the whole group shares.

It stays in the cache, so players go one at a time.
"""

from imitari.abm.engine.fast.bartlett import draw_near
from imitari.abm.engine.fast.urns.pool import contents
from imitari.abm.engine.fast.urns.urns import Urns
from imitari.agents.observation.outcome import PeriodOutcome
from imitari.agents.state.group import GroupState
from imitari.native import Method, inline
from imitari.native.arrays import AHEAD, pick, prefetch, search, signed, span, unsigned
from imitari.native.random import hash64, randint, uniform

MANY_WINDOWS = 10**5  # so many do not stay in a core's cache


@inline
def _draw(urns: Urns, group: GroupState, outcome: PeriodOutcome, usual: bool) -> None:
    """`usual` is a constant, which spares the loop its tests: see `draw`."""
    traits, slot, actions, first = urns.traits, group.slot, group.actions, group.first
    windows, weights = pick(traits.window, slot), pick(traits.weight, slot)
    noises, cells = pick(traits.noise, slot), float(group.period) * actions
    (entries, cumulative), mass = contents(urns.pool, 0), urns.pool.places[0]["mass"]
    tickets, shapes, key = urns.tickets, urns.shape_cumulative, outcome.choice_key
    players, chosen, weight, noise = outcome.players, outcome.actions, weights[0], noises[0]
    for seat in span(group.seats, 0, group.playing):
        agent, random = players[unsigned(seat)] - first, hash64(key, seat)
        if len(windows) > MANY_WINDOWS:
            prefetch(windows, players[unsigned(min(seat + 2 * AHEAD, len(players) - 1))] - first)
        if not usual:
            weight, noise = pick(weights, agent), pick(noises, agent)
        target, random = uniform(random) * (mass + weight + noise * cells), hash64(random, 0)
        if target < mass:
            if usual or mass <= len(tickets):
                followed = tickets[unsigned(signed(target))]
            else:
                followed = entries[unsigned(search(cumulative, target))]
            action = draw_near(followed, pick(windows, agent), actions, random)
        elif len(shapes) and target - mass <= weight:
            shape = span(shapes, agent * actions * (len(shapes) > actions), actions)
            action = search(shape, uniform(random))
        else:
            action = randint(random, actions)
        chosen[unsigned(seat)] = action


@Method
def draw(urns: Urns, group: GroupState, outcome: PeriodOutcome) -> int:
    one_total = urns.traits.weight.shape[1] == urns.traits.noise.shape[1] == 1
    if one_total and urns.pool.places[0]["mass"] <= len(urns.tickets):
        _draw(urns, group, outcome, True)
    else:
        _draw(urns, group, outcome, False)
    return 0
