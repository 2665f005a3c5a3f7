import numpy as np
import pytest
from jobs import SMALL
from scipy.stats import qmc

from imitari.runs import Plan
from imitari.scenarios import ScenarioError, load_scenario

WINDOW, NOISE = "population.a.window", "population.a.noise"


def swept(**sweep):
    return load_scenario(SMALL | {"sweep": sweep})


def points(**sweep):
    return Plan(swept(**sweep)).points.drop_columns("point").to_pydict()


def test_a_grid_changes_its_last_axis_fastest():
    assert points(grid={"periods": [5, 6], WINDOW: np.array([1, 2, 3])}) == {
        "periods": [5, 5, 5, 6, 6, 6],
        WINDOW: [1, 2, 3, 1, 2, 3],
    }


@pytest.mark.parametrize(
    ("axis", "values"),
    [
        ({"range": [0, 0.3], "steps": 4}, [0, 0.1, 0.2, 0.3]),
        ({"range": [1e-5, 1e-2], "steps": 4, "scale": "log"}, [1e-5, 1e-4, 1e-3, 1e-2]),
        ({"range": [1, 10], "steps": 4, "scale": "log", "integer": True}, [1, 2, 5, 10]),
    ],
)
def test_ranges(axis, values):
    assert points(grid={NOISE: axis})[NOISE] == values


def test_cases_show_what_they_leave_alone():
    cases = [{"label": "short", "periods": 2}, {"label": "wide", WINDOW: 5}]
    assert points(cases=cases) == {
        "label": ["short", "wide"],
        "periods": [2, 12],
        WINDOW: ["{integers: [1, 3]}", "5"],
    }


@pytest.mark.parametrize(
    ("method", "sampler"), [("latin_hypercube", qmc.LatinHypercube), ("sobol", qmc.Sobol)]
)
def test_samples_are_scipys_and_fill_every_stratum(method, sampler):
    ranges = {NOISE: [0, 2], WINDOW: {"range": [1, 4], "integer": True}}
    drawn = points(sample={"method": method, "points": 16, "ranges": ranges})
    assert drawn[NOISE] == pytest.approx(2 * sampler(2, rng=1).random(16)[:, 0])
    assert np.bincount(drawn[WINDOW]).tolist() == [0, 4, 4, 4, 4]


def test_any_path_can_be_swept():
    scenario = swept(
        grid={
            "information.network.degree": [4],
            "information.network": ["ring", {"type": "random"}],
            "population.*.rule": ["reinforcement"],
            f"{WINDOW}.integers.1": [7],
        }
    )
    setup = scenario.setup(1)
    assert (setup.network.type, setup.network.degree) == ("random", 4)
    assert {group.rule for group in setup.population.values()} == {"reinforcement"}
    assert setup.population["a"].window.integers == (1, 7)


def test_a_list_is_an_axis_only_under_grid():
    path, shape = "population.a.initial.shape", [1, 2, 3, 4, 5, 6]
    assert load_scenario(SMALL, {path: shape}).point_count == 1
    assert swept(cases=[{path: shape}]).point_count == 1
    assert swept(grid={path: [shape, "uniform"]}).setup().population["a"].initial.shape == shape
    with pytest.raises(ScenarioError):
        swept(grid={path: shape})


def test_the_twin_has_every_trait_at_its_mean():
    traits = {WINDOW: {"integers": [1, 4]}, "population.a.precision": {"uniform": [0.5, 2]}}
    scenario = load_scenario(SMALL, traits | {"twin": True})
    group = scenario.setup(1).population["a"]
    assert (scenario.values(1), group.window, group.precision) == ({"twin": True}, 3, 1.25)
