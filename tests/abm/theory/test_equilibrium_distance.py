import itertools

import numpy as np
import pytest
import reference_prediction
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import least_squares, linprog

from imitari.abm.games import GAMES
from imitari.abm.sizes import Sizes
from imitari.abm.theory.distance import distances_from, nearest_to
from imitari.runs import run


def equilibria_of(game, players=2):
    return GAMES.read(game).equilibria(Sizes.of(players))


def by_linear_programs(payoffs, strategy):
    """The least distance to the strategies that play only best replies, over every set of those."""
    payoffs, count, best = np.array(payoffs, float), len(payoffs), np.inf
    identity, zeros, ones = np.eye(count), np.zeros((count, count)), np.ones((count, 1))
    earning = np.hstack([payoffs, zeros, -ones])  # the unknowns: x, abs(x - strategy), the payoff
    apart = np.block([[identity, -identity, 0 * ones], [-identity, -identity, 0 * ones]])
    for replies in itertools.product([False, True], repeat=count):
        found = linprog(
            np.repeat([0, 0.5, 0], [count, count, 1]),
            np.vstack([earning, apart]),
            np.concatenate([np.zeros(count), strategy, -strategy]),
            np.vstack([earning[list(replies)], np.repeat([1, 0], [count, count + 1])]),
            np.append(np.zeros(sum(replies)), 1),
            [(0, int(each)) for each in replies] + [(0, None)] * count + [(None, None)],
        )
        best = min(best, found.fun) if found.success else best
    return best


def started_at(game, shape, players=2, **more):
    population = {"a": {"size": 12, "initial": {"shape": list(shape), "weight": 1e12}}}
    scenario = {"game": game, "rounds": {"players": players}, "population": population}
    return run(scenario | {"periods": 1, "seed": 1, "record": {"agents": True}} | more, workers=1)


@settings(max_examples=60)
@given(st.integers(2, 5), st.integers(2, 4), st.integers(0, 10**6))
def test_distance_is_to_the_whole_set_in_games_full_of_ties(count, values, seed):
    rng = np.random.default_rng(seed)
    payoffs = rng.integers(values, size=(count, count)).tolist()
    found = equilibria_of({"type": "matrix", "payoffs": payoffs})
    strategy = rng.dirichlet(np.full(count, 0.7))
    assert distances_from(found, strategy) == pytest.approx(
        by_linear_programs(payoffs, strategy), abs=1e-8
    )
    nearest = nearest_to(found, strategy)
    assert max(payoffs @ nearest) - nearest @ payoffs @ nearest < 1e-8


@pytest.mark.parametrize(
    ("game", "shape"),
    [
        ({"type": "matrix", "payoffs": [[4, 4, 1], [4, 4, 0], [2, 6, 1]]}, [0.71, 0.29, 0]),
        ({"type": "matrix", "payoffs": np.eye(12).tolist()}, [1] * 12),
        ({"type": "matrix", "payoffs": np.eye(12).tolist()}, [1] * 7 + [0] * 5),
        ({"type": "matrix", "payoffs": [[0, 0], [0, 0]]}, [0.3, 0.7]),
        # Against efforts 2 and 3, both pay 3 and 2 when the prize is 10.
        ({"type": "tullock", "prize": 10, "max_effort": 4}, [0, 0, 0.31, 0.69, 0]),
        # Bids alternate between two probabilities that add up to 2 / prize.
        ({"type": "all_pay", "prize": 4, "max_bid": 4}, [0.317, 0.183, 0.317, 0.183, 0]),
    ],
)
def test_play_inside_a_continuum_or_at_a_mix_is_at_equilibrium(game, shape):
    results = started_at(game, shape)
    row, shown = results.summary.iloc[0], results.table("strategies", period=1)
    distances = ["distance_equilibrium", "mean_from_equilibrium", "prediction_from_equilibrium"]
    assert row[[*distances, "exploitability"]].max() < 1e-7
    assert results.agents["distance_equilibrium"].max() < 1e-7
    assert np.allclose(shown["equilibrium"], shown["probability"], atol=1e-7)


@pytest.mark.parametrize("kind", ["lupi", "slupi", "beauty_contest"])
def test_one_who_plays_alone_is_always_at_equilibrium(kind):
    row = started_at({"type": kind, "actions": 3}, [1, 2, 3], players=1).summary.iloc[0]
    assert row["distance_equilibrium"] == 0


def test_dominated_actions_do_not_count_towards_the_limit():
    costs = np.arange(60)[:, np.newaxis] * np.ones(60)
    row = started_at({"type": "matrix", "payoffs": (-costs).tolist()}, [1] * 60).summary.iloc[0]
    assert row["distance_equilibrium"] == pytest.approx(59 / 60)


@pytest.mark.parametrize(
    "game",
    [
        {"type": "matrix", "payoffs": np.eye(20).tolist()},
        {"type": "matrix", "payoffs": np.eye(50).tolist()},
        {"type": "matrix", "payoffs": [[1e15, 0, 0], [0, 1, 0], [0, 0, 2]]},
        {"type": "beauty_contest", "actions": 20, "factor": 0.9, "constant": 0},
    ],
    ids=["20 actions", "50 actions", "unlike sizes", "several pure"],
)
def test_no_distance_is_given_to_a_set_that_is_not_known_whole(game):
    results = started_at(game, [1] * len(GAMES.read(game).numbers()), players=5)
    row = results.summary.iloc[0]
    assert row.filter(regex="equilibrium|within$").drop("within").isna().all()
    assert results.agents["distance_equilibrium"].isna().all()
    assert row["exploitability"] >= 0
    assert "distances from equilibrium are empty" in row["notes"]


@pytest.mark.parametrize("statistic", ["mean", "median"])
@pytest.mark.parametrize(
    ("factor", "constant", "players"), [(2 / 3, 0, 3), (0.3, 2, 4), (0.7, 0, 2)]
)
def test_a_beauty_contest_said_to_have_one_equilibrium_has_no_other(
    statistic, factor, constant, players
):
    game = {"type": "beauty_contest", "actions": 5, "statistic": statistic}
    game |= {"factor": factor, "constant": constant}
    found = equilibria_of(game, players)
    assert found.complete
    payoffs = reference_prediction.worth_function(game, reference_prediction.others_of(players, 0))

    def gains(roots):
        strategy = roots**2 / (roots**2).sum()
        return (payoffs(strategy) - 1 / players).clip(0)

    for start in np.random.default_rng(0).random((6, 5)):
        roots = least_squares(gains, start, max_nfev=30).x
        strategy = roots**2 / (roots**2).sum()
        assert gains(roots).max() > 1e-6 or distances_from(found, strategy) < 0.05
