"""Runs consecutive replicates of a setup and returns what was recorded, as arrays."""

from dataclasses import dataclass

import numpy as np

from imitari.abm.recorder import METRICS, Recorder, run_slots
from imitari.abm.setup import Setup
from imitari.abm.simulation import Simulation
from imitari.agents.native.calls import Control, bind

Columns = dict[str, np.ndarray]


@dataclass
class Moments:
    """The mean strategy over some replicates, with axes (recorded period, group, position)."""

    count: int
    mean: np.ndarray
    squares: np.ndarray  # summed squared deviations

    def add(self, other: "Moments") -> None:
        share, apart = other.count / (self.count + other.count), other.mean - self.mean
        self.mean = self.mean + apart * share
        self.squares = self.squares + other.squares + apart**2 * (self.count * share)
        self.count += other.count


@dataclass
class Batch:
    moments: Moments
    metrics: Columns  # rows run over replicates, then recorded periods, then groups
    agents: Columns | None  # rows run over replicates, then agents
    choices: Columns | None


def run_batch(setup: Setup, replicates: range, predicted: np.ndarray, control: Control) -> Batch:
    record, actions = setup.record, setup.setting.actions
    simulation = Simulation(setup, replicates, control, record.agents, record.choices)
    shape = (len(setup.recorded_periods), len(setup.group_names), actions)
    recorder = Recorder(
        begin=simulation.begin,
        advance=simulation.advance,
        periods=setup.recorded_periods,
        numbers=setup.game.numbers()[setup.setting.order],
        equilibria=setup.equilibria.strategies,
        predicted=predicted,
        sample=record.sample(actions),
        mean=np.zeros(shape),
        squares=np.zeros(shape),
        metrics=np.empty((len(METRICS), len(replicates) * shape[0] * shape[1])),
        distances=np.empty((len(replicates) * record.agents, setup.size)),
        everyone=np.empty(actions),
        counts=np.zeros(actions, np.int32),
        by_kind=np.empty(setup.size * record.agents),
    )
    run, places = bind(run_slots, recorder), []
    if setup.network and (record.agents or not setup.setting.complete):
        for slot in range(len(replicates)):
            wiring = simulation.connect(slot)
            run(simulation.world, slot, slot + 1)
            if record.agents:
                places.append((wiring.node_of, wiring.degrees))
            if control.stop:
                break
    else:
        run(simulation.world, 0, len(replicates))
    control.check()
    return Batch(
        Moments(len(replicates), recorder.mean, recorder.squares),
        dict(zip(METRICS, recorder.metrics, strict=True)),
        _agents(simulation, places, recorder.distances) if record.agents else None,
        simulation.ledger.all_choices() if record.choices else None,
    )


def _agents(
    simulation: Simulation, places: list[tuple[np.ndarray, np.ndarray]], distances: np.ndarray
) -> Columns:
    setup, ledger, slots = simulation.setup, simulation.ledger, len(simulation.replicates)
    if places:
        columns = dict(zip(("node", "degree"), map(np.concatenate, zip(*places)), strict=True))  # noqa: B905
    else:
        degree = (setup.size - 1) * (setup.information.network == "complete")
        columns = {"node": np.tile(np.arange(setup.size), slots), "degree": np.full(distances.size, degree)}
    members = list(simulation.members.values())
    for name in dict.fromkeys(name for each in members for name in each.traits):
        parts = [np.broadcast_to(m.traits.get(name, np.nan), (slots, m.cohort.size)) for m in members]
        columns[name] = np.hstack(parts).ravel()
    outcomes = {"rounds_played": ledger.played, "wins": ledger.wins, "earnings": ledger.earnings}
    outcomes["distance_equilibrium"] = distances
    return columns | {name: values.ravel() for name, values in outcomes.items()}
