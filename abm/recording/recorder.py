"""Plays replicates inside one kernel call, and measures every metric at each recorded period."""

import numpy as np

from imitari.abm.engine.world import World
from imitari.abm.recording.population_snapshot import PopulationSnapshot
from imitari.abm.theory.distance import find_nearest
from imitari.agents.state.group import kinds_present, strategy_of
from imitari.native import (
    Call,
    FloatCube,
    FloatRows,
    Floats,
    Longs,
    Method,
    Struct,
    inline,
    invoke,
    routine,
)
from imitari.native.arrays import pick, span, unsigned


class Recorder(Struct):
    """Each mean is over the replicates so far, and its `squares` are their summed squared deviations."""

    begin: Call
    advance: Call
    periods: Longs
    snapshot: PopulationSnapshot
    take_snapshot: Call
    kernels: list[Call]  # by metric
    first_records: Longs  # by metric: from which it is measured

    metrics: FloatRows  # (metric, row); rows run over slots, then recorded periods, then groups
    metric_mean: FloatRows  # the same, as for one slot
    metric_squares: FloatRows
    strategy_mean: FloatCube  # (recorded period, group, position)
    strategy_squares: FloatCube
    reported_mean: FloatRows  # (recorded period, every group's inner rules)
    reported_squares: FloatRows
    distances: FloatRows  # (slot, agent): final distance from equilibrium, if wanted
    by_kind: Floats


@inline
def _add_replicate(mean: Floats, squares: Floats, values: Floats, slot: int) -> None:
    step = 1 / (slot + 1)
    for k in range(len(values)):
        deviation = values[k] - mean[k]
        mean[k] += deviation * step
        squares[k] += deviation * deviation * (1 - step)


@inline
def _record(recorder: Recorder, record: int, slot: int) -> None:
    groups, metrics, kernels = recorder.snapshot.groups, recorder.metrics, recorder.kernels
    recorder.snapshot.record = record
    invoke(recorder.take_snapshot)
    for index in range(len(groups)):
        mean, squares = recorder.strategy_mean[record], recorder.strategy_squares[record]
        _add_replicate(mean[index], squares[index], groups[index].strategy, slot)
    row = (slot * len(recorder.periods) + record) * len(groups)
    for metric in range(len(kernels)):
        if record >= recorder.first_records[metric]:
            invoke(kernels[metric])
        for index in range(len(groups)):
            metrics[metric, unsigned(row + index)] = groups[index].value
            groups[index].value = np.nan


@inline
def _record_rule_weights(recorder: Recorder, world: World, record: int) -> None:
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
        equilibria = recorder.snapshot.equilibria[group.stage]
        for kind in kinds_present(group):
            strategy = strategy_of(group, group.examples[kind])
            recorder.by_kind[kind] = find_nearest(equilibria, strategy)[1]
        kinds, final = pick(group.kind, world.slot), recorder.distances[world.slot]
        for agent in range(group.size):
            final[group.first + agent] = recorder.by_kind[pick(kinds, agent)]


@Method
def run_slots(recorder: Recorder, world: World, first: int, stop: int) -> int:
    mean, squares = recorder.metric_mean, recorder.metric_squares
    for slot in range(first, stop):
        invoke(recorder.begin, slot)
        for record in range(len(recorder.periods)):
            invoke(recorder.advance, recorder.periods[record])
            if world.control.stop:
                return 0
            _record(recorder, record, slot)
            _record_rule_weights(recorder, world, record)
        for metric in range(len(mean)):
            values = span(recorder.metrics[metric], slot * mean.shape[1], mean.shape[1])
            _add_replicate(mean[metric], squares[metric], values, slot)
        if len(recorder.distances):
            _measure_agents(recorder, world)
    return 0
