"""Attractions kept as an urn: the list of actions reinforced so far, and by how much.

An agent's attractions are its initial ones, plus noise, plus its own window around each entry.
At precision 1 it can therefore choose by picking one of these by weight, without ever forming a
row. Agents who get the same lessons share one urn, however their traits differ.
"""

import weakref

import numpy as np

from imitari.agents.choice import to_strategy
from imitari.agents.cohort import Cohort, kinds_present, steadiness_of
from imitari.agents.feedback import Feedback
from imitari.agents.lessons import Lessons
from imitari.agents.native.arrays import (
    FloatRows,
    Floats,
    Ints,
    LongRows,
    accumulate,
    add_scaled,
    fill,
    pick,
    scale,
    scale_into,
    search,
    span,
)
from imitari.agents.native.calls import Call, Control, Method, bind, invoke
from imitari.agents.native.jit import inline, routine
from imitari.agents.native.random import below, bits, uniform
from imitari.agents.native.struct import Struct
from imitari.agents.similarity import add_bends, add_window, draw_near, unbend
from imitari.agents.stores.store import Traits, set_initial, trait

FIRST_CAPACITY = 4
START, COUNT, CAPACITY = range(3)  # columns of `Urns.places`


class Urns(Struct):
    """Each urn is a stretch of one pool. When full it merges repeats, and moves if still crowded."""

    traits: Traits
    places: LongRows
    entries: Ints
    cumulative: Floats  # of the amounts, within each urn
    used: int
    grow: Call  # (entries needed)
    flat: bool  # the initial shape is uniform
    shape_cumulative: FloatRows
    merged_at: Ints  # by action, -1 between uses
    row: Floats  # zero between uses

    # If all agents share an urn and a total, their mean needs only the share of each window.
    pooled: bool
    window_shares: Floats
    mean_shape: Floats

    def __init__(self, traits: Traits, urns: int, actions: int, control: Control) -> None:
        pool, owner = 16 * urns + 256, weakref.proxy(self)
        super().__init__(
            traits=traits,
            places=np.zeros((urns, 3), np.int64),
            entries=np.empty(pool, np.int32),
            cumulative=np.empty(pool),
            grow=control.python_call(lambda needed: owner._grow(needed)),
            merged_at=np.full(actions, -1, np.int32),
            row=np.zeros(actions),
            mean_shape=np.zeros(actions),
        )

    def _grow(self, needed: int) -> int:
        for name in ("entries", "cumulative"):
            old = getattr(self, name)
            new = np.empty(2 * needed, old.dtype)
            new[: self.used] = old[: self.used]
            setattr(self, name, new)
        return 0

    def serve(self, cohort: Cohort, lessons: Lessons) -> None:
        direct = self.traits.linear
        cohort.update(
            begin=bind(begin, self),
            choose=bind(draw if direct else choose_from_row, self),
            inspect=bind(inspect, self),
            average=bind(average if direct else average_of_rows, self),
        )
        lessons.absorb = bind(absorb, self)


@Method
def begin(urns: Urns, cohort: Cohort) -> int:
    for urn in range(len(urns.places)):
        fill(urns.places[urn], 0)
    urns.used = 0
    shapes, windows = pick(urns.traits.shapes, cohort.slot), pick(urns.traits.window, cohort.slot)
    for i in range(len(urns.shape_cumulative)):
        accumulate(urns.shape_cumulative[i], shapes[i])
    if urns.pooled:
        fill(urns.mean_shape, 0.0)
        for i in range(len(shapes)):
            add_scaled(urns.mean_shape, shapes[i], 1 / len(shapes))
        shares = urns.window_shares
        fill(shares, 0.0)
        for window in windows:
            shares[np.uint64(window)] += 1.0
        scale(shares, 1 / len(windows), 0.0)
    return 0


@inline
def _contents(urns: Urns, agent: int) -> tuple[Ints, Floats, float]:
    """An agent's entries, their cumulative amounts, and the total."""
    place = pick(urns.places, agent)
    start, count = place[START], place[COUNT]
    cumulative = span(urns.cumulative, start, count)
    mass = cumulative[np.uint64(count - 1)] if count else 0.0
    return span(urns.entries, start, count), cumulative, mass


@Method
def draw(urns: Urns, cohort: Cohort, feedback: Feedback) -> int:
    traits, slot, actions, first = urns.traits, cohort.slot, cohort.actions, cohort.first
    windows, weights = pick(traits.window, slot), pick(traits.weight, slot)
    noises, noise_cells = pick(traits.noise, slot), float(cohort.period) * actions
    players, chosen, key = feedback.players, feedback.actions, feedback.choice_key
    for seat in span(cohort.seats, 0, cohort.playing):
        agent = players[np.uint64(seat)] - first
        entries, cumulative, mass = _contents(urns, agent)
        weight, random = pick(weights, agent), bits(key, seat)
        target = uniform(random) * (mass + weight + pick(noises, agent) * noise_cells)
        random = bits(random, 0)
        if target < mass:
            near = entries[np.uint64(search(cumulative, target))]
            action = draw_near(near, pick(windows, agent), actions, random)
        elif urns.flat or target > mass + weight:
            action = below(random, actions)
        else:
            shape = pick(urns.shape_cumulative, agent)
            action = search(shape, uniform(random) * shape[actions - 1])
        chosen[np.uint64(seat)] = action
    return 0


@routine
def _make_room(urns: Urns, urn: int) -> bool:
    place, merged_at = urns.places[urn], urns.merged_at
    entries, amounts, _ = _contents(urns, urn)
    count, before = 0, 0.0
    for i in range(len(entries)):
        action, amount = entries[i], amounts[i] - before
        before = amounts[i]
        if merged_at[action] < 0:
            merged_at[action], entries[count], amounts[count] = count, action, 0.0
            count += 1
        amounts[merged_at[action]] += amount
    for i in range(count):
        merged_at[entries[i]] = -1
    accumulate(span(amounts, 0, count), amounts)
    place[COUNT] = count
    if 3 * count < 2 * place[CAPACITY]:
        return True
    capacity = max(FIRST_CAPACITY, 2 * place[CAPACITY])
    if urns.used + capacity > len(urns.entries) and invoke(urns.grow, urns.used + capacity) < 0:
        return False
    for i in range(count):
        urns.entries[urns.used + i] = urns.entries[place[START] + i]
        urns.cumulative[urns.used + i] = urns.cumulative[place[START] + i]
    place[START], place[CAPACITY] = urns.used, capacity
    urns.used += capacity
    return True


@Method
def absorb(urns: Urns, cohort: Cohort, lessons: Lessons) -> int:
    agents, actions, amounts, places = lessons.agents, lessons.actions, lessons.amounts, urns.places
    for i in range(lessons.count):
        place = places[np.uint64(agents[i])]
        if place[COUNT] == place[CAPACITY] and not _make_room(urns, agents[i]):
            break
        end = np.uint64(place[START] + place[COUNT])
        before = urns.cumulative[end - np.uint64(1)] if place[COUNT] else 0.0
        urns.entries[end], urns.cumulative[end] = actions[i], before + amounts[i]
        place[COUNT] += 1
    return 0


@routine
def _read(urns: Urns, cohort: Cohort, agent: int) -> None:
    traits, attractions = urns.traits, cohort.attractions
    set_initial(attractions, traits, cohort, agent)
    noise = trait(traits.noise, cohort, agent)
    if noise > 0:
        scale(attractions, 1.0, noise * cohort.period)
    entries, cumulative, _ = _contents(urns, agent)
    window, before = trait(traits.window, cohort, agent), 0.0
    for i in range(len(entries)):
        add_window(attractions, entries[i], window, cumulative[i] - before)
        before = cumulative[i]
    to_strategy(cohort.strategy, attractions, trait(traits.precision, cohort, agent), traits.logit)


@Method
def inspect(urns: Urns, cohort: Cohort, agent: int) -> int:
    _read(urns, cohort, agent)
    return 0


@Method
def choose_from_row(urns: Urns, cohort: Cohort, feedback: Feedback) -> int:
    """Any precision: the player's row is formed when it is needed, and not kept."""
    for seat in span(cohort.seats, 0, cohort.playing):
        _read(urns, cohort, feedback.players[seat] - cohort.first)
        accumulate(cohort.strategy, cohort.strategy)
        target = uniform(bits(feedback.choice_key, seat)) * cohort.strategy[-1]
        feedback.actions[seat] = search(cohort.strategy, target)
    return 0


@Method
def average_of_rows(urns: Urns, cohort: Cohort) -> int:
    fill(cohort.mean, 0.0)
    for kind in kinds_present(cohort):
        agent, share = cohort.examples[kind], cohort.counts[kind] / cohort.size
        _read(urns, cohort, agent)
        add_scaled(cohort.mean, cohort.strategy, steadiness_of(cohort, agent) * share)
    return 0


@inline
def _bend(urns: Urns, agent: int, window: int, factor: float) -> int:
    """Adds an agent's windows to `urns.row`. Returns the end of the entries that they reach."""
    entries, cumulative, _ = _contents(urns, agent)
    before, highest = 0.0, -window
    for i in range(len(entries)):
        add_bends(urns.row, entries[i], window, (cumulative[i] - before) * factor)
        before, highest = cumulative[i], max(highest, entries[i])
    return highest + window


@Method
def average(urns: Urns, cohort: Cohort) -> int:
    traits, mean, actions = urns.traits, cohort.mean, cohort.actions
    shapes, high = pick(traits.shapes, cohort.slot), 0
    flat = shared = 0.0
    fill(mean, 0.0)
    for agent in range(1 if urns.pooled else cohort.size):
        weight, drift = trait(traits.weight, cohort, agent), trait(traits.noise, cohort, agent)
        drift *= cohort.period
        share = steadiness_of(cohort, agent) / (1 if urns.pooled else cohort.size)
        factor = share / (weight + drift * actions + _contents(urns, agent)[2])
        flat += drift * factor
        if urns.pooled:
            scale_into(mean, urns.mean_shape, weight * factor)
            for window in range(len(urns.window_shares)):
                if urns.window_shares[window] > 0:
                    high = max(high, _bend(urns, 0, window, factor * urns.window_shares[window]))
            continue
        if len(shapes) > 1:
            add_scaled(mean, shapes[agent], weight * factor)
        else:
            shared += weight * factor
        high = max(high, _bend(urns, agent, trait(traits.window, cohort, agent), factor))
    add_scaled(mean, shapes[0], shared)
    scale(mean, 1.0, flat)
    unbend(mean, urns.row, min(high, actions))
    return 0
