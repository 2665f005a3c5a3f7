"""What the selector does not know gets the plain path."""

import numpy as np
import pytest

from imitari.abm.engine.fast import selection
from imitari.abm.engine.fast.selection import choose_path
from imitari.abm.information import Information
from imitari.abm.rounds import Rounds
from imitari.abm.setup import Setup
from imitari.agents.initial import Initial
from imitari.agents.learning.rule import RULES
from imitari.agents.rules.gci import Gci
from imitari.runs import run
from imitari.scenarios import load_scenario

LAB = {
    "game": {"type": "lupi", "actions": 9},
    "rounds": {"players": {"poisson": 4}},
    "population": {"a": {"size": 40, "window": 2}},
    "periods": 5,
    "seed": 1,
}
FAST = "fast, with the Poisson sampler, shared rows for a"
PLAIN = "plain, with a row for each agent"


def path_of(overrides=None):
    return choose_path(load_scenario(LAB, overrides).setup(), identified=False).in_words()


def test_a_user_can_force_the_plain_path():
    assert (path_of(), path_of({"engine": "plain"})) == (FAST, PLAIN)
    state = load_scenario(LAB, {"engine": "plain"}).model().simulation.members["a"].state
    assert state.choose.owner.attractions.shape == (40, 9)


def test_both_paths_can_be_swept():
    results = run(LAB | {"sweep": {"grid": {"engine": ["auto", "plain"]}}}, workers=1)
    predicted = results.strategies.groupby("point")["predicted"].apply(list)
    assert results.points["engine"].tolist() == ["auto", "plain"] and predicted[0] == predicted[1]


@pytest.mark.parametrize(
    ("kind", "path", "value"),
    [
        (Setup, "replicates", 2),
        (Rounds, "rounds.per_period", 2),
        (Information, "information.broadcast", 0.5),
        (Gci, "population.a.noise", 0.1),
        (Initial, "population.a.initial.weight", 2),
    ],
)
def test_a_key_that_is_not_listed_gives_the_plain_path_once_it_is_used(
    kind, path, value, monkeypatch
):
    assert path_of({path: value}) == FAST
    fewer = selection.KNOWN_KEYS[kind].replace(path.rpartition(".")[2], "")
    monkeypatch.setitem(selection.KNOWN_KEYS, kind, fewer)
    assert (path_of(), path_of({path: value})) == (FAST, PLAIN)


def test_a_rule_that_is_not_listed_plays_the_plain_history(monkeypatch):
    class Newer(Gci):
        rule: str = "newer"

    monkeypatch.setitem(RULES.members, "newer", Newer)
    assert path_of({"population.a.rule": "newer"}) == PLAIN
    models = [
        load_scenario(LAB, overrides).model()
        for overrides in ({"population.a.rule": "newer"}, {"engine": "plain"})
    ]
    for model in models:
        model.advance(20)
    assert np.array_equal(models[0].strategy(), models[1].strategy())
