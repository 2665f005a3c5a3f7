"""Attractions kept as an urn of past reinforcements.

An agent's attractions are its initial ones, plus noise, plus its own window around each entry of
its urn. Agents who get the same reinforcements share one urn, however their traits differ. A row is formed
only to be looked at, or to choose at a precision other than 1. Some are kept, so that the next look
need add only the entries that are new.
"""

from imitari.abm.engine.fast.bartlett import add_bends, add_window, unbend
from imitari.abm.engine.fast.urns.pool import (
    Pool,
    add_entry,
    amount_at,
    contents,
    empty_urns,
    mass_before,
)
from imitari.agents.choice import to_strategy
from imitari.agents.observation.outcome import PeriodOutcome
from imitari.agents.state.group import GroupState, kinds_present
from imitari.agents.state.mean_strategy import start_sums
from imitari.agents.state.reinforcements import Reinforcements
from imitari.agents.state.stored_traits import StoredTraits, set_initial, trait
from imitari.native import FloatRows, Floats, Ints, Method, Struct, inline, routine
from imitari.native.arrays import (
    AHEAD,
    accumulate,
    add_scaled,
    fill,
    pick,
    prefetch,
    scale,
    scale_into,
    search,
    signed,
    span,
    unsigned,
)
from imitari.native.random import hash64, uniform


class Urns(Struct):
    traits: StoredTraits
    pool: Pool
    shape_cumulative: Floats  # one after another, for direct draws; empty if the shape is uniform
    tickets: Ints  # the actions of a shared urn's first reinforcements, in order, if each is 1
    bends: Floats  # zero between uses
    by_window: FloatRows  # zero between uses; no rows where it would not pay

    # A kind's row, without noise, has one place that it may be kept in.
    kept: FloatRows
    kept_kinds: Ints  # -1 for none
    kept_counts: Ints  # how many entries it holds
    kept_masses: Floats  # and their sum, which changes if the urn merges them

    pooled: bool  # the mean is `average_pooled`, which needs these
    window_shares: Floats
    mean_shape: Floats


@Method
def begin(urns: Urns, group: GroupState) -> int:
    empty_urns(urns.pool)
    fill(urns.kept_kinds, -1)
    shapes, shares = pick(urns.traits.shapes, group.slot), urns.window_shares
    for i in range(len(urns.shape_cumulative) // group.actions):
        accumulate(span(urns.shape_cumulative, i * group.actions, group.actions), shapes[i])
    if urns.pooled:
        fill(urns.mean_shape, 0.0)
        for i in range(len(shapes)):
            add_scaled(urns.mean_shape, shapes[i], 1 / len(shapes))
        fill(shares, 0.0)
        for kind in kinds_present(group):
            shares[trait(urns.traits.window, group, group.examples[kind])] += group.counts[kind]
        scale(shares, 1 / group.size, 0.0)
    return 0


@Method
def apply(urns: Urns, group: GroupState, pending: Reinforcements) -> int:
    pool, agents = urns.pool, pending.agents
    actions, amounts = pending.actions, pending.amounts
    issued = signed(pool.places[0]["mass"])
    for i in range(min(pending.count, len(urns.tickets) - issued)):
        urns.tickets[unsigned(issued + i)] = actions[i]
    for i in range(pending.count):
        prefetch(pool.places, agents[unsigned(min(i + 2 * AHEAD, pending.count - 1))])
        soon = pool.places[unsigned(agents[unsigned(min(i + AHEAD, pending.count - 1))])]
        prefetch(pool.entries, soon["start"] + soon["count"])
        add_entry(pool, agents[i], actions[i], amounts[i])
    return 0


@routine
def _form_row(urns: Urns, group: GroupState, kind: int) -> int:
    """Returns its place in `kept`."""
    traits, agent = urns.traits, group.examples[unsigned(kind)]
    place = unsigned(kind * len(urns.kept)) // unsigned(len(group.counts))
    row, done = span(urns.kept[place], 0, group.actions), signed(urns.kept_counts[place])
    entries, cumulative = contents(urns.pool, agent)
    usable = urns.kept_kinds[place] == kind and done <= len(entries)
    if not usable or mass_before(cumulative, done) != urns.kept_masses[place]:
        set_initial(row, traits, group, agent)
        done = 0
    window = trait(traits.window, group, agent)
    for i in range(done, len(entries)):
        add_window(row, traits.profiles, entries[i], window, amount_at(cumulative, i))
    urns.kept_kinds[place], urns.kept_counts[place] = kind, len(entries)
    urns.kept_masses[place] = mass_before(cumulative, len(entries))
    return signed(place)


@routine
def _read(urns: Urns, group: GroupState, agent: int) -> None:
    traits, attractions = urns.traits, group.attractions
    row = urns.kept[_form_row(urns, group, trait(group.kind, group, agent))]
    noise = trait(traits.noise, group, agent) * group.period
    for k in range(len(attractions)):
        attractions[k] = row[k] + noise
    to_strategy(group.strategy, attractions, trait(traits.precision, group, agent), traits.logit)


@inline
def _mass_and_noise(urns: Urns, group: GroupState, agent: int) -> tuple[float, float]:
    """The sum of an agent's attractions, and what noise has added to each."""
    noise = trait(urns.traits.noise, group, agent) * group.period
    learned = pick(urns.pool.places, agent)["mass"]
    return trait(urns.traits.weight, group, agent) + noise * group.actions + learned, noise


@Method
def weigh(urns: Urns, group: GroupState, kind: int) -> int:
    """At precision 1."""
    mass, noise = _mass_and_noise(urns, group, group.examples[unsigned(kind)])
    group.factor = factor = 1 / mass
    group.offset = noise * factor
    return _form_row(urns, group, kind)


@Method
def inspect(urns: Urns, group: GroupState, agent: int) -> int:
    _read(urns, group, agent)
    return 0


@Method
def choose_from_row(urns: Urns, group: GroupState, outcome: PeriodOutcome) -> int:
    for seat in span(group.seats, 0, group.playing):
        _read(urns, group, outcome.players[seat] - group.first)
        accumulate(group.strategy, group.strategy)
        target = uniform(hash64(outcome.choice_key, seat)) * group.strategy[-1]
        outcome.actions[seat] = search(group.strategy, target)
    return 0


@routine
def _bend(urns: Urns, agent: int, window: int, factor: float) -> int:
    """Adds an agent's urn to the running mean. Returns the end of the bends that it made."""
    (entries, cumulative), end = contents(urns.pool, agent), 0
    for i in range(len(entries)):
        add_bends(urns.bends, entries[i], window, amount_at(cumulative, i) * factor)
        end = max(end, entries[i] + window)
    return end


@inline
def _sort_by_window(amounts: Floats, entries: Ints, cumulative: Floats, factor: float) -> None:
    before = 0.0
    for i in range(len(cumulative)):
        amounts[unsigned(entries[i])] += (cumulative[i] - before) * factor
        before = cumulative[i]
    for action in span(entries, len(cumulative), len(entries) - len(cumulative)):
        amounts[unsigned(action)] += factor


@inline
def _spread(urns: Urns, mean: Floats, end: int) -> None:
    for window in range(len(urns.by_window)):
        amounts = urns.by_window[window]
        for action in range(len(amounts)):
            if amounts[action]:
                add_bends(urns.bends, action, window, amounts[action])
                amounts[action], end = 0.0, max(end, action + window)
    unbend(mean, urns.bends, min(end, len(mean)))


@Method
def average(urns: Urns, group: GroupState) -> int:
    """At precision 1 the mean is linear in the urns, so no row need be formed."""
    if start_sums(group):
        return 0
    traits, mean, slot = urns.traits, span(group.sums, 0, group.actions), group.slot
    shapes, windows, end = pick(traits.shapes, slot), pick(traits.window, slot), 0
    weights, noises = pick(traits.weight, slot), pick(traits.noise, slot)
    trembles, pool, by_window = pick(group.tremble, slot), urns.pool, urns.by_window
    period, share, flat, shared = float(group.period), group.share, 0.0, 0.0
    for agent in range(group.size):
        soon = pick(pool.places, agent + 4)
        prefetch(pool.entries, soon["start"])
        prefetch(pool.cumulative, soon["start"] * (soon["weighted"] > 0))
        weight, noise = pick(weights, agent), pick(noises, agent) * period
        mass = weight + noise * len(mean) + pick(pool.places, agent)["mass"]
        factor = (1 - pick(trembles, agent)) * share / mass
        flat, shared = flat + noise * factor, shared + weight * factor
        if len(shapes) > 1:
            add_scaled(mean, shapes[agent], weight * factor)
        if len(by_window):
            entries, cumulative = contents(pool, agent)
            _sort_by_window(by_window[unsigned(pick(windows, agent))], entries, cumulative, factor)
        else:
            end = max(end, _bend(urns, agent, pick(windows, agent), factor))
    if len(shapes) == 1:
        add_scaled(mean, shapes[0], shared)
    group.flat = flat
    _spread(urns, mean, end)
    return 0


@Method
def average_pooled(urns: Urns, group: GroupState) -> int:
    """If all agents share an urn and a total, their mean needs only the share of each window."""
    if start_sums(group):
        return 0
    mean, end = span(group.sums, 0, group.actions), 0
    mass, noise = _mass_and_noise(urns, group, 0)
    factor = group.steadiness / mass
    scale_into(mean, urns.mean_shape, trait(urns.traits.weight, group, 0) * factor)
    for window in range(len(urns.window_shares)):
        if urns.window_shares[window] > 0:
            end = max(end, _bend(urns, 0, window, factor * urns.window_shares[window]))
    group.flat = noise * factor
    unbend(mean, urns.bends, min(end, len(mean)))
    return 0
