"""Runs replicates and reduces them to strategies and metrics, inside one kernel call."""

import numpy as np

from imitari.abm.engine.period import World
from imitari.abm.theory.distance import EquilibriumSet, find_nearest
from imitari.agents.observation.outcome import PeriodOutcome
from imitari.agents.state.group import kinds_present, strategy_of
from imitari.agents.state.mean_strategy import all_alike, distances, mean_strategy
from imitari.native import (
    Call,
    FloatCube,
    FloatRows,
    Floats,
    IntRows,
    Ints,
    Longs,
    Method,
    Struct,
    inline,
    invoke,
    routine,
    spliced,
)
from imitari.native.arrays import (
    add_scaled,
    dot,
    fill,
    pick,
    scale_into,
    span,
    total_variation,
    unsigned,
)
from imitari.native.random import hash64, randint

METRICS = (
    "mean_action",
    "winning_action",
    "mean_payoff",
    "hit_rate",
    "distance_equilibrium",
    "distance_prediction",
    "dispersion",
    "exploitability",
)
ACTION, WINNING, PAYOFF, HIT, EQUILIBRIUM, PREDICTION, DISPERSION, GAIN = range(len(METRICS))
SHARES = (HIT, EQUILIBRIUM, PREDICTION, DISPERSION)  # these run from 0 to 1
_SAMPLE = -1  # the key of the agents sampled, among those of the periods


class Recorder(Struct):
    """Strategies have axes (recorded period, group, position); the last group may be everyone."""

    begin: Call
    advance: Call
    periods: Longs
    numbers: Floats  # by position
    equilibria: list[EquilibriumSet]  # by stage
    exploitability: Call  # (world): sets `gains`
    gains: Floats
    gains_from: int  # the first record that has them
    predicted: FloatCube  # it may stop short of the last period
    sampled: IntRows  # (group, place): the kinds that dispersion is measured on
    sample_shares: FloatRows

    mean: FloatCube  # over the replicates so far
    squares: FloatCube  # their summed squared deviations
    reported_mean: FloatRows  # (recorded period, every group's inner rules)
    reported_squares: FloatRows
    metrics: FloatRows  # (metric, row); rows run over slots, then periods, then groups
    distances: FloatRows  # (slot, agent): final distance from equilibrium, if wanted

    everyone: Floats  # padded with zeros; empty with one group
    counts: Ints  # zero between uses
    by_kind: Floats


@inline
def _add_replicate(mean: Floats, squares: Floats, values: Floats, slot: int) -> None:
    step = 1 / (slot + 1)
    for k in range(len(values)):
        deviation = values[k] - mean[k]
        mean[k] += deviation * step
        squares[k] += deviation * deviation * (1 - step)


@routine
def _note(
    recorder: Recorder, world: World, record: int, index: int, strategy: Floats, seats: Ints
) -> None:
    outcome, metrics, clock = world.outcome, recorder.metrics, world.groups[0]
    _add_replicate(
        recorder.mean[record, index], recorder.squares[record, index], strategy, world.slot
    )
    row = _row(recorder, world, record) + index
    equilibria = recorder.equilibria[clock.stage]
    nearest, metrics[EQUILIBRIUM, row] = find_nearest(equilibria, strategy)
    metrics[ACTION, row] = dot(strategy, recorder.numbers)
    metrics[PREDICTION, row] = metrics[HIT, row] = metrics[PAYOFF, row] = np.nan
    if record < len(recorder.predicted):
        metrics[PREDICTION, row] = total_variation(strategy, recorder.predicted[record, index])
    if len(seats):
        earned = 0.0
        for seat in seats:
            earned += outcome.payoffs[unsigned(seat)]
        metrics[PAYOFF, row] = earned / len(seats)
        if nearest >= 0:
            metrics[HIT, row] = _hit_rate(recorder, outcome, seats, equilibria.points[nearest])


@inline
def _row(recorder: Recorder, world: World, record: int) -> int:
    return (world.slot * len(recorder.periods) + record) * recorder.mean.shape[1]


@inline
def _hit_rate(
    recorder: Recorder, outcome: PeriodOutcome, seats: Ints, equilibrium: Floats
) -> float:
    """The sum over actions of the lesser of the equilibrium's share and the players' (MÖW note 2)."""
    counts, actions, hits = recorder.counts, outcome.actions, 0.0
    for seat in seats:
        action = unsigned(actions[unsigned(seat)])
        hits += min(1.0, max(0.0, equilibrium[action] * len(seats) - counts[action]))
        counts[action] += 1
    for seat in seats:
        counts[unsigned(actions[unsigned(seat)])] = 0
    return hits / len(seats)


@inline
def _draw_sample(recorder: Recorder, world: World, index: int) -> None:
    """Every kind if they fit, and else evenly spaced agents from a random start."""
    group = world.groups[index]
    kinds, shares = recorder.sampled[index], recorder.sample_shares[index]
    offset = randint(hash64(hash64(world.key, _SAMPLE), group.first), group.size)
    for i in range(min(group.present_count, len(kinds))):
        if group.present_count <= len(kinds):
            kinds[i], shares[i] = group.present[i], group.counts[group.present[i]] * group.share
        else:
            agent = (offset + i * group.size) // len(kinds)
            kinds[i], shares[i] = pick(pick(group.kind, world.slot), agent), 1 / len(kinds)


@spliced
def _dispersion(recorder: Recorder, world: World, index: int) -> tuple[float, float]:
    """Its agents' mean distance from the group's mean strategy, and from everyone's."""
    group, everyone, kinds = world.groups[index], recorder.everyone, recorder.sampled[index]
    if all_alike(group):
        return 0.0, total_variation(group.mean, everyone) if len(everyone) else 0.0
    kinds = span(kinds, 0, min(group.present_count, len(kinds)))
    return distances(group, kinds, recorder.sample_shares[index], everyone)


@spliced
def _snapshot(recorder: Recorder, world: World, record: int) -> None:
    outcome, groups, metrics = world.outcome, world.groups, recorder.metrics
    played = world.period > 0
    row = _row(recorder, world, record)
    population = world.matching.population
    for index in range(len(groups)):
        group = groups[index]
        seats = span(group.seats, 0, group.playing * played)
        _note(recorder, world, record, index, mean_strategy(group), seats)
    if len(groups) > 1:
        everyone = span(recorder.everyone, 0, len(recorder.numbers))
        fill(everyone, 0.0)
        for group in groups:
            add_scaled(everyone, group.mean, group.size / population)
        seats = span(outcome.every_seat, 0, outcome.starts[outcome.rounds])
        _note(recorder, world, record, len(groups), everyone, seats)

    overall = 0.0
    for index in range(len(groups)):
        metrics[DISPERSION, row + index], apart = _dispersion(recorder, world, index)
        overall += apart * groups[index].size / population
    if len(groups) > 1:
        metrics[DISPERSION, row + len(groups)] = overall

    gains = span(metrics[GAIN], row, recorder.mean.shape[1])
    fill(gains, np.nan)
    if record >= recorder.gains_from:
        invoke(recorder.exploitability, world)
        scale_into(gains, recorder.gains, 1.0)

    winning, winners = 0.0, 0
    for seat in span(outcome.winners, 0, outcome.rounds * played):
        if seat >= 0:
            winning, winners = winning + recorder.numbers[outcome.actions[seat]], winners + 1
    fill(span(metrics[WINNING], row, recorder.mean.shape[1]), winning / winners)


@inline
def _note_reports(recorder: Recorder, world: World, record: int) -> None:
    start = 0
    for group in world.groups:
        count = len(group.reported)
        if count:
            invoke(group.report, group)
            mean, squares = recorder.reported_mean[record], recorder.reported_squares[record]
            _add_replicate(
                span(mean, start, count), span(squares, start, count), group.reported, world.slot
            )
            start += count


@routine
def _measure_agents(recorder: Recorder, world: World) -> None:
    for group in world.groups:
        for kind in kinds_present(group):
            strategy = strategy_of(group, group.examples[kind])
            recorder.by_kind[kind] = find_nearest(recorder.equilibria[group.stage], strategy)[1]
        kinds, final = pick(group.kind, world.slot), recorder.distances[world.slot]
        for agent in range(group.size):
            final[group.first + agent] = recorder.by_kind[pick(kinds, agent)]


@Method
def run_slots(recorder: Recorder, world: World, first: int, stop: int) -> int:
    for slot in range(first, stop):
        invoke(recorder.begin, slot)
        for index in range(len(world.groups)):
            _draw_sample(recorder, world, index)
        for record in range(len(recorder.periods)):
            invoke(recorder.advance, recorder.periods[record])
            if world.control.stop:
                return 0
            _snapshot(recorder, world, record)
            _note_reports(recorder, world, record)
        if len(recorder.distances):
            _measure_agents(recorder, world)
    return 0
