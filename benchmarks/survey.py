"""Times imitari beside the dense program on scenarios drawn at random, which nobody has tuned to.

    python benchmarks/survey.py [COUNT [SEED]]

Each job gets as many replicates as the dense program plays in about `DENSE_SECONDS`.
"""

import sys
import tempfile
from pathlib import Path

import compare
import numpy as np
import yaml
from yardsticks.workload import Workload

DENSE_SECONDS = 1.0
MOST_CELLS = 10**9  # that the dense program may rewrite in a replicate; a larger job is redrawn
TARGET = 2


def spread(rng: np.random.Generator, low: float, high: float) -> int:
    """Uniform in the logarithm."""
    return round(np.exp(rng.uniform(np.log(low), np.log(high))))


def drawn_group(rng: np.random.Generator, size: int, actions: int) -> dict:
    widest = spread(rng, 1, max(2, actions / 4))
    group = {
        "size": size,
        "rule": str(rng.choice(["gci", "gci", "pairwise", "reinforcement"])),
        "window": {"integers": [1, widest]} if rng.random() < 0.5 else widest,
    }
    if rng.random() < 0.4:
        group["precision"] = round(rng.uniform(0.5, 2), 2)
    if rng.random() < 0.25:
        group["noise"] = round(10 ** rng.uniform(-4, -2), 5)
    if rng.random() < 0.4:
        group["initial"] = {"shape": {"dirichlet": 1.0}, "shared": rng.random() < 0.5}
    return group


def drawn_scenario(rng: np.random.Generator) -> dict:
    players, groups = spread(rng, 3, 200), int(rng.choice([1, 1, 2, 3]))
    actions, size = spread(rng, max(3, players / 2), 600), spread(rng, 3 * players + 20, 20000)
    rounds = [{"players": players}, {"players": {"poisson": players}}]
    rounds.append({"players": players, "per_period": "all"})
    small_world = {"type": "small_world", "degree": 2 * spread(rng, 1, 10), "rewire": 0.1}
    return {
        "game": {"type": str(rng.choice(["lupi", "lupi", "slupi"])), "actions": actions},
        "rounds": rounds[rng.integers(3)],
        "population": {
            name: drawn_group(rng, size // groups + 1, actions) for name in "abc"[:groups]
        },
        "information": {"network": "complete" if rng.random() < 0.5 else small_world},
        "periods": spread(rng, 50, 50000),
        "replicates": 1,
        "seed": 1,
    }


def dense_cells(scenario: dict) -> float:
    """Roughly, counting a power as ten."""
    groups, rounds = scenario["population"].values(), scenario["rounds"]
    size, actions, cells = sum(group["size"] for group in groups), scenario["game"]["actions"], 0
    complete = scenario["information"]["network"] == "complete"
    for group in groups:
        reinforcements = 1.0
        if "per_period" in rounds and complete and group["rule"] == "gci":
            reinforcements = size / rounds["players"]
        width = group["window"] if isinstance(group["window"], int) else actions / 8
        each = reinforcements * 2 * width + actions * ("noise" in group or "per_period" in rounds)
        cells += group["size"] * each * (10 if any("precision" in g for g in groups) else 1)
    return cells * scenario["periods"]


def ratio(scenario: dict, path: Path) -> float:
    path.write_text(yaml.safe_dump(scenario), encoding="utf-8")
    work = Workload(path)
    replicates = max(1, round(DENSE_SECONDS / compare.dense_seconds(work, 1, with_network=False)))
    return compare.dense_seconds(work, replicates) / compare.imitari_seconds(path, replicates)


def main(count: int = 100, seed: int = 8) -> bool:
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "drawn.yaml")
        for index in range(count):
            rng = np.random.default_rng([seed, index])
            while dense_cells(scenario := drawn_scenario(rng)) > MOST_CELLS:
                pass
            ratios.append(ratio(scenario, path))
            if ratios[-1] < TARGET:
                bare = ratio(scenario | {"record": {"periods": 2}}, path)
                print(f"{ratios[-1]:.1f}×, and {bare:.1f}× recording the ends alone: {scenario}")
    shown = " | ".join(f"{each:.1f}" for each in np.quantile(ratios, [0, 0.1, 0.5, 0.9]))
    missed = sum(each < TARGET for each in ratios)
    print(f"\n| scenarios | under {TARGET}× | least | 10% | median | 90% |\n{'|---' * 6}|")
    print(f"| {count} | {missed} | {shown} |")
    return missed > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
