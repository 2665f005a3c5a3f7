import pytest
from jobs import SMALL

from imitari.abm.games import GAMES
from imitari.runs import run
from imitari.scenarios import ScenarioError, load_scenario

ONE_ROUND = {"rounds.players": 10}
RING = {"type": "ring", "degree": 4}


def words(overrides):
    return " ".join(load_scenario(SMALL, overrides).in_words)


@pytest.mark.parametrize(
    ("game", "said"),
    [
        ({"type": "beauty_contest", "actions": 100}, "0.3 × the median + 5 earns"),
        (
            {"type": "beauty_contest", "actions": 9, "factor": "2/3", "constant": 0, "statistic": "mean"},
            "from 1 to 9 that is closest to 2/3 × the mean earns",
        ),
        ({"type": "cupi", "actions": 99}, "closest to 50"),
        ({"type": "all_pay", "prize": 2.5, "max_bid": 3}, "from 0 to 3 wins 2.5"),
        ({"type": "matrix", "payoffs": [[3, 0], [5, 1]], "names": ["c", "d"]}, "; d pays 5, 1"),
    ],
)  # fmt: skip
def test_the_game_is_stated(game, said):
    assert said in GAMES.read(game).in_words()


def test_a_factor_without_a_constant_is_refused_with_both_usual_games():
    with pytest.raises(ScenarioError, match=r"factor: 2/3, constant: 0.*factor: 0.3, constant: 5"):
        words({"game": {"type": "beauty_contest", "actions": 100, "factor": "2/3"}})


def test_what_an_agent_is_said_to_see_is_what_it_sees():
    """Of 9 others, 4 are linked and 3 are in its round, in which it is 4 times in 10."""
    assert "of 2.27 others: 1.6 through the network and 0.667 in its own round" in words(
        {"information.network": RING}
    )
    assert "sees no other's choice. It hears of up to 0.5 winners" in words(
        {"information": {"network": "none", "own_round": False, "broadcast": 0.5}}
    )


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        (ONE_ROUND, "the network has no effect"),
        (ONE_ROUND | {"information.network": "none"}, "the network has no effect"),
        ({"population.*.rule": "reinforcement"}, "information has no effect"),
        ({"information": {"broadcast": 0.5}}, "broadcast has no effect"),
        ({"information": {}, "population.a.placement": "hubs"}, "placement has no effect"),
        ({"population.a.initial.shared": True}, "initial.shared has no effect"),
        ({"population.b.similarity": "lopsided"}, "similarity reaches no other action"),
        (
            {"game": {"type": "tullock", "prize": 5, "max_effort": 7}},
            "In a, b, a shift of 7 is added",
        ),
        (
            {"game": {"type": "sequence", "games": [SMALL["game"]] * 2, "periods": 12}},
            "no later one is played",
        ),
    ],
)
def test_what_has_no_effect_and_the_shift_are_said_before_and_after(overrides, said):
    assert said not in words({})
    assert said in words(overrides)
    assert said in run(SMALL, overrides=overrides, workers=1).summary["notes"][0]


def test_weights_in_an_edge_list_are_said_to_be_unused(tmp_path):
    file = tmp_path / "links.csv"
    file.write_text("source,target,weight\n" + "".join(f"{i},{i + 1},0.5\n" for i in range(9)))
    assert "eights" in words({"information.network": {"type": "file", "path": str(file)}})
