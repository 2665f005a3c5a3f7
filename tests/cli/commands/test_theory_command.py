import json

import pytest
from typer.testing import CliRunner

from imitari.cli.main import app
from imitari.scenarios import ScenarioError


def theory(*arguments):
    return CliRunner().invoke(app, ["theory", *arguments], catch_exceptions=False).stdout


def test_equilibrium_of_a_scenario_gives_table_1():
    assert "mean 5.22, median 5, expected hit rate 0.74" in theory("equilibrium", "lab")


def test_equilibrium_says_when_there_is_none_or_several():
    assert "no symmetric mixed" in theory(
        "equilibrium", "{type: slupi, actions: 9}", "--players", "5"
    )
    assert "3 equilibria" in theory(
        "equilibrium", "{type: matrix, payoffs: [[2, 0], [0, 1]]}", "--players", "2"
    )


def test_payoffs_rest_points_and_paths_as_json():
    payoffs = json.loads(theory("payoffs", "lab", "--strategy", "nash", "--json"))
    assert payoffs["payoff"] == pytest.approx([1 / 27.9] * 99)
    (point,) = json.loads(
        theory("rest-points", "lab", "--noise", "1e-5", "--window", "3", "--json")
    )["rest_points"]
    assert point["strategy"][0] == pytest.approx(0.11223, abs=6e-6)
    path = json.loads(theory("replicator", "rock_paper_scissors", "--tau", "1", "--json"))
    assert path["strategies"][0] == pytest.approx([1 / 3] * 3)
    assert "scissors" in theory("rest-points", "rock_paper_scissors")


def test_a_bad_game_is_named():
    with pytest.raises(ScenarioError, match=r"game\.action: unknown key.*'actions'"):
        theory("payoffs", "{type: lupi, action: 9}", "--players", "3")
    with pytest.raises(ScenarioError, match="--players"):
        theory("payoffs", "{type: lupi, actions: 9}")
