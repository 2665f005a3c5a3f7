import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from imitari.cli.main import app
from imitari.common.spec import UserError

RPS = "{type: matrix, payoffs: [[1, 0, 2], [2, 1, 0], [0, 2, 1]]}"


@pytest.fixture
def describe(tmp_path):
    plays = zip("rpsrrpssprps", "psprsrprrsrr", strict=True)
    rows = [f"{t};{i};{a};real" for t, both in enumerate(plays, 1) for i, a in enumerate(both)]
    (tmp_path / "a.csv").write_text("\n".join(["Period;Subject;Hand;Part", "0;0;r;trial", *rows]))
    command = ["describe", str(tmp_path / "a.csv"), "--game", RPS, "--column", "action=hand"]

    def invoke(*options):
        arguments = [*command, "--where", "part=real", *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return invoke


def test_tables(describe):
    shown = describe("--labels", "r,p,s")
    assert shown.startswith("Read 1 session, 2 subjects, 12 periods and 24 choices.")
    for part in ("Left out 1 row", "Hit rate", "placebo", "clustered on 2 subjects"):
        assert part in shown


def test_json(describe):
    found = json.loads(describe("--labels", "r=1,p=2,s=3", "--json", "--block", "6"))
    assert found["data"]["choices"] == 24
    assert list(found["table"]) == ["all", "1–6", "7–12", "equilibrium"]
    assert found["table"]["all"]["mean"] == pytest.approx((10 + 2 * 7 + 3 * 7) / 24)
    assert found["table"]["equilibrium"]["hit_rate"] == pytest.approx(5 / 9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--column", "acton=x"], "Did you mean 'action'"),
        (["--column", "session"], "action=x"),
        (["--sees", "all"], "--sees"),
        (["--labels", "r,p"], "3 different labels"),
        (["--labels", "r,p,x"], "line 6, column 'Hand': 's' is none of the labels"),
    ],
)
def test_bad_options(describe, options, message):
    with pytest.raises(UserError, match=message):
        describe(*options)


def test_several_files_are_pooled_and_their_sessions_kept_apart(imitari, tmp_path):
    files = [str(tmp_path / name) for name in ("a.csv", "b.csv")]
    for file, (first, second) in zip(files, ((1, 2), (3, 3)), strict=True):
        Path(file).write_text(f"period,subject,action\n1,1,{first}\n1,2,{second}\n")
    found = json.loads(imitari("describe", *files, "--game", RPS, "--json")[1])
    assert (found["data"]["sessions"], found["data"]["subjects"]) == (2, 4)
    assert found["table"]["all"]["mean"] == 2.25
    assert "given twice" in imitari("describe", files[0], files[0], "--game", RPS)[2]
