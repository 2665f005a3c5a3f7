import numpy as np
import pytest
from scipy import stats

from imitari.visualization import NothingToDraw, plot_sweep, plot_twin
from imitari.visualization.figures import sweeps

WINDOW, WEIGHT, RULE, NOISE = (
    f"population.a.{name}" for name in ("window", "initial.weight", "rule", "noise")
)


def ticks(axes):
    return [tick.get_text().replace("\n", " ") for tick in axes.get_xticklabels()]


def outcomes(results, column="distance_equilibrium"):
    return results.points.merge(results.summary).set_index(list(results.points)[1:])[column]


@pytest.fixture(scope="module")
def grid(small):
    return small(sweep={"grid": {RULE: ["gci", "pairwise"], WEIGHT: [1000, 1, 10]}})


def test_numbers_go_across_in_order_and_names_into_series(grid):
    axes = plot_sweep(grid).axes[0]
    assert axes.get_xscale() == "log"
    for line, rule in zip(axes.lines, ["gci", "pairwise"], strict=True):
        assert list(line.get_xdata()) == [1, 10, 1000]
        np.testing.assert_allclose(line.get_ydata(), outcomes(grid)[rule].sort_index())


def test_a_heat_map_puts_each_point_in_its_cell(grid):
    axes = plot_sweep(grid, "mean_action", over=[RULE, WEIGHT], kind="map").axes[0]
    assert ticks(axes) == ["gci", "pairwise"]
    np.testing.assert_allclose(
        axes.images[0].get_array(), outcomes(grid, "mean_action").unstack().T
    )


def test_a_path_without_a_place_is_averaged_over_and_named(grid):
    figure = plot_sweep(grid, over=WEIGHT)
    assert figure.get_supxlabel() == "Means over rule"
    expected = outcomes(grid).groupby(WEIGHT).mean()
    np.testing.assert_allclose(figure.axes[0].lines[0].get_ydata(), expected)


def test_chosen_groups_keep_their_values_and_colours(small):
    population = {name: {"size": 10} for name in "abc"}
    grid = {WEIGHT: [1, 10], WINDOW: [1, 2], NOISE: [0, 0.1]}
    results = small(population=population, sweep={"grid": grid})
    every = plot_sweep(results, over=WEIGHT).axes[0].lines
    chosen = plot_sweep(results, over=WEIGHT, group=["b", "c"]).axes[0].lines
    for line, expected in zip(chosen, every[1:3], strict=True):
        assert line.get_color() == expected.get_color()
        np.testing.assert_array_equal(line.get_ydata(), expected.get_ydata())
    with pytest.raises(NothingToDraw, match="no place left"):
        plot_sweep(results, group=["b", "c"])


def test_points_that_never_arrive_are_marked(small):
    results = small(sweep={"grid": {WEIGHT: [1, 1e6]}}, record={"within": 0.5})
    never, arrived = plot_sweep(results, "median_time_to_within").axes[0].lines
    assert list(never.get_xdata()) == [1e6]
    assert np.isfinite(arrived.get_ydata()).tolist() == [True, False]


def test_a_third_path_makes_panels(small):
    paths = {WINDOW: [1, 2, 3], RULE: ["gci", "pairwise"], "information.own_round": [True, False]}
    figure = plot_sweep(small(sweep={"grid": paths}))
    assert [axes.get_title("left") for axes in figure.axes] == ["own_round True", "own_round False"]


@pytest.mark.parametrize(
    ("sweep", "names"),
    [
        ({"cases": [{"label": "wide", WINDOW: 3}, {"label": "$^$"}]}, ["wide", r"\$^\$"]),
        (
            {"cases": [{}, {WINDOW: 3}, {RULE: "pairwise"}]},
            ["as written", "window 3", "rule pairwise"],
        ),
        ({"grid": {WINDOW: [2, {"integers": [1, 3]}]}}, ["2", "{integers: [1, 3]}"]),
    ],
)
def test_cases_and_values_that_are_not_numbers_are_named(small, sweep, names):
    assert ticks(plot_sweep(small(sweep=sweep)).axes[0]) == names


def test_a_sample_is_a_scatter_for_each_path(small):
    ranges = {WEIGHT: {"range": [1, 1000], "scale": "log"}, NOISE: [0, 1]}
    results = small(sweep={"sample": {"method": "sobol", "points": 8, "ranges": ranges}})
    figure = plot_sweep(results)
    assert [axes.get_xscale() for axes in figure.axes] == ["log", "linear"]
    for axes, path in zip(figure.axes, ranges, strict=True):
        np.testing.assert_allclose(
            axes.lines[0].get_data(), [results.points[path], outcomes(results)]
        )


@pytest.mark.parametrize("most_rows", [1, 10**6])
def test_the_twin_difference_is_a_paired_t_interval(small, monkeypatch, most_rows):
    monkeypatch.setattr(sweeps, "MOST_ROWS", most_rows)
    windows = [{"integers": [1, 5]}, {"choice": [1, 9]}]
    results = small(twin=True, sweep={"grid": {WINDOW: windows}})
    runs = results.outcomes.pivot(index="point", columns="replicate", values="mean_action")
    bars = plot_twin(results, "mean_action").axes[0].collections[0].get_segments()
    for bar, point in zip(bars, [0, 2], strict=True):
        paired = stats.ttest_rel(runs.loc[point], runs.loc[point + 1])
        np.testing.assert_allclose(bar[:, 1], paired.confidence_interval())
