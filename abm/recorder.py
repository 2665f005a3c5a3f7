"""Runs replicates and reduces them to strategies and metrics, inside one kernel call."""

import numpy as np

from imitari.abm.engine import World
from imitari.abm.theory.distance import EquilibriumSet, find_nearest
from imitari.agents.census import all_alike, distances, mean_strategy
from imitari.agents.cohort import kinds_present, strategy_of
from imitari.agents.feedback import Feedback
from imitari.agents.native.arrays import (
    FloatCube,
    FloatRows,
    Floats,
    IntRows,
    Ints,
    Longs,
    add_scaled,
    dot,
    fill,
    pick,
    scale_into,
    span,
    total_variation,
    unsigned,
)
from imitari.agents.native.calls import Call, Method, invoke
from imitari.agents.native.jit import inline, routine, spliced
from imitari.agents.native.random import below, bits
from imitari.agents.native.struct import Struct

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
    recorder: Recorder, world: World, record: int, group: int, strategy: Floats, seats: Ints
) -> None:
    feedback, metrics, clock = world.feedback, recorder.metrics, world.cohorts[0]
    _add_replicate(
        recorder.mean[record, group], recorder.squares[record, group], strategy, world.slot
    )
    row = _row(recorder, world, record) + group
    equilibria = recorder.equilibria[clock.stage]
    nearest, metrics[EQUILIBRIUM, row] = find_nearest(equilibria, strategy)
    metrics[ACTION, row] = dot(strategy, recorder.numbers)
    metrics[PREDICTION, row] = metrics[HIT, row] = metrics[PAYOFF, row] = np.nan
    if record < len(recorder.predicted):
        metrics[PREDICTION, row] = total_variation(strategy, recorder.predicted[record, group])
    if len(seats):
        earned = 0.0
        for seat in seats:
            earned += feedback.payoffs[unsigned(seat)]
        metrics[PAYOFF, row] = earned / len(seats)
        if nearest >= 0:
            metrics[HIT, row] = _hit_rate(recorder, feedback, seats, equilibria.points[nearest])


@inline
def _row(recorder: Recorder, world: World, record: int) -> int:
    return (world.slot * len(recorder.periods) + record) * recorder.mean.shape[1]


@inline
def _hit_rate(recorder: Recorder, feedback: Feedback, seats: Ints, equilibrium: Floats) -> float:
    """The sum over actions of the lesser of the equilibrium's share and the players' (MÖW note 2)."""
    counts, actions, hits = recorder.counts, feedback.actions, 0.0
    for seat in seats:
        action = unsigned(actions[unsigned(seat)])
        hits += min(1.0, max(0.0, equilibrium[action] * len(seats) - counts[action]))
        counts[action] += 1
    for seat in seats:
        counts[unsigned(actions[unsigned(seat)])] = 0
    return hits / len(seats)


@inline
def _draw_sample(recorder: Recorder, world: World, group: int) -> None:
    """Every kind if they fit, and else evenly spaced agents from a random start."""
    cohort = world.cohorts[group]
    kinds, shares = recorder.sampled[group], recorder.sample_shares[group]
    offset = below(bits(bits(world.key, _SAMPLE), cohort.first), cohort.size)
    for i in range(min(cohort.present_count, len(kinds))):
        if cohort.present_count <= len(kinds):
            kinds[i], shares[i] = cohort.present[i], cohort.counts[cohort.present[i]] * cohort.share
        else:
            agent = (offset + i * cohort.size) // len(kinds)
            kinds[i], shares[i] = pick(pick(cohort.kind, world.slot), agent), 1 / len(kinds)


@spliced
def _dispersion(recorder: Recorder, world: World, group: int) -> tuple[float, float]:
    """Its agents' mean distance from the group's mean strategy, and from everyone's."""
    cohort, everyone, kinds = world.cohorts[group], recorder.everyone, recorder.sampled[group]
    if all_alike(cohort):
        return 0.0, total_variation(cohort.mean, everyone) if len(everyone) else 0.0
    kinds = span(kinds, 0, min(cohort.present_count, len(kinds)))
    return distances(cohort, kinds, recorder.sample_shares[group], everyone)


@spliced
def _snapshot(recorder: Recorder, world: World, record: int) -> None:
    feedback, cohorts, metrics = world.feedback, world.cohorts, recorder.metrics
    played = world.period > 0
    row = _row(recorder, world, record)
    population = world.seating.population
    for group in range(len(cohorts)):
        cohort = cohorts[group]
        seats = span(cohort.seats, 0, cohort.playing * played)
        _note(recorder, world, record, group, mean_strategy(cohort), seats)
    if len(cohorts) > 1:
        everyone = span(recorder.everyone, 0, len(recorder.numbers))
        fill(everyone, 0.0)
        for cohort in cohorts:
            add_scaled(everyone, cohort.mean, cohort.size / population)
        seats = span(feedback.every_seat, 0, feedback.starts[feedback.rounds])
        _note(recorder, world, record, len(cohorts), everyone, seats)

    overall = 0.0
    for group in range(len(cohorts)):
        metrics[DISPERSION, row + group], apart = _dispersion(recorder, world, group)
        overall += apart * cohorts[group].size / population
    if len(cohorts) > 1:
        metrics[DISPERSION, row + len(cohorts)] = overall

    gains = span(metrics[GAIN], row, recorder.mean.shape[1])
    fill(gains, np.nan)
    if record >= recorder.gains_from:
        invoke(recorder.exploitability, world)
        scale_into(gains, recorder.gains, 1.0)

    winning, winners = 0.0, 0
    for seat in span(feedback.winners, 0, feedback.rounds * played):
        if seat >= 0:
            winning, winners = winning + recorder.numbers[feedback.actions[seat]], winners + 1
    fill(span(metrics[WINNING], row, recorder.mean.shape[1]), winning / winners)


@inline
def _note_reports(recorder: Recorder, world: World, record: int) -> None:
    start = 0
    for cohort in world.cohorts:
        count = len(cohort.reported)
        if count:
            invoke(cohort.report, cohort)
            mean, squares = recorder.reported_mean[record], recorder.reported_squares[record]
            _add_replicate(
                span(mean, start, count), span(squares, start, count), cohort.reported, world.slot
            )
            start += count


@routine
def _measure_agents(recorder: Recorder, world: World) -> None:
    for cohort in world.cohorts:
        for kind in kinds_present(cohort):
            strategy = strategy_of(cohort, cohort.examples[kind])
            recorder.by_kind[kind] = find_nearest(recorder.equilibria[cohort.stage], strategy)[1]
        kinds, final = pick(cohort.kind, world.slot), recorder.distances[world.slot]
        for agent in range(cohort.size):
            final[cohort.first + agent] = recorder.by_kind[pick(kinds, agent)]


@Method
def run_slots(recorder: Recorder, world: World, first: int, stop: int) -> int:
    for slot in range(first, stop):
        invoke(recorder.begin, slot)
        for group in range(len(world.cohorts)):
            _draw_sample(recorder, world, group)
        for record in range(len(recorder.periods)):
            invoke(recorder.advance, recorder.periods[record])
            if world.control.stop:
                return 0
            _snapshot(recorder, world, record)
            _note_reports(recorder, world, record)
        if len(recorder.distances):
            _measure_agents(recorder, world)
    return 0
