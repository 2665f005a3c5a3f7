import io
import sys

import pytest
from jobs import TEXT


@pytest.mark.parametrize(
    ("encoding", "name", "sign"),
    [
        ("utf-8", "λ é", "±"),
        ("cp1252", r"\u03bb é", "±"),
        ("ascii", r"\u03bb \xe9", "+/-"),
    ],
)
def test_commands_print_in_any_encoding(imitari, tmp_path, monkeypatch, encoding, name, sign):
    scenario = tmp_path / "s.yaml"
    scenario.write_text(TEXT + "name: λ é\nreplicates: 3\nseed: 1\n", encoding="utf-8")
    output = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output)
        patch.setattr(sys, "stderr", output)
        run = ["run", str(scenario), "--out", str(tmp_path / "out"), "--no-report"]
        for command in (run, ["scenarios"], ["schema"], ["fit", "--help"], ["--help"]):
            assert imitari(*command)[0] == 0
    printed = output.buffer.getvalue().decode(encoding)
    assert f"Running {name}" in printed
    assert f" {sign}0." in printed
