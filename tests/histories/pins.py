"""What is pinned of each history, and the file that holds it."""

import hashlib
import json
from pathlib import Path

import numpy as np
from histories import paths
from histories.cases import CASES

from imitari.abm.engine.simulation import Simulation
from imitari.scenarios import load_scenario

FILE = Path(__file__).with_name("pins.json")
SPREAD = range(150)  # seeds of `paths.thresholds`
REPLICATE = 5000  # late enough for traits to come from a later generator than the first
ROUNDING = 1e-7  # far more than processors differ by, and far less than one other choice makes


def played(name, **options):
    setup = load_scenario(CASES[name].data).setup()
    simulation = Simulation(setup, range(REPLICATE, REPLICATE + 1), **options)
    simulation.begin(0)
    simulation.advance(setup.periods)
    simulation.control.check()
    return simulation


def end_state(simulation):
    """One number that depends on every probability of every group."""
    means = np.concatenate([each.mean_strategy() for each in simulation.members.values()])
    return float(f"{means @ np.sqrt(np.arange(1, len(means) + 1)):.10g}")


def history(name):
    """A digest of who chose and earned what, and the state at the end."""
    simulation = played(name, choices=True)
    log = simulation.totals.all_choices()
    columns = [log[each] for each in ("period", "round", "agent", "position")]
    table = np.array([*columns, np.rint(log["payoff"] * 1000)], "<i8")
    return [hashlib.sha256(table.tobytes()).hexdigest()[:12], end_state(simulation)]


def same(found, pinned):
    if isinstance(found, str):
        return found == pinned
    return found[0] == pinned[0] and abs(found[1] - pinned[1]) < ROUNDING


def read(file=FILE):
    return json.loads(file.read_text("utf-8"))


def write(found, version, file=FILE):
    """Adds and drops pins freely, and changes one only under a higher version."""
    old = read(file)
    pinned = old["pins"]
    kept = {
        name: pinned[name] for name in found if name in pinned and same(found[name], pinned[name])
    }
    changed = [name for name in found if name in pinned and name not in kept]
    if version < old["version"]:
        raise SystemExit(f"HISTORY_VERSION is {version}, and the pins are of {old['version']}.")
    if changed and version == old["version"]:
        raise SystemExit(
            f"These have changed: {'; '.join(changed)}.\n"
            "If that is meant, raise HISTORY_VERSION in runs/versions.py first."
        )
    lines = ",\n".join(
        f"{json.dumps(name)}: {json.dumps(pin)}" for name, pin in (found | kept).items()
    )
    file.write_text(f'{{"version": {version}, "pins": {{\n{lines}\n}}}}\n', "utf-8", newline="\n")


def thresholds():
    return {f"paths {seed}": paths.thresholds(seed) for seed in SPREAD}
