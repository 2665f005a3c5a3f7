import numpy as np

from imitari.scenarios import load_scenario

PLAIN = {
    "game": {"type": "lupi", "actions": 5},
    "rounds": {"players": 1},
    "population": {"a": {"size": 3, "window": 3, "initial": {"weight": 5}}},
    "periods": 1,
    "seed": 1,
    "engine": "plain",
}


def test_a_win_adds_the_window_of_the_papers_equation_5():
    model = load_scenario(PLAIN).model()
    model.step()
    triangle = np.maximum(0, 1 - abs(model.actions - model.winning_actions[0]) / 3)
    for agent in model.learners:
        assert np.allclose(agent.attractions, 1 + triangle / triangle.sum())


def test_long_forgetting_alone_leaves_a_strategy_as_it_is():
    idle = {"size": 3, "rule": "pairwise", "forgetting": 0.5, "initial": {"shape": [4, 3, 2, 1, 0]}}
    model = load_scenario(
        PLAIN | {"population": {"a": idle}, "information": {"network": "none"}}
    ).model()
    model.advance(3000)
    assert np.allclose(model.strategy(), [0.4, 0.3, 0.2, 0.1, 0])
