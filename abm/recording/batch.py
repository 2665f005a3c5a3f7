"""Runs consecutive replicates of a setup and returns what was recorded, as arrays."""

from dataclasses import dataclass

import numpy as np

from imitari.abm.engine.simulation import Simulation
from imitari.abm.recording import exploitability
from imitari.abm.recording.probabilities import as_shares, as_strategies
from imitari.abm.recording.recorder import METRICS, SHARES, Recorder, run_slots
from imitari.abm.setup import Setup
from imitari.abm.theory.distance import EquilibriumSet
from imitari.native import Call, Control, bind
from imitari.native.arrays import padded_rows

Columns = dict[str, np.ndarray]


@dataclass
class Moments:
    """Of an array over some replicates."""

    count: int
    mean: np.ndarray
    squares: np.ndarray  # summed squared deviations

    def add(self, other: "Moments") -> None:
        share, apart = other.count / (self.count + other.count), other.mean - self.mean
        apart *= share
        self.mean += apart
        apart *= apart
        apart *= self.count / share
        self.squares += apart
        self.squares += other.squares
        self.count += other.count

    def sd(self) -> np.ndarray:
        """NaN from a single replicate."""
        return np.sqrt(self.squares / (self.count - 1)) if self.count > 1 else self.squares * np.nan


@dataclass
class Batch:
    moments: Moments  # of the strategies, with axes (recorded period, group, position)
    rule_weights: Moments  # with axes (recorded period, every group's inner rules)
    metrics: Columns  # rows run over replicates, then recorded periods, then groups
    agents: Columns | None  # rows run over replicates, then agents
    choices: Columns | None  # as the results name them


def run_batch(setup: Setup, replicates: range, predicted: np.ndarray, control: Control) -> Batch:
    record, actions = setup.record, setup.environment.actions
    scripted = setup.scripted
    simulation = Simulation(
        setup, replicates, control, record.agents or scripted, record.choices, scripted
    )
    shape = (len(setup.recorded_periods), len(setup.group_names), actions)
    largest = max(group.size for group in setup.population.values())
    sample = (len(setup.population), min(record.sample(actions), largest))
    measured = shape[0] if record.exploitability else exploitability.is_measured(setup)
    rules = sum(len(group.reported) for group in simulation.world.groups if group.has("reported"))
    begin, advance = (
        _through_mesa(simulation) if scripted else (simulation.begin, simulation.advance)
    )
    recorder = Recorder(
        begin=begin,
        advance=advance,
        periods=setup.recorded_periods,
        numbers=setup.environment.numbers,
        equilibria=[EquilibriumSet(each) for each in setup.stage_equilibria],
        exploitability=bind(exploitability.measure, simulation.gains),
        gains=simulation.gains.gains,
        gains_from=shape[0] - measured,
        reported_mean=np.zeros((shape[0], rules)),
        reported_squares=np.zeros((shape[0], rules)),
        predicted=predicted,
        sampled=np.zeros(sample, np.int32),
        sample_shares=np.zeros(sample),
        mean=np.zeros(shape),
        squares=np.zeros(shape),
        metrics=np.empty((len(METRICS), len(replicates) * shape[0] * shape[1])),
        distances=np.empty((len(replicates) * record.agents, setup.size)),
        everyone=padded_rows(1, actions * (sample[0] > 1))[0],
        counts=np.zeros(actions, np.int32),
        by_kind=np.empty(setup.size * record.agents),
    )
    run, places = bind(run_slots, recorder), []
    wired = setup.network and (record.agents or not setup.environment.complete)
    stride = 1 if wired else len(replicates)
    for slot in range(0, len(replicates), stride):
        if record.agents:
            places += [simulation.places(slot)] * stride
        if not setup.environment.complete:
            simulation.connect(slot)
        run(simulation.world, slot, slot + stride)
        if control.stop:
            break
    control.check()
    if not control.stop:
        for metric in SHARES:
            as_shares(recorder.metrics[metric], METRICS[metric])
        as_strategies(recorder.mean, "mean strategy")
        as_shares(recorder.distances, "agents' distance from equilibrium")
    return Batch(
        Moments(len(replicates), recorder.mean, recorder.squares),
        Moments(len(replicates), recorder.reported_mean, recorder.reported_squares),
        dict(zip(METRICS, recorder.metrics, strict=True)),
        _agents(simulation, places, recorder.distances) if record.agents else None,
        _choices(simulation) if record.choices else None,
    )


def _through_mesa(simulation: Simulation) -> tuple[Call, Call]:
    """`begin` and `advance` for agent subclasses, which may rely on their model's clock and events."""
    from imitari.abm.model import LearningModel  # Mesa is slow to import

    setup, control = simulation.setup, simulation.control
    model: LearningModel

    def begin(slot: int) -> int:
        nonlocal model
        model = LearningModel(setup, simulation.replicates[slot], simulation)
        return 0

    def advance(until: int) -> int:
        model.advance(until - model.period)
        if not model.running and until < setup.periods:
            raise ValueError("an agent set model.running to false, but a run plays all its periods")
        return 0

    return control.python_call(begin), control.python_call(advance)


def _choices(simulation: Simulation) -> Columns:
    logged = simulation.totals.all_choices()
    return {
        "session": logged["slot"] + simulation.replicates.start,
        "period": logged["period"] + 1,
        "round": logged["round"] + 1,
        "subject": logged["agent"],
        "action": simulation.setup.environment.numbers[logged["position"]],
        "payoff": logged["payoff"],
    }


def _agents(
    simulation: Simulation, places: list[tuple[np.ndarray, np.ndarray]], distances: np.ndarray
) -> Columns:
    totals, (nodes, degrees) = simulation.totals, zip(*places, strict=True)
    columns = {"node": simulation.setup.node_labels[np.concatenate(nodes)]}
    columns["degree"] = np.concatenate(degrees)
    columns |= {name: simulation.trait(name).ravel() for name in simulation.setup.trait_names}
    outcomes = {"rounds_played": totals.played, "wins": totals.wins, "earnings": totals.earnings}
    outcomes["distance_equilibrium"] = distances
    return columns | {name: values.ravel() for name, values in outcomes.items()}
