"""Runs a scenario."""

import os
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from imitari.runs.claim import claimed, resumed
from imitari.runs.crews import hired, usable_workers
from imitari.runs.dispatch import dispatched
from imitari.runs.errors import IncompleteResults, RunError
from imitari.runs.plan import Plan
from imitari.runs.results import Results
from imitari.runs.storage import Folder, Memory
from imitari.scenarios import load_scenario
from imitari.scenarios.loading import Overrides, Source


def run(
    scenario: Source,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    overrides: Overrides = None,
    *,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Callable[[float], None] | None = None,
    started: Callable[[Plan, int, float], None] | None = None,
) -> Results:
    """Runs every replicate of every point of a scenario: a file, a bundled name or a dict.

    With `out`, results go to that folder as they finish, and an interrupted run carries on there.
    `workers` defaults to all cores; `scheduler` is the address of a Dask cluster to use instead.
    `overrides` sets dotted paths. `progress` is called with the share done, and `started`
    once, with the plan, the number of workers and the share that an earlier run did.

    A point that fails is left out with a warning, and listed in `Results.failures`. If all fail,
    `RunError` is raised.
    """
    loaded, folder = (
        load_scenario(scenario, overrides),
        None if out is None else Path(out).expanduser(),
    )
    plan = Plan(resumed(loaded, folder) if folder and not overwrite else loaded)
    workers = usable_workers(plan, workers, kept_bytes=0 if folder else plan.table_bytes)
    with ExitStack() as stack:
        crews = stack.enter_context(hired(plan, workers, scheduler))
        store = Memory(plan) if folder is None else Folder(
            plan, folder, stack.enter_context(claimed(folder, plan.scenario, overwrite))
        )  # fmt: skip
        if started:
            started(plan, workers, plan.share_before(store.progress.tasks))
        tasks = dispatched(plan, store.progress.tasks, crews, progress or (lambda share: None))
        for done in stack.enter_context(closing(tasks)):
            store.add(store.progress.take(plan, done) if done else {})
        tables = store.finish()
    results = Results(store.manifest, folder, {"points": plan.points, **tables}, plan.scenario)
    if len(results.manifest["failures"]) == plan.scenario.point_count:
        raise RunError(f"The run failed: {results.manifest['failures'][0]['cause']}")
    if results.gaps:
        warnings.warn(results.gaps, IncompleteResults, stacklevel=2)
    return results


def evaluate(scenario: Source, parameters: Mapping[str, Any], seed: int) -> dict[str, float]:
    """A plain function from parameters and a seed to outcomes, for SALib, an optimiser or the like.

    Gives the final metrics of the whole population, averaged over the scenario's replicates, and
    those of each group as `group.metric`.
    """
    loaded = load_scenario(scenario, {"sweep": None, "twin": False, **parameters, "seed": seed})
    rows = run(loaded, workers=1).arrow("summary").to_pylist()
    numbers = [
        {
            name: float("nan") if value is None else value
            for name, value in row.items()
            if name not in _NOT_OUTCOMES
        }
        for row in rows
    ]
    by_group = {
        f"{row['group']}.{name}": value
        for row, each in zip(rows, numbers, strict=True)
        for name, value in each.items()
    }
    return numbers[-1] | by_group


_NOT_OUTCOMES = ("point", "group", "replicates", "within", "verdict", "explanation", "notes")
