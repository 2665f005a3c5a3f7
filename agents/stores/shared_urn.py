"""Choosing at precision 1 from an urn that the whole group shares.

It stays in the cache, so players go one at a time.
"""

from imitari.agents.cohort import Cohort
from imitari.agents.feedback import Feedback
from imitari.agents.native.arrays import AHEAD, pick, prefetch, search, signed, span, unsigned
from imitari.agents.native.calls import Method
from imitari.agents.native.jit import inline
from imitari.agents.native.random import below, bits, uniform
from imitari.agents.stores.pool import contents
from imitari.agents.stores.urns import Urns
from imitari.agents.window import draw_near

MANY_WINDOWS = 10**5  # so many do not stay in a core's cache


@inline
def _draw(urns: Urns, cohort: Cohort, feedback: Feedback, usual: bool) -> None:
    """`usual` is a constant, which spares the loop its tests: see `draw`."""
    traits, slot, actions, first = urns.traits, cohort.slot, cohort.actions, cohort.first
    windows, weights = pick(traits.window, slot), pick(traits.weight, slot)
    noises, cells = pick(traits.noise, slot), float(cohort.period) * actions
    (entries, cumulative), mass = contents(urns.pool, 0), urns.pool.places[0]["mass"]
    tickets, shapes, key = urns.tickets, urns.shape_cumulative, feedback.choice_key
    players, chosen, weight, noise = feedback.players, feedback.actions, weights[0], noises[0]
    for seat in span(cohort.seats, 0, cohort.playing):
        agent, random = players[unsigned(seat)] - first, bits(key, seat)
        if len(windows) > MANY_WINDOWS:
            prefetch(windows, players[unsigned(min(seat + 2 * AHEAD, len(players) - 1))] - first)
        if not usual:
            weight, noise = pick(weights, agent), pick(noises, agent)
        target, random = uniform(random) * (mass + weight + noise * cells), bits(random, 0)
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
            action = below(random, actions)
        chosen[unsigned(seat)] = action


@Method
def draw(urns: Urns, cohort: Cohort, feedback: Feedback) -> int:
    one_total = urns.traits.weight.shape[1] == urns.traits.noise.shape[1] == 1
    if one_total and urns.pool.places[0]["mass"] <= len(urns.tickets):
        _draw(urns, cohort, feedback, True)
    else:
        _draw(urns, cohort, feedback, False)
    return 0
