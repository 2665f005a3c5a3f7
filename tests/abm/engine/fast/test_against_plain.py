"""Each fast path gives the plain path's distribution."""

import numpy as np
import pytest
from histories.cases import CASES, ROUNDS, RULES, SHORTCUTS, STORES

from imitari.abm.engine.fast.selection import choose_path
from imitari.runs import run
from imitari.scenarios import load_scenario

RUNS = 4000
LIMIT = 4.6  # standard errors: of about 2,000 comparisons, one would pass it once in 100
CHEAP = 3000  # agents × actions


def is_compared(case):
    setup = load_scenario(case.data).setup()
    paths = choose_path(setup, identified=False).groups.values()
    fast = any(each.needs or each.trait_values for each in paths)
    return fast and setup.size * setup.environment.actions <= CHEAP


NAMES = [*STORES, *SHORTCUTS, *ROUNDS, *RULES, "one way", "broadcast", "ring and broadcast"]


def ends(data, engine, seed):
    """For each run: the last metrics, and for the runs together the last strategies."""
    overrides = {"periods": 6, "replicates": RUNS, "record.periods": 2, "seed": seed}
    results = run(data, overrides=overrides | {"engine": engine}, workers=1)
    return results.table("strategies", period=6), results.outcomes


def gaps(data, plain_data=None):
    """In standard errors, of the mean probabilities, and of the mean and spread of the mean action."""
    (fast, fast_runs), (plain, plain_runs) = (
        ends(data, "auto", 1),
        ends(plain_data or data, "plain", 2),
    )
    count = fast_runs["replicate"].nunique()
    likely = plain["probability"] * count > 40  # the rest are too skewed for a normal test
    error = np.hypot(fast["sd"], plain["sd"]) / np.sqrt(count) + 1e-12
    found = list(((fast["probability"] - plain["probability"]) / error)[likely])
    for group, runs in plain_runs.groupby("group", observed=True):
        pair = runs["mean_action"], fast_runs.loc[fast_runs["group"] == group, "mean_action"]
        for one, other in (pair, [abs(each - pair[0].mean()) for each in pair]):
            found.append((one.mean() - other.mean()) / (np.hypot(one.sem(), other.sem()) + 1e-12))
    return np.abs(found)


@pytest.mark.parametrize("name", [name for name in NAMES if is_compared(CASES[name])])
def test_a_fast_path_gives_the_plain_distribution(name):
    assert gaps(CASES[name].data).max() < LIMIT


@pytest.mark.parametrize("name", ["stamped row", "shared urn", "walk"])
def test_the_comparison_catches_a_window_that_is_one_wider(name):
    data = CASES[name].data
    wider = data | {"population": {"g0": data["population"]["g0"] | {"window": 4}}}
    assert gaps(data, wider).max() > LIMIT
