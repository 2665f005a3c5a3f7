import json
from pathlib import Path

import pandas as pd
import pytest

from imitari.common.spec import UserError
from imitari.estimation.fitting.pooling import histories_of
from imitari.estimation.reading import Layout, read_choices
from imitari.runs import run
from imitari.scenarios.yaml_text import write_yaml

LUPI = {"type": "lupi", "actions": 4}
BASE = {
    "game": LUPI,
    "rounds": {"players": 3, "per_period": 2},
    "population": {"all": {"size": 6, "rule": "gci", "window": 1}},
    "periods": 6,
    "replicates": 2,
    "seed": 1,
    "record": {"choices": True},
}


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def swept(grid, **changes):
    Path("s.yaml").write_text(write_yaml(BASE | changes | {"sweep": {"grid": grid}}))
    return run("s.yaml", "run", 1)


@pytest.mark.parametrize("base", ["none", "complete"])
def test_each_point_has_its_own_information(base):
    swept({"information.network": ["none", "complete"]}, information={"network": base})
    for point, sees in enumerate(["own_round", "everyone"]):
        layout = Layout(where=[f"point={point}"])
        assert histories_of("run", None, layout)[0].data.sees == sees
        assert read_choices("run", LUPI, layout).sees == sees


def test_describe_takes_the_game_and_information_of_its_point(imitari):
    results = swept({"game.actions": [2, 6]}, information={"network": "none"})
    results.choices.to_csv("a.csv", index=False)
    for source in (["run"], ["a.csv", "--game", "s.yaml"]):
        code, out, _ = imitari("describe", *source, "--where", "point=1", "--json")
        assert code == 0 and json.loads(out)["data"]["sees"] == "own_round"
        assert "Choose one" in imitari("describe", *source)[2]


@pytest.mark.parametrize(
    ("grid", "words"),
    [({"game.actions": [2, 6]}, "changes the game"), ({"rounds.players": [2, 3]}, "the players")],
)
def test_theory_refuses_a_sweep_of_its_subject(imitari, grid, words):
    Path("s.yaml").write_text(write_yaml(BASE | {"sweep": {"grid": grid}}))
    code, _, error = imitari("theory", "equilibrium", "s.yaml")
    assert code == 1 and words in " ".join(error.split())


def test_only_points_of_one_model_are_pooled():
    swept({"game.actions": [3, 4], "population.all.window": [1, 2]})
    with pytest.raises(UserError, match=r"differ in population\.all\.window"):
        histories_of("run")
    first, second = histories_of("run", None, Layout(where=["point=0,2"]))
    assert (first.game.actions, second.game.actions) == (3, 4)
    assert any("share a seed" in note for note in first.data.notes)


def test_a_tilde_is_the_home_folder_for_every_writer(imitari, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    swept({"seed": [1]})
    Path("mine").mkdir()
    Path("mine/report.html").write_text("mine")
    assert "is not from a fit" in " ".join(imitari("fit", "run", "--out=~/mine")[2].split())
    assert imitari("export", "~/run", "--out=~/tables")[0] == 0
    assert Path("tables/choices.csv").exists() and not Path("~").exists()


def test_a_sequence_of_games_may_not_start_late():
    games = [{"type": "matrix", "payoffs": [[each, 0], [0, 1]]} for each in (1, 5)]
    game = {"type": "sequence", "games": games, "periods": 2}
    table = pd.DataFrame(
        {"period": sorted([0, 1, 2, 3, 4] * 2), "subject": [1, 2] * 5, "action": 1}
    )
    rows = read_choices(table, game, Layout(where=["period>0"])).rows
    assert rows["payoff"].tolist() == [1] * 4 + [5] * 4
    with pytest.raises(UserError, match="starts at period 3"):
        read_choices(table, game, Layout(where=["period>2"]))


@pytest.mark.parametrize("heading", ["round", "day", "subsession.round_number", "t"])
def test_where_knows_a_column_by_its_role(heading):
    table = pd.DataFrame({heading: [0, 0, 1, 1], "subject": [1, 2] * 2, "action": [1, 2, 3, 4]})
    columns = {} if heading in ("round", "day") else {"period": heading}
    rows = read_choices(table, LUPI, Layout(columns=columns, where=["period>0"])).rows
    assert rows["action"].tolist() == [3, 4]


@pytest.mark.parametrize(
    "options",
    [
        ["--test-draws", "9"],
        ["--fix", "window=2", "--variants"],
        ["--fix", "window=2", "--individual"],
    ],
)
def test_bad_options_are_refused_before_the_fit(imitari, monkeypatch, options):
    swept({"seed": [1]})
    monkeypatch.setattr("imitari.estimation.fit", None)
    code, _, error = imitari("fit", "run", *options)
    assert code == 1 and "need" in error


def test_export_names_a_damaged_table(imitari):
    swept({"seed": [1]})
    Path("run/metrics.parquet").write_bytes(b"PAR1")
    code, _, error = imitari("export", "run")
    assert code == 1 and "metrics table cannot be read" in error


def test_overwrite_removes_exports_and_figures_and_nothing_else(imitari):
    swept({"seed": [1]})
    assert imitari("export", "run")[0] == imitari("report", "run", "--figures", "svg")[0] == 0
    mine = {Path("run/csv/mine.csv"), Path("run/figures/mine.svg")}
    for path in mine:
        path.touch()
    run("s.yaml", "run", 1, overwrite=True)
    assert {*Path("run/csv").iterdir(), *Path("run/figures").iterdir()} == mine
