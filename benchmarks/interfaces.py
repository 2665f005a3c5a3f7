"""Times each game and rule, stepping, plug-ins, and whole commands."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from yardsticks.plain_mesa import LearningModel as PlainModel
from yardsticks.workload import Workload

from imitari.runs import load, run
from imitari.scenarios import load_scenario
from imitari.scenarios.plugins import game

LAB = Path(__file__).parent / "workloads" / "lab.yaml"
MATRIX = {"type": "matrix", "payoffs": [[20, 0, 60], [0, 60, 0], [10, 25, 25]]}
LUPI = {"type": "lupi", "actions": 99}
ALL_PAY = {"type": "all_pay", "prize": 100, "max_bid": 100}
CASES = [
    *(({"type": kind, "actions": 99}, {}) for kind in ("lupi", "slupi", "cupi", "beauty_contest")),
    ({"type": "tullock", "prize": 80, "max_effort": 80}, {}),
    (ALL_PAY, {}),
    (ALL_PAY, {"variant": "wfi"}),
    *(
        (LUPI, {"rule": rule})
        for rule in ("pairwise", "reinforcement", "fictitious_play", "bayesian")
    ),
    *((MATRIX, {"rule": rule}) for rule in ("gci", "rule_learning", "ewa", "mental_replicator")),
]


@game(actions=range(101), payoffs=(-100, 100))
def all_pay_in_loops(bids, rng):
    payoffs, winner, tied = np.empty(len(bids)), 0, 0
    for i in range(len(bids)):
        payoffs[i] = -bids[i]
        if bids[i] >= bids[winner]:
            tied = tied + 1 if bids[i] == bids[winner] else 1
            winner = i if tied == 1 or rng.integers(tied) == 0 else winner
    payoffs[winner] += 100
    return payoffs


@game(actions=range(101), payoffs=(-100, 100))
def all_pay_in_arrays(bids, rng):
    payoffs = -1.0 * bids
    payoffs[rng.choice(np.flatnonzero(bids == bids.max()))] += 100
    return payoffs


def best(job, tries=3):
    job()
    times = []
    for _ in range(tries):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)


def scenario(played, group, size, players=10, network="complete", choices=10**6):
    return {
        "game": played,
        "rounds": {"players": players, "per_period": "all"},
        "population": {"a": {"size": size, **group}},
        "information": {"network": network},
        "periods": choices // size,
        "seed": 1,
    }


def games_and_rules():
    print("| game | rule | run, 30 agents, complete | run, 10,000, ring | step, 1,000, complete |")
    print("|---|---|---|---|---|")
    for played, group in CASES:
        jobs = [scenario(played, group, 30), scenario(played, group, 10_000, network="ring")]
        small, large = (best(lambda job=job: run(job, workers=1), 1) * 1e3 for job in jobs)
        model = load_scenario(scenario(played, group, 1000)).model()
        step = best(lambda model=model: [model.step() for _ in range(100)]) * 1e4
        rule = " ".join({"rule": "gci", **group}.values())
        print(
            f"| `{played['type']}` | `{rule}` | {small:,.0f} | {large:,.0f} | {step:,.0f} |",
            flush=True,
        )
    print("\nEach is in nanoseconds for a choice, with set-up, recording and the prediction.\n")


def stepping():
    plain, ours = PlainModel(Workload(LAB), seed=1), load_scenario(LAB).model()
    theirs, mine = (best(lambda m=m: [m.step() for _ in range(300)]) / 300 for m in (plain, ours))
    print(
        f"model.step(), 1,000 agents: {mine * 1e6:.1f} µs, {theirs / mine:.0f}× plain Mesa (target 20×)"
    )


def plug_in():
    for players in (2, 10):
        games = (ALL_PAY, {"type": "all_pay_in_loops"}, {"type": "all_pay_in_arrays"})
        jobs = [scenario(each, {}, 1000, players, choices=3 * 10**7) for each in games]
        built_in, loops, arrays = (best(lambda job=job: run(job, workers=1), 1) for job in jobs)
        print(
            f"One's own all-pay auction, {players} bidders: {loops / built_in:.1f}× the time in loops, "
            f"{arrays / built_in:.1f}× in array expressions (target under 3×)"
        )


def commands():
    with TemporaryDirectory() as folder:

        def timed(*arguments):
            started, settings = (
                time.perf_counter(),
                {**os.environ, "NUMBA_CACHE_DIR": f"{folder}/cache"},
            )
            command = [sys.executable, "-m", "imitari.cli.main", *arguments]
            subprocess.run(command, check=True, capture_output=True, cwd=folder, env=settings)
            return time.perf_counter() - started

        small = ("run", "lab", "--out", "lab", "--overwrite")
        print("\n| command | seconds |\n|---|---|")
        for name, arguments in {
            "the first run ever, which compiles (target under 40)": (*small, "--no-report"),
            "a small run (target under 3)": (*small, "--no-report"),
            "the same, with its report": small,
            "the main job, with its report": ("run", "three_rules"),
            "the lottery, with its report": ("run", "lottery", "--out", "big"),
            "`imitari check lottery`": ("check", "lottery"),
            "`imitari theory equilibrium lottery`": ("theory", "equilibrium", "lottery"),
        }.items():
            print(f"| {name} | {timed(*arguments):.1f} |", flush=True)
        reading = best(lambda: load(f"{folder}/big").strategies)
        print(f"| reading the lottery's 800,000 strategy rows | {reading:.2f} |")


def main():
    for part in (games_and_rules, stepping, plug_in, commands):
        part()


if __name__ == "__main__":
    main()
