"""How sweeps scale with workers and with points. Times are of the whole command, without drawing.

Needs two idle cores, and takes about three minutes.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

SMALL = {
    "game": {"type": "lupi", "actions": 20},
    "rounds": {"players": 10},
    "population": {"some": {"size": 30, "window": {"integers": [1, 3]}}},
    "periods": 50,
    "replicates": 4,
    "seed": 1,
}
HEAVY = SMALL | {"periods": 10**6, "replicates": 100}
SHORT = SMALL | {"periods": 10**4, "replicates": 200}


class Measure(NamedTuple):
    seconds: float
    peak_bytes: int  # resident, summed over the process and its children


def sweep_of(points: int) -> dict[str, Any]:
    weights = {"range": [1, 100], "steps": points}
    return SMALL | {"sweep": {"grid": {"population.some.initial.weight": weights}}}


def measure(scenario: dict[str, Any], workers: int | None) -> Measure:
    command = [sys.executable, "-m", "imitari.cli.main", "run", "job.yaml", "--no-report"]
    command += ["--workers", str(workers)] if workers else []
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        Path(folder, "job.yaml").write_text(json.dumps(scenario))
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in tree))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.2)
        seconds = time.perf_counter() - started
        if not Path(folder, "results/job/summary.parquet").exists():
            log.seek(0)
            raise RuntimeError(log.read())
    return Measure(seconds, peak)


def show_speed(name: str, one: Measure, more: Measure, target: str) -> None:
    times = f"{one.seconds:.1f} s against {more.seconds:.1f} s"
    print(f"{name}: {one.seconds / more.seconds:.2f}× ({times}; target {target})")


def main() -> None:
    measure(SMALL, 1)  # compiles the kernels if need be
    large = measure(sweep_of(10_000), 2)
    show_speed("10,000 small points, two workers", measure(sweep_of(10_000), 1), large, "1.7×")
    usual = sweep_of(500) | {"periods": 50_000}
    show_speed("500 points, two workers", measure(usual, 1), measure(usual, 2), "1.7×")
    show_speed("One heavy point, two workers", measure(HEAVY, 1), measure(HEAVY, 2), "1.7×")
    for name, job in (("A small job", SHORT), ("100 small points", sweep_of(100))):
        best = [min(measure(job, workers) for _ in range(3)) for workers in (1, None)]
        show_speed(f"{name}, default workers", *best, "no slower")
    small = measure(sweep_of(1000), 2)
    peaks = f"{large.peak_bytes / 1e6:.0f} MB against {small.peak_bytes / 1e6:.0f} MB"
    ratio = large.peak_bytes / small.peak_bytes
    print(f"Peak memory, 10,000 points against 1,000: {ratio:.2f}× ({peaks}; target flat)")


if __name__ == "__main__":
    main()
