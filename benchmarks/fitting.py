"""How fast models are fitted. Takes about two minutes, most of it in the NumPy yardsticks."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import plain_fits
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from imitari.estimation import fit
from imitari.estimation.inference.recovery import setups_of
from imitari.estimation.inference.simulating import experiments
from imitari.estimation.likelihood.history import History
from imitari.scenarios import load_scenario

WINDOWS = (500, 2500)
STARTS = 6  # as many as the ten-parameter model is given


def simulated(*names: str, sessions: int) -> list[History]:
    setups = setups_of([load_scenario(name) for name in names], sessions)
    return [next(experiments(setup)) for setup in setups]


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    with threadpool_limits(1):  # threads only slow NumPy's small products
        started = time.perf_counter()
        result = job()
    return time.perf_counter() - started, result


def lab() -> None:
    data = simulated("lab", sessions=4)[0].data
    fit(data)  # compiles the kernel if need be
    seconds, _ = timed(lambda: fit(data.rows, data.game).to_dict())
    print(f"Lab design, with bootstrap and cross-validation: {seconds:.2f} s (target under 2 s)")


def lottery() -> None:
    data = simulated("lottery", sessions=1)[0].data
    counts = data.rows.groupby(["period", "action"], as_index=False)["count"].sum()
    (history,) = fit(counts, data.game, fixed={"window": 1}).histories
    ours, found = timed(lambda: fit(history.data, free={"window": WINDOWS}))
    shares, winners = history.shares.toarray(), np.full(len(history.periods), -1)
    won = history.data.rows.query("won > 0")
    winners[won["period"] - 1] = won["action"] - 1
    windows = range(WINDOWS[0], WINDOWS[1] + 1)
    plain, losses = timed(lambda: [plain_fits.gci_ssd(shares, winners, each) for each in windows])
    np.testing.assert_allclose(found.surface()["loss"], losses, rtol=1e-9)
    times = f"{ours:.2f} s against {plain:.1f} s"
    print(f"2,001 windows on the lottery: {plain / ours:.1f}× NumPy ({times}; target 10×)")


def many_rows() -> None:
    data = simulated("lab", sessions=7600)[0].data
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "choices.csv")
        data.rows[["session", "period", "subject", "action"]].to_csv(file, index=False)
        command = [sys.executable, "-m", "imitari.cli.main", "fit", file, "--game", "lab", "--json"]
        seconds, printed = timed(lambda: subprocess.check_output(command))
    assert json.loads(printed)["parameters"]["window"] > 1
    print(f"{len(data.rows):,} rows of CSV, read and fitted: {seconds:.0f} s (target under 60 s)")


def rule_learning() -> None:
    histories = simulated("stahl_5x5", "stahl_3x3", sessions=1)
    options: dict[str, Any] = {"rule": "rule_learning", "method": "mle"}
    ours, found = timed(lambda: fit(histories, cross_validate=False, **options))
    whole, _ = timed(lambda: fit(histories, **options))
    sessions, rng = plain_fits.as_sessions(histories), np.random.default_rng(0)
    usual = np.array([found.model.defaults[name] for name in plain_fits.NAMES])
    bounds = [(0, 1)] * 2 + [(0, None)] * 3 + [(0, 1), (1e-3, None), (0, 1), (0, None), (0, 1)]
    starts = [usual, *(usual * rng.uniform(0.5, 1, (STARTS - 1, len(usual))))]

    def loss(values: np.ndarray) -> float:
        return -plain_fits.rule_learning_likelihood(values, sessions)

    plain, least = timed(lambda: min(minimize(loss, each, bounds=bounds).fun for each in starts))
    print(
        f"Ten parameters, with the nested models: {ours:.1f} s (target under 10 s); "
        f"{whole:.1f} s with cross-validation"
    )
    print(
        f"The same from {STARTS} starts in NumPy: {plain / ours:.1f}× slower ({plain:.0f} s; "
        f"target 10×), reaching {-least:.2f} against {found.log_likelihood:.2f}"
    )


def main() -> None:
    for measure in (lab, lottery, many_rows, rule_learning):
        measure()


if __name__ == "__main__":
    main()
