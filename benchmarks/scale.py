"""How time and memory grow with the job, and the largest jobs. Each runs in a process of its own."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

WORKLOADS = Path(__file__).parent / "workloads"
WINDOWS = {"integers": [1, 10]}
MEASURE = """
import json, resource, sys, time
from imitari.runs import run
source, overrides = json.loads(sys.argv[1])
run("three_rules", workers=1, overrides={"periods": 2, "replicates": 1}).strategies
idle, times = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, []
while sum(times) < 3 and len(times) < 3:
    started = time.perf_counter()
    run(source, workers=1, overrides=overrides).strategies
    times.append(time.perf_counter() - started)
peak, unit = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, 1 if sys.platform == "darwin" else 1024
print(json.dumps([min(times), peak * unit / 1e6, (peak - idle) * unit / 1e6]))
"""
BASE = {
    "game": {"type": "lupi", "actions": 99},
    "rounds": {"players": 25, "per_period": "all"},
    "population": {"a": {"size": 5000, "rule": "gci", "window": WINDOWS}},
    "information": {"network": {"type": "small_world", "degree": 10, "rewire": 0.1}},
    "periods": 500,
    "replicates": 4,
    "seed": 1,
}
TENFOLD = {
    "agents": {"population.a.size": 50_000},
    "actions": {"game.actions": 990},
    "periods": {"periods": 5000},
    "replicates": {"replicates": 40},
    "edges": {"information.network.degree": 100},
}
LARGEST = {
    "ten million agents, complete network, all play, 10 periods": {
        "population.a.size": 10**7,
        "information.network": "complete",
        "periods": 10,
        "replicates": 1,
    },
    "a million agents, small world, all play, 100 periods": {
        "population.a.size": 10**6,
        "periods": 100,
        "replicates": 1,
    },
}


def measure(source, overrides=None):
    """Seconds, peak megabytes, and those above what the idle program holds."""
    command = [sys.executable, "-c", MEASURE, json.dumps([source, overrides])]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def dense_seconds(overrides=None):
    import compare
    from yardsticks.workload import Workload

    from imitari.scenarios import load_scenario

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "grown.yaml")
        path.write_text(load_scenario(BASE, overrides).to_yaml(), encoding="utf-8")
        work = Workload(path)
    return compare.dense_seconds(work, work.replicates, with_network=False)


def main():
    # All of ours come first, as a child process inherits the peak memory of this one.
    (seconds, _, added), grown = measure(BASE), [measure(BASE, each) for each in TENFOLD.values()]
    jobs = {name: (str(WORKLOADS / f"{name}.yaml"),) for name in ("field", "field_mixed")}
    jobs |= {name: (BASE, each) for name, each in LARGEST.items()}
    found, dense = {name: measure(*job) for name, job in jobs.items()}, dense_seconds()

    print(
        f"| ten times the | time (base {seconds:.2f} s) | added memory (base {added:.0f} MB)",
        end="",
    )
    print(f" | the dense program's time (base {dense:.1f} s) |\n|---|---|---|---|")
    for (name, overrides), ours in zip(TENFOLD.items(), grown, strict=True):
        ratios = (ours[0] / seconds, ours[2] / added, dense_seconds(overrides) / dense)
        print(f"| {name} |" + "".join(f" {each:.1f}× |" for each in ratios), flush=True)

    print("\n| job | seconds | peak MB |\n|---|---|---|")
    for name, (seconds, peak, _) in found.items():
        print(f"| {name} | {seconds:.2f} | {peak:,.0f} |")
    ratio = found["field_mixed"][0] / found["field"][0]
    print(
        f"\nfield_mixed takes {ratio:.1f}× the time of field (target: under 4×, and under 1,000 MB)."
    )


if __name__ == "__main__":
    main()
