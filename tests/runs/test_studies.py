import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs import SMALL, SWEEP, fine_grained
from scipy import stats

from imitari.abm.recording.record import Record
from imitari.runs import ResultsError, evaluate, run, studies

WINDOW = "population.a.window"


def interval(values):
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    return pytest.approx([(low + high) / 2, (high - low) / 2])


def final(results, point, group="all"):
    rows = results.metrics.query("point == @point and group == @group")
    return rows[rows.period == rows.period.max()].mean_action.to_numpy()


def test_treatments_share_their_populations_and_networks():
    grid = {"population.b.rule": ["gci", "reinforcement"], "periods": [3, 9]}
    agents = run(SMALL | {"sweep": {"grid": grid}}).agents
    drawn = ["window", "node", "degree"]
    assert (agents.groupby(["replicate", "agent"])[drawn].nunique() == 1).all(axis=None)
    assert (agents.groupby("agent")[drawn].nunique().max() > 1).all()


def test_a_point_of_a_sweep_is_that_scenario_alone():
    alone = run(SMALL, overrides={WINDOW: 3}).metrics
    within = run(SMALL | {"sweep": {"grid": {WINDOW: [1, 3]}}}).table("metrics", point=1)
    pd.testing.assert_frame_equal(within.assign(point=0), alone, check_exact=True)


def test_summaries_of_a_divided_point_agree_with_its_rows(monkeypatch):
    fine_grained(monkeypatch)
    results = run(SWEEP, overrides={"population.a.size": 30, "rounds.players": {"poisson": 3}})
    rows = results.metrics.query("point == 0 and group == 'a'")
    summary = results.summary.iloc[0]
    last = rows.query("period == 12").distance_equilibrium
    assert [summary.distance_equilibrium, summary.distance_equilibrium_ci] == interval(last)
    mean = results.strategies.query("point == 0 and group == 'a' and period == 12")
    assert mean.probability @ mean.action == pytest.approx(final(results, 0, "a").mean())


@pytest.mark.parametrize("arriving", [12, 13])
def test_runs_that_never_arrive_are_counted(monkeypatch, arriving):
    fine_grained(monkeypatch)
    overrides = {"rounds.players": {"poisson": 3}, "population.a.size": 30, "replicates": 25}
    metrics = run(SMALL, overrides=overrides).table("metrics", group="all")
    within = np.sort(metrics.groupby("replicate").distance_equilibrium.min())[arriving - 1]
    results = run(SMALL, overrides=overrides | {"record.within": within})
    near = results.metrics.query("group == 'all' and distance_equilibrium <= @within")
    times = near.groupby("replicate").period.min().reindex(range(25))
    assert times.count() == arriving
    np.testing.assert_equal(
        results.table("outcomes", group="all").time_to_within.values, times.values
    )
    summary = results.summary.iloc[-1]
    assert summary.share_within == times.count() / 25
    np.testing.assert_equal(summary.median_time_to_within, np.sort(times)[12])


def test_the_twin_difference_is_a_paired_t_interval():
    cases = [{"periods": 5}, {WINDOW: {"choice": [1, 5]}}, {"periods": 5}]
    results = run(SMALL | {"twin": True, "replicates": 12, "sweep": {"cases": cases}})
    rows = results.difference().query("group == 'all'")
    assert rows[["point", "point_baseline"]].to_numpy().tolist() == [[0, 1], [2, 3], [4, 5]]
    for row in rows.itertuples():
        apart = final(results, row.point) - final(results, row.point + 1)
        assert [row.mean_action, row.mean_action_ci] == interval(apart)


def test_a_homogeneous_population_is_its_own_twin():
    rows = run(SMALL, overrides={WINDOW: 2, "twin": True}).difference()
    assert (rows[["mean_action", "mean_action_ci", "dispersion"]] == 0).all(axis=None)


def test_differences_along_any_path():
    results = run(SMALL | {"sweep": {"grid": {WINDOW: [1, 2, 3], "periods": [4, 8]}}})
    rows = results.difference(WINDOW, baseline=2).query("group == 'a'")
    assert dict(zip(rows.point, rows.point_baseline, strict=True)) == {0: 2, 1: 3, 4: 2, 5: 3}
    with pytest.raises(ResultsError, match="twin: true"):
        results.difference()


def test_outcomes_by_trait_take_the_replicate_as_the_unit():
    results = run(SMALL, overrides={"replicates": 15})
    means = results.agents.pivot_table("wins", "replicate", "window")
    for row in results.by_trait("window").itertuples():
        assert [row.wins, row.wins_ci] == interval(means[row.window].dropna())
    with pytest.raises(ResultsError, match="'window'"):
        results.by_trait("windw")


def test_a_continuous_trait_is_cut_into_equal_ranges():
    results = run(SMALL, overrides={"population.*.noise": {"uniform": [0, 1]}, "replicates": 16})
    eighths = np.sort(results.agents.noise).reshape(8, -1).mean(axis=1)
    assert results.by_trait("noise").noise.tolist() == pytest.approx(eighths)


def test_intervals_cover_when_the_agents_of_a_replicate_move_together():
    rng, (studies_run, replicates, agents) = np.random.default_rng(0), (2000, 4, 10)
    values = rng.normal(size=(studies_run, replicates, 1)) + rng.normal(
        size=(studies_run, replicates, agents)
    )
    index = np.indices(values.shape).reshape(3, -1)
    frame = pd.DataFrame({"point": 0, "replicate": index[1], "agent": index[2], "group": index[0]})
    frame = frame.astype({"group": str}).assign(
        **dict.fromkeys(studies.AGENT_OUTCOMES, values.ravel())
    )
    rows = studies.by_trait(frame, ["group"])
    assert (
        stats.binomtest(int((rows.wins.abs() < rows.wins_ci).sum()), studies_run, 0.95).pvalue
        > 1e-3
    )


def test_twin_intervals_cover_the_difference_in_simulations():
    sweep = {"grid": {"seed": list(range(120))}}
    results = run(
        SMALL | {"twin": True, "sweep": sweep, "record": {}, "replicates": 8, "information": {}},
        workers=1,
    )
    rows = results.difference().query("group == 'a'")
    covered = (rows.mean_action - rows.mean_action.mean()).abs() < rows.mean_action_ci
    assert stats.binomtest(int(covered.sum()), len(rows), 0.95).pvalue > 1e-3


def test_evaluate_gives_the_final_means_of_a_run():
    outcomes = evaluate(SWEEP, {WINDOW: np.int64(2)}, seed=np.int64(7))
    results = run(SMALL, overrides={WINDOW: 2, "seed": 7})
    assert outcomes["mean_action"] == pytest.approx(final(results, 0).mean())
    assert outcomes["b.mean_action"] == pytest.approx(final(results, 0, "b").mean())


def test_the_salib_example():
    pytest.importorskip("SALib")
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/sensitivity.py"))
    total = example["indices"](16)["ST"]
    # On a complete network everyone hears of the winner anyway.
    assert total.pop("information.broadcast") == 0
    assert (total > 0).all()


@given(st.integers(1, 300) | st.integers(1, 10**12), st.integers(2, 200))
def test_the_recorded_periods_rise_from_0_to_the_last(last, count):
    periods = Record(periods=count).schedule(last, 10)
    assert (periods[0], periods[-1], len(periods)) == (0, last, min(count, last + 1))
    assert (np.diff(periods) > 0).all()
