"""A seed gives one history, until HISTORY_VERSION is raised.

After a change that is meant, raise it in runs/versions.py and run: make generated
"""

import pytest
from histories import paths, pins
from histories.cases import CASES

from imitari.runs.versions import HISTORY_VERSION

PINS = pins.read()["pins"]


def test_the_pins_are_of_this_history_version():
    assert pins.read()["version"] == HISTORY_VERSION


@pytest.mark.parametrize("name", CASES)
def test_a_seed_gives_the_pinned_history(name, forget_plugins):
    case = CASES[name]
    if case.plugin:
        case.plugin()
    assert name in PINS, "run: make generated"
    digest, end_state = PINS[name]
    assert pins.history(name) == [digest, pytest.approx(end_state, rel=0, abs=pins.ROUNDING)]
    unlogged = pins.played(name)  # which may take shortcuts
    assert case.path in (None, paths.taken(unlogged))
    assert pins.end_state(unlogged) == pytest.approx(end_state, rel=0, abs=pins.ROUNDING)


def test_paths_change_at_the_pinned_sizes():
    found = pins.thresholds()
    assert found == {name: PINS[name] for name in found}


def test_a_pin_is_rewritten_only_under_a_higher_version(tmp_path):
    file = tmp_path / "pins.json"
    file.write_text('{"version": 1, "pins": {"a": ["ab", 1.5], "gone": "rows"}}')
    pins.write({"a": ["ab", 1.5 + 1e-9], "new": "urns"}, 1, file)
    first = {"version": 1, "pins": {"a": ["ab", 1.5], "new": "urns"}}
    assert pins.read(file) == first
    for changed in ({"a": ["cd", 1.5]}, {"a": ["ab", 1.6]}, {"new": "rows"}):
        with pytest.raises(SystemExit, match="raise HISTORY_VERSION"):
            pins.write(changed, 1, file)
    assert pins.read(file) == first
    pins.write({"a": ["cd", 1.6]}, 2, file)
    assert pins.read(file) == {"version": 2, "pins": {"a": ["cd", 1.6]}}
    with pytest.raises(SystemExit, match="the pins are of 2"):
        pins.write({"a": ["cd", 1.6]}, 1, file)
