"""Times each fast path against the next best way: python benchmarks/fast_paths.py"""

import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

from imitari.abm.engine.fast import selection, stores
from imitari.abm.engine.fast.store_needs import StoreNeeds
from imitari.runs import run

HERE = Path(__file__).parent


def plain_learning(rule: Any, members: Any, env: Any) -> Any:
    members.reinforcements.collect = rule.learning_kernel(members, env, None)
    return stores.bind(stores.learn_by_rule, members.reinforcements)


def never(name: str) -> Any:
    return patch.object(selection, name, return_value=None)


def plainly(name: str) -> Any:
    return patch.object(stores, name, plain_learning)


ONE, BRIEF = {"replicates": 1}, {"replicates": 1, "periods": 500}
FEW_LEARN = {"population.a.size": 20_000, "periods": 1000, "replicates": 20}
UNMENDED = patch.object(StoreNeeds, "most_changes", return_value=0)
# What is left out, where, and how.
CASES = [
    ("any (`engine: plain`)", "workloads/lab", ONE, never("_known")),
    ("any (`engine: plain`)", "corners/small_network", {"replicates": 200}, never("_known")),
    ("shared rows", "workloads/precision", {"replicates": 4}, never("few_values")),
    ("fast rows", "corners/precision_network", ONE, never("_has_fast_store")),
    ("urns", "workloads/lab", {"replicates": 10}, patch.object(selection, "_suits_rows")),
    ("imitation from the winners", "corners/few_players", BRIEF, plainly("imitation_kernel")),
    ("role models from the winners", "corners/pairwise", ONE, plainly("role_model_kernel")),
    ("the Poisson sampler", "workloads/convergence", ONE, never("_suits_sampler")),
    ("the small-game loop", "corners/tiny_game", {}, never("_suits_small_game_loop")),
    ("the mended mean", "corners/reinforcement", FEW_LEARN, UNMENDED),
]


def seconds(workload: str, overrides: dict[str, Any], change: AbstractContextManager) -> float:
    with change:
        started = time.perf_counter()
        run(HERE / f"{workload}.yaml", workers=1, overrides=overrides)
        return time.perf_counter() - started


if __name__ == "__main__":
    print("| without | workload | times as long |\n|---|---|---|")
    for name, workload, overrides, change in CASES:
        pairs = [
            [seconds(workload, overrides, each) for each in (nullcontext(), change)]
            for _ in range(3)
        ]
        fast, slow = map(min, zip(*pairs, strict=True))
        print(f"| {name} | `{Path(workload).name}` | {slow / fast:.1f} |", flush=True)
