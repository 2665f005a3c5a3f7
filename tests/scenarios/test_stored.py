"""A stored scenario means the same whatever the defaults are."""

import json
import shutil
from pathlib import Path

import pytest
import random_scenarios
import scipy
from jobs import SMALL, assert_same
from pydantic import BaseModel

from imitari.agents.learning.rule import RULES
from imitari.runs import evaluate, load, run
from imitari.scenarios import load_scenario
from imitari.scenarios.yaml_text import read_yaml

DILEMMA = {"type": "matrix", "payoffs": [[3, -1], [5, 1]]}
SWEEPS = [
    {"grid": {"population.a.rule": ["gci", "pairwise"], "population.a.noise": [0, 0.1]}},
    {"grid": {"information.network": ["ring", "none", {"type": "scale_free", "degree": 2}]}},
    {"grid": {"population.*.similarity": ["lopsided", "exponential"]}},
    {"grid": {"game": [DILEMMA, {"type": "cupi", "actions": 5}, {"type": "beauty_contest", "actions": 9}]}},
    {"grid": {"game": [{"type": "sequence", "games": [{"type": "cupi", "actions": 4}] * 2, "periods": 2}]}},
    {
        "cases": [
            {"population.b.rule": "fictitious_play"},
            {"population.b.rule": "fictitious_play", "population.b.precision": 3},
            {"population.c": {"size": 2}},
        ]
    },
    {
        "sample": {"points": 3, "ranges": {"population.a.precision": [0.5, 2]}},
        "grid": {"population.b.rule": ["gci", "fictitious_play"]},
    },
]  # fmt: skip


def left_to_defaults(part, path=""):
    """The paths of values that validation filled in."""
    if isinstance(part, BaseModel):
        given = {name: getattr(part, name) for name in type(part).model_fields}
        unset = given.keys() - part.model_fields_set
        return {f"{path}.{name}" for name in unset} | left_to_defaults(given, path)
    parts = (
        enumerate(part) if isinstance(part, list) else part.items() if type(part) is dict else ()
    )
    return {found for key, each in parts for found in left_to_defaults(each, f"{path}.{key}")}


def assert_needs_no_default(stored):
    for point in range(stored.point_count):
        left = left_to_defaults(stored.setup(point)) - {".twin", ".sweep", ".defaults"}
        groups = stored.point_data(point)["population"]
        best = {
            f".population.{n}.precision" for n in groups if groups[n].get("choice") == "best_reply"
        }
        assert left == best  # which a best reply does not have


@pytest.mark.parametrize("twin", [False, True])
@pytest.mark.parametrize("sweep", [None, *SWEEPS])
def test_a_stored_sweep_leaves_nothing_to_a_default_and_is_the_same_job(sweep, twin, tmp_path):
    results = run(SMALL | {"sweep": sweep, "twin": twin, "replicates": 1}, tmp_path, workers=1)
    stored = load_scenario(tmp_path)
    assert_needs_no_default(stored)
    assert stored.fingerprint() == results.manifest["fingerprint"]
    assert_same(run(stored, workers=1), results)


@pytest.mark.parametrize("seed", range(40))
def test_so_does_any_single_scenario(seed):
    rules = [name for name, rule in RULES.members.items() if rule.__module__.startswith("imitari")]
    scenario = load_scenario(random_scenarios.scenario(seed, rules))
    stored = load_scenario(scenario.resolved())
    assert_needs_no_default(stored)
    assert stored.fingerprint() == scenario.fingerprint()


@pytest.mark.parametrize(
    ("game", "override"),
    [
        ({"type": "cupi", "actions": 5}, {"game.actions": 21}),
        ({"type": "all_pay", "prize": 5, "max_bid": 4}, {"game.max_bid": 9}),
    ],
)
def test_values_that_are_worked_out_follow_an_override_of_a_stored_scenario(
    game, override, tmp_path
):
    run(SMALL | {"game": game}, tmp_path)
    assert_same(run(tmp_path, overrides=override), run(SMALL | {"game": game}, overrides=override))


@pytest.mark.parametrize("name", ["guessing", "rules", "nash"])
def test_format_1_runs_again_with_the_meaning_that_it_had(name, tmp_path):
    """Then, the constant was 5, replies were noisy, nodes went as text and few equilibria were found."""
    folder = shutil.copytree(Path(__file__).parent / "format_1" / name, tmp_path / "old")
    old = load(folder)
    if name == "nash" and old.manifest["versions"]["scipy"] != scipy.__version__:
        assert old.scenario.setup().game.equilibria_sought == "some"
        pytest.skip("which equilibrium the solver finds depends on its version")
    for source in (folder / "scenario.yaml", old.scenario, tmp_path / "new"):
        again = run(source, tmp_path / "new", overwrite=True)
        assert again.choices.equals(old.choices)
        assert again.agents["node"].equals(old.agents["node"])
    assert json.loads((tmp_path / "new" / "manifest.json").read_text())["format_version"] == 2
    first = evaluate(folder, {}, seed=old.seed)["mean_action"]
    assert first == pytest.approx(old.summary["mean_action"][0])


def test_a_large_matrix_is_read_stored_and_read_again(tmp_path):
    rows = [[(i * j) % 7 - 0.25 for j in range(120)] for i in range(120)]
    (tmp_path / "game.csv").write_text("\n".join(";".join(map(str, row)) for row in rows))
    game = {"type": "matrix", "payoffs": {"file": str(tmp_path / "game.csv")}}
    run(SMALL | {"game": game}, tmp_path / "out")
    data, lines = read_yaml((tmp_path / "out" / "scenario.yaml").read_text())
    assert data["game"]["payoffs"] == rows
    assert lines["game.names"] == lines["game.payoffs.119"] + 1


def test_defaults_fill_only_what_is_left_out_and_a_slip_in_them_is_said():
    entries = [
        {
            "where": {"population.b.rule": "gci"},
            "values": {"population": {"b": {"variant": "wfd"}}},
        },
        {"values": {"periods": 99, "population": {"a": {"noise": 0.5}}}},
    ]
    sweep = {"grid": {"population.b.rule": ["gci", "pairwise"]}}
    scenario = load_scenario(SMALL | {"sweep": sweep, "defaults": entries})
    first, second = scenario.setup(0), scenario.setup(1)
    assert (first.population["b"].variant, second.population["a"].noise) == ("wfd", 0.5)
    assert first.periods == SMALL["periods"]
    assert "defaults" not in " ".join(scenario.in_words)
    slips = [{"where": {"populaton.b.rule": "gci"}, "values": {"population": {"z": {"noise": 1}}}}]
    said = " ".join(load_scenario(SMALL | {"sweep": sweep, "defaults": slips}).in_words)
    assert "populaton.b.rule" in said and "population.z" in said
