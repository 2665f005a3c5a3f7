"""A row of attractions for each kind of agent, with choice weights that are kept up to date.

Weights are summed in blocks. A lesson marks the blocks that it touches, and only those are
recomputed, when someone of that kind next plays. Noise and forgetting wait until then too.
"""

import numpy as np

from imitari.agents.choice import level_of, to_strategy, weigh
from imitari.agents.cohort import Cohort, kinds_present, steadiness_of
from imitari.agents.feedback import Feedback
from imitari.agents.lessons import Lessons
from imitari.agents.native.arrays import (
    AHEAD,
    BLOCK,
    LANES,
    FloatRows,
    Floats,
    LongRows,
    Longs,
    accumulate,
    add_scaled,
    fill,
    padded_rows,
    pick,
    prefetch,
    scale,
    scale_into,
    search,
    search_all,
    signed,
    span,
    total,
    unsigned,
)
from imitari.agents.native.calls import Method, bind
from imitari.agents.native.jit import inline, routine
from imitari.agents.native.random import bits, uniform
from imitari.agents.native.struct import Struct
from imitari.agents.stores.store import Traits, set_initial, trait
from imitari.agents.window import add_window

FEW_BLOCKS = 4
FEW_PLAYERS = 8
LARGEST_TOTAL = 1e250
# Columns of `Rows.marks`: the stale entries, and the periods of noise and forgetting applied so far.
LOW, HIGH, AGE = range(3)


class Rows(Struct):
    traits: Traits
    block: int  # `BLOCK`, hidden from the compiler, which would unroll its loops and not vectorise them
    drifts: bool  # attractions change without lessons
    attractions: FloatRows  # padded to whole blocks
    weights: FloatRows
    block_sums: FloatRows
    cumulative: FloatRows
    marks: LongRows
    levels: Floats
    targets: Floats
    found: Longs
    stale_rows: Longs
    stale_blocks: LongRows  # each a row and a block

    # A single row that is only published, at precision 1, needs no sums and no noise written in.
    keeps_noise_apart: bool
    mass: float

    def __init__(self, traits: Traits, kinds: int, actions: int, drifts: bool) -> None:
        blocks = -(-actions // BLOCK)
        attractions = padded_rows(kinds, actions)
        super().__init__(
            traits=traits,
            block=BLOCK,
            drifts=drifts,
            attractions=attractions,
            weights=attractions if traits.linear else padded_rows(kinds, actions),
            block_sums=np.zeros((kinds, blocks)),
            cumulative=np.zeros((kinds, blocks)),
            marks=np.zeros((kinds, 3), np.int64),
            levels=np.zeros(kinds),
            targets=np.zeros(LANES),
            found=np.zeros(LANES, np.int64),
            stale_rows=np.zeros(LANES, np.int64),
            stale_blocks=np.zeros((LANES * FEW_BLOCKS, 2), np.int64),
        )

    def serve(self, cohort: Cohort, lessons: Lessons) -> None:
        for method in (begin, choose, inspect, average, publish):
            setattr(cohort, method.function.__name__, bind(method, self))
        cohort.common = self.weights[0, : cohort.actions]
        lessons.absorb = bind(absorb, self)


@Method
def begin(rows: Rows, cohort: Cohort) -> int:
    for row in kinds_present(cohort):
        rows.marks[row, LOW], rows.marks[row, HIGH], rows.marks[row, AGE] = 0, cohort.actions, 0
        attractions = span(rows.attractions[row], 0, cohort.actions)
        set_initial(attractions, rows.traits, cohort, cohort.examples[row])
    rows.mass = trait(rows.traits.weight, cohort, 0)
    return 0


@inline
def _drift(rows: Rows, cohort: Cohort, row: int, age: int) -> tuple[float, float]:
    """What the periods since the row's age multiply its attractions by, and add to them."""
    periods, agent = age - rows.marks[row, AGE], cohort.examples[row]
    noise = trait(rows.traits.noise, cohort, agent)
    forgetting = trait(rows.traits.forgetting, cohort, agent)
    if forgetting == 0:
        return 1.0, noise * periods
    if periods == 1:
        return 1 - forgetting, noise
    exponent = periods * np.log1p(-forgetting)
    return np.exp(exponent), -noise * np.expm1(exponent) / forgetting


@inline
def _age_to(rows: Rows, cohort: Cohort, row: int, age: int, for_choice: bool) -> None:
    if rows.drifts and rows.marks[row, AGE] < age:
        kept, added = _drift(rows, cohort, row, age)
        # Forgetting alone leaves a power rule's strategy as it is, and would end in underflow.
        if added > 0 or not for_choice or (rows.traits.logit and kept < 1):
            scale(span(rows.attractions[row], 0, cohort.actions), kept, added)
            rows.marks[row, LOW], rows.marks[row, HIGH] = 0, cohort.actions
            rows.marks[row, AGE] = age


@inline
def _weigh_blocks(rows: Rows, cohort: Cohort, row: int, first: int, count: int) -> None:
    traits, weights, sums = rows.traits, rows.weights[unsigned(row)], rows.block_sums[unsigned(row)]
    if not traits.linear:
        stale = span(rows.attractions[unsigned(row)], first * BLOCK, count * rows.block)
        precision = trait(traits.precision, cohort, cohort.examples[unsigned(row)])
        weigh(
            span(weights, first * BLOCK, len(stale)),
            stale,
            precision,
            traits.logit,
            rows.levels[unsigned(row)],
        )
        if first + count == len(sums):
            fill(span(weights, cohort.actions, len(weights) - cohort.actions), 0.0)
    for block in range(first, first + count):
        w = span(weights, block * BLOCK, BLOCK)
        sums[unsigned(block)] = ((w[0] + w[4]) + (w[2] + w[6])) + ((w[1] + w[5]) + (w[3] + w[7]))


@routine
def _weigh_many(rows: Rows, cohort: Cohort, row: int, first: int, count: int) -> None:
    if count == rows.block_sums.shape[1] and not rows.traits.linear:
        rows.levels[row] = level_of(
            span(rows.attractions[row], 0, cohort.actions), rows.traits.logit
        )
    _weigh_blocks(rows, cohort, row, first, count)


@routine
def _prepare(rows: Rows, cohort: Cohort, wanted: Longs) -> None:
    """Brings some rows up to date, a step at a time for all, so that their work overlaps."""
    blocks, stale_rows, stale_blocks = rows.block_sums.shape[1], rows.stale_rows, rows.stale_blocks
    stale = listed = 0
    for row in wanted:
        _age_to(rows, cohort, row, cohort.period, True)
        marks = rows.marks[unsigned(row)]
        if marks[HIGH]:
            first = unsigned(marks[LOW]) // unsigned(BLOCK)
            count = (marks[HIGH] + BLOCK - 1) // BLOCK - signed(first)
            if count > FEW_BLOCKS or (count == blocks and not rows.traits.linear):
                _weigh_many(rows, cohort, row, signed(first), count)
            else:
                for i in range(FEW_BLOCKS):
                    stale_blocks[unsigned(listed + i), 0] = row
                    stale_blocks[unsigned(listed + i), 1] = signed(first) + i
                listed += count
                for line in range(2):
                    prefetch(rows.attractions, (row * blocks + signed(first) + line) * BLOCK)
                    prefetch(rows.weights, (row * blocks + signed(first) + line) * BLOCK)
                    prefetch(rows.block_sums, row * blocks + line * BLOCK)
                    prefetch(rows.cumulative, row * blocks + line * BLOCK)
            marks[LOW], marks[HIGH], stale_rows[unsigned(stale)] = cohort.actions, 0, row
            stale += 1
    for i in range(listed):
        _weigh_blocks(rows, cohort, stale_blocks[i, 0], stale_blocks[i, 1], 1)
    for row in span(stale_rows, 0, stale):
        cumulative, sums = rows.cumulative[unsigned(row)], rows.block_sums[unsigned(row)]
        accumulate(cumulative, sums)
        if not cumulative[unsigned(blocks - 1)] < LARGEST_TOTAL:
            _weigh_many(rows, cohort, row, 0, blocks)
            accumulate(cumulative, sums)


@inline
def _within(weights: Floats, cumulative: Floats, block: int, target: float) -> int:
    running = cumulative[unsigned(max(block - 1, 0))] * (block > 0)
    inside, action = span(weights, block * BLOCK, BLOCK), block * BLOCK
    for k in range(BLOCK - 1):
        running += inside[k]
        action += running <= target
    return action


@Method
def choose(rows: Rows, cohort: Cohort, feedback: Feedback) -> int:
    kinds, key, last = pick(cohort.kind, cohort.slot), feedback.choice_key, cohort.actions - 1
    players, chosen, first = feedback.players, feedback.actions, cohort.first
    weights, cumulative, targets, found = rows.weights, rows.cumulative, rows.targets, rows.found
    for start in range(0, cohort.playing, LANES):
        seats = span(cohort.seats, start, min(LANES, cohort.playing - start))
        for i in range(len(seats)):
            found[i] = pick(kinds, players[unsigned(seats[i])] - first)
        _prepare(rows, cohort, span(found, 0, len(seats) if len(kinds) > 1 else 1))
        if len(kinds) == 1 and len(seats) >= FEW_PLAYERS:
            mass = cumulative[0, -1]
            for i in range(len(seats)):
                targets[i] = uniform(bits(key, seats[i])) * mass
            search_all(span(found, 0, len(seats)), cumulative[0], targets)
            for i in range(len(seats)):
                action = _within(weights[0], cumulative[0], found[i], targets[i])
                chosen[unsigned(seats[i])] = min(action, last)
            continue
        for i in range(len(seats)):
            sums = cumulative[unsigned(found[i])]
            target = uniform(bits(key, seats[i])) * sums[unsigned(len(sums) - 1)]
            action = _within(weights[unsigned(found[i])], sums, search(sums, target), target)
            chosen[unsigned(seats[i])] = min(action, last)
    return 0


@Method
def publish(rows: Rows, cohort: Cohort) -> int:
    if rows.keeps_noise_apart:
        noise = trait(rows.traits.noise, cohort, 0) * cohort.period
        cohort.common_factor = 1 / (rows.mass + noise * cohort.actions)
        cohort.common_offset = noise * cohort.common_factor
    else:
        _prepare(rows, cohort, span(rows.found, 0, 1))  # which stays at row 0
        cohort.common_factor = 1 / rows.cumulative[0, -1]
    return 0


@inline
def _reinforce(rows: Rows, cohort: Cohort, row: int, action: int, amount: float) -> None:
    if rows.keeps_noise_apart:
        rows.mass += amount
    else:
        _age_to(rows, cohort, row, cohort.period + 1, False)
    marks = rows.marks[row]
    window = trait(rows.traits.window, cohort, cohort.examples[row])
    low, high = add_window(
        span(rows.attractions[row], 0, cohort.actions), rows.traits.profiles, action, window, amount
    )
    marks[LOW], marks[HIGH] = min(marks[LOW], low), max(marks[HIGH], high)


@Method
def absorb(rows: Rows, cohort: Cohort, lessons: Lessons) -> int:
    agents, actions, amounts = lessons.agents, lessons.actions, lessons.amounts
    for i in range(lessons.count):
        ahead = unsigned(min(i + AHEAD, lessons.count - 1))
        prefetch(rows.attractions, agents[ahead] * rows.attractions.shape[1] + actions[ahead])
        for row in kinds_present(cohort) if lessons.common else span(agents, i, 1):
            _reinforce(rows, cohort, row, actions[i], amounts[i])
    return 0


@routine
def _read(rows: Rows, cohort: Cohort, row: int) -> None:
    """Changes nothing in the store, so that looking cannot alter a run even by rounding."""
    stored, traits = span(rows.attractions[row], 0, cohort.actions), rows.traits
    kept, added = _drift(rows, cohort, row, cohort.period)
    scale_into(cohort.attractions, stored, kept)
    if added > 0:
        scale(cohort.attractions, 1.0, added)
    source = cohort.attractions if added > 0 or traits.logit else stored
    precision = trait(traits.precision, cohort, cohort.examples[row])
    to_strategy(cohort.strategy, source, precision, traits.logit)


@Method
def inspect(rows: Rows, cohort: Cohort, agent: int) -> int:
    _read(rows, cohort, trait(cohort.kind, cohort, agent))
    return 0


@Method
def average(rows: Rows, cohort: Cohort) -> int:
    fill(cohort.mean, 0.0)
    for row in kinds_present(cohort):
        share = steadiness_of(cohort, cohort.examples[row]) * cohort.counts[row] / cohort.size
        if not rows.drifts and (rows.traits.linear or not rows.marks[row, HIGH]):
            weights = rows.weights[row]
            add_scaled(cohort.mean, weights, share / total(weights))
        else:
            _read(rows, cohort, row)
            add_scaled(cohort.mean, cohort.strategy, share)
    return 0
