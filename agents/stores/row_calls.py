"""What the engine asks of a store of rows."""

from imitari.agents.census import add_published, publish_by_inspection, withdraw
from imitari.agents.choice import to_strategy
from imitari.agents.cohort import Cohort, kinds_present
from imitari.agents.feedback import Feedback
from imitari.agents.lessons import Lessons
from imitari.agents.native.arrays import (
    AHEAD,
    BLOCK,
    LANES,
    FloatRows,
    Floats,
    either,
    pick,
    prefetch,
    scale,
    scale_into,
    span,
    unsigned,
)
from imitari.agents.native.calls import Method, bind
from imitari.agents.native.jit import inline
from imitari.agents.native.random import bits, uniform
from imitari.agents.native.vectors import count_up_to, last_of, load, running_sums, store
from imitari.agents.stores.rows import Rows, age_to, drift_of, refresh, set_level
from imitari.agents.stores.store import set_initial, trait
from imitari.agents.window import add_window

COUNTED_SUMS = 4 * BLOCK  # so many are compared with a target at once, rather than halved


def serve(rows: Rows, cohort: Cohort, lessons: Lessons) -> None:
    for method in (begin, choose, inspect, average, publish):
        setattr(cohort, method.function.__name__, bind(method, rows))
    cohort.published, lessons.absorb = rows.weights, bind(absorb, rows)
    if rows.drifts:  # ageing a row to look at it would change its rounding
        publish_by_inspection(cohort)


@inline
def _copy_row(table: FloatRows, row: int, original: int) -> None:
    to, of = table[row], table[original]
    for start in range(0, len(to), BLOCK):
        store(to, start, load(of, start))


@Method
def begin(rows: Rows, cohort: Cohort) -> int:
    traits, actions, first = rows.traits, cohort.actions, cohort.present[0]
    for row in kinds_present(cohort):
        head, agent = rows.heads[row], cohort.examples[row]
        if row == first or not cohort.starts_alike:
            set_initial(span(rows.attractions[row], 0, actions), traits, cohort, agent)
            head["low"], head["high"] = 0, actions
            head["total"] = trait(traits.weight, cohort, agent)
            head["precision"] = trait(traits.precision, cohort, agent)
            set_level(rows, actions, row)
        else:
            rows.heads[row] = rows.heads[first]
            for table in (rows.attractions, rows.weights, rows.block_sums, rows.cumulative):
                _copy_row(table, row, first)
        head["agent"], head["window"] = agent, trait(traits.window, cohort, agent)
        if rows.drifts:
            rows.ages[row] = 0
        if row == first and cohort.present_count > 1:
            refresh(rows, cohort, span(cohort.present, 0, 1))
    return 0


@inline
def _find(weights: Floats, cumulative: Floats, target: float) -> int:
    low, length = 0, len(cumulative)
    while length > COUNTED_SUMS:
        half = (length >> 1) & -BLOCK
        low = either(cumulative[unsigned(low + half - 1)] <= target, low + half, low)
        length -= half
    block = low
    for start in range(low, low + length, BLOCK):
        block += count_up_to(load(cumulative, start), target)
    block = min(block, (len(weights) >> 3) - 1)
    before = cumulative[unsigned(max(block - 1, 0))] * (block > 0)
    return block * BLOCK + count_up_to(running_sums(load(weights, block * BLOCK)), target - before)


@Method
def choose(rows: Rows, cohort: Cohort, feedback: Feedback) -> int:
    kinds, key, actions = pick(cohort.kind, cohort.slot), feedback.choice_key, cohort.actions
    players, chosen, first = feedback.players, feedback.actions, cohort.first
    weights, cumulative, wanted = rows.weights, rows.cumulative, rows.wanted
    one_block, noisy = weights.shape[1] == BLOCK, rows.noise_apart
    for start in range(0, cohort.playing, LANES):
        seats = span(cohort.seats, start, min(LANES, cohort.playing - start))
        for i in range(len(seats) if len(kinds) > 1 else 0):
            wanted[i] = kinds[unsigned(players[unsigned(seats[i])] - first)]
        if rows.drifts or not (one_block and rows.traits.linear):
            refresh(rows, cohort, span(wanted, 0, len(seats) if len(kinds) > 1 else 1))
        for i in range(len(seats)):
            row = unsigned(wanted[i])
            share, sums = uniform(bits(key, seats[i])), cumulative[row]
            noise = drift_of(rows, cohort, row, cohort.period)[1] if noisy else 0.0
            if one_block:
                running = running_sums(load(weights[row], 0))
                total = last_of(running)
                target = share * (total + noise * actions)
                action = count_up_to(running, target)
            else:
                total = sums[unsigned(len(sums) - 1)]
                target = share * (total + noise * actions)
                action = _find(weights[row], sums, target)
            if noise > 0:
                action = either(target < total, action, int((target - total) / noise))
            chosen[unsigned(seats[i])] = min(action, actions - 1)
    return 0


@inline
def _publish(rows: Rows, cohort: Cohort, row: int) -> None:
    noise = drift_of(rows, cohort, row, cohort.period)[1] if rows.noise_apart else 0.0
    cohort.factor = factor = 1 / (rows.heads[unsigned(row)]["total"] + noise * cohort.actions)
    cohort.offset = noise * factor


@Method
def publish(rows: Rows, cohort: Cohort, row: int) -> int:
    if rows.heads[unsigned(row)]["high"] and not rows.traits.linear:
        rows.wanted[0] = row
        refresh(rows, cohort, span(rows.wanted, 0, 1))
    _publish(rows, cohort, row)
    return row


@Method
def average(rows: Rows, cohort: Cohort) -> int:
    for start in range(0, cohort.present_count, LANES):
        wanted = span(cohort.present, start, min(LANES, cohort.present_count - start))
        if not rows.traits.linear:
            refresh(rows, cohort, wanted)
        for row in wanted:
            _publish(rows, cohort, row)
            add_published(cohort, row, row, cohort.counts[unsigned(row)])
    return 0


@Method
def absorb(rows: Rows, cohort: Cohort, lessons: Lessons) -> int:
    agents, actions, amounts, count = (
        lessons.agents,
        lessons.actions,
        lessons.amounts,
        lessons.count,
    )
    if cohort.mends:
        withdraw(cohort, span(agents, 0, count))
    attractions, heads, profiles = rows.attractions, rows.heads, rows.traits.profiles
    length, drifts, linear, common = cohort.actions, rows.drifts, rows.traits.linear, lessons.common
    for i in range(count):
        if i + AHEAD < count:
            prefetch(attractions, agents[i + AHEAD] * attractions.shape[1] + actions[i + AHEAD])
        for row in kinds_present(cohort) if common else span(agents, i, 1):
            if drifts:
                age_to(rows, cohort, row, cohort.period + 1, False)
            head, attraction = heads[unsigned(row)], span(attractions[unsigned(row)], 0, length)
            low, high = add_window(attraction, profiles, actions[i], head["window"], amounts[i])
            head["low"], head["high"] = min(head["low"], low), max(head["high"], high)
            if linear:
                head["total"] += amounts[i]
    return 0


@Method
def inspect(rows: Rows, cohort: Cohort, agent: int) -> int:
    row = trait(cohort.kind, cohort, agent)
    stored, logit = span(rows.attractions[row], 0, cohort.actions), rows.traits.logit
    kept, added = drift_of(rows, cohort, row, cohort.period)
    scale_into(cohort.attractions, stored, kept)
    if added > 0:
        scale(cohort.attractions, 1.0, added)
    source = cohort.attractions if added > 0 or logit else stored
    to_strategy(cohort.strategy, source, rows.heads[row]["precision"], logit)
    return 0
