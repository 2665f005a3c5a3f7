import itertools
import math

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from imitari.abm import theory
from imitari.abm.sizes import Sizes

LAB, LAB_PLAYERS = {"type": "lupi", "actions": 99}, {"poisson": 26.9}
FIELD, FIELD_PLAYERS = {"type": "lupi", "actions": 99_999}, {"poisson": 53_783}
RPS = [[1, 0, 2], [2, 1, 0], [0, 2, 1]]


def lupi(actions, kind="lupi"):
    return {"type": kind, "actions": actions}


def matrix(payoffs):
    return {"type": "matrix", "payoffs": payoffs}


def only_equilibrium(game, players):
    found = theory.equilibria(game, players)
    assert len(found.strategies) == 1
    assert found.gains[0] < 1e-9
    return found.strategies[0]


def distance(p, q):
    return abs(p - q).sum() / 2


@pytest.mark.parametrize(
    ("game", "players", "mean", "digits", "median", "hits"),
    [(LAB, LAB_PLAYERS, 5.22, 2, 5, 0.74), (FIELD, FIELD_PLAYERS, 2595, 0, 2542, 0.87)],
)
def test_equilibrium_column_of_table_1(game, players, mean, digits, median, hits):
    p = only_equilibrium(game, players)
    assert round(p @ np.arange(1, len(p) + 1), digits) == mean
    assert np.searchsorted(p.cumsum(), 0.5) + 1 == median
    assert round(theory.expected_hit_rate(game, players), 2) == hits


def test_lab_equilibrium_and_its_payoff():
    p = only_equilibrium(LAB, LAB_PLAYERS)
    assert p[:4] == pytest.approx([0.123741, 0.119018, 0.113828, 0.108079], abs=5e-7)
    assert theory.expected_payoffs(LAB, LAB_PLAYERS, p).values == pytest.approx(1 / 27.9)


def test_equilibrium_where_the_number_of_actions_binds():
    p = only_equilibrium(lupi(8), LAB_PLAYERS)
    assert p[[0, 7]] == pytest.approx([0.139228, 0.108120], abs=5e-7)
    assert theory.expected_payoffs(lupi(8), LAB_PLAYERS, p).values == pytest.approx(
        0.023630, abs=5e-7
    )


@given(st.floats(-3, 6), st.integers(2, 3000))
def test_poisson_equilibrium_for_any_size(exponent, actions):
    n = 10**exponent
    x = n * only_equilibrium(lupi(actions), {"poisson": n})
    assert x.sum() == pytest.approx(n)
    assert x[1:] == pytest.approx(
        x[:-1] + np.log1p(-x[:-1] * np.exp(-x[:-1])), abs=1e-9 * (1 + x[0])
    )


def test_three_players():
    assert only_equilibrium(lupi(3), 3) == pytest.approx([0.464, 0.268, 0.268], abs=5e-4)
    q = optimize.brentq(lambda q: q**3 + q**2 + q - 1, 0, 1)
    assert only_equilibrium(lupi(99), 3) == pytest.approx((1 - q) * q ** np.arange(99), abs=1e-6)


@pytest.mark.parametrize("players", [1, 2, 4, 7, 30, 100, 200, Sizes.of({"binomial": 0.7}, 38)])
@pytest.mark.parametrize("actions", [2, 8, 99])
def test_no_deviation_gains_with_a_fixed_or_binomial_number(players, actions):
    assert only_equilibrium(lupi(actions), players).sum() == pytest.approx(1)
    assert "Poisson" not in theory.equilibria(lupi(actions), players).note


def test_very_many_fixed_players_get_the_poisson_equilibrium_labelled_so():
    found = theory.equilibria(lupi(200), 500)
    assert "Poisson approximation" in found.note
    assert found.strategies[0, 0] == pytest.approx(math.log(501) / 500)


def test_cupi_is_lupi_along_the_papers_order():
    ours, plain = only_equilibrium(lupi(99, "cupi"), 30), only_equilibrium(lupi(99), 30)
    assert ours[np.array([50, 51, 49, 52, 48]) - 1] == pytest.approx(plain[:5])


def test_slupi_has_no_mixed_equilibrium_and_says_so():
    found = theory.equilibria(lupi(20, "slupi"), 5)
    assert len(found.strategies) == 0
    assert "no symmetric mixed equilibrium" in found.note


def test_everyone_plays_7_in_the_beauty_contest():
    assert only_equilibrium({"type": "beauty_contest", "actions": 100}, 30)[6] == 1


def test_a_beauty_contest_can_have_several_equilibria():
    # With all at a, the target is 0.9 a, and a - 1 is closer to it only if a > 5.
    found = theory.equilibria(
        {"type": "beauty_contest", "actions": 20, "factor": 0.9, "constant": 0}, 5
    )
    assert sorted(found.strategies.argmax(axis=1) + 1) == [1, 2, 3, 4, 5]
    assert "5 equilibria" in found.note


def enumerated_payoffs(game, players, p):
    """Over every profile of the others, averaging the reference's payoffs over its one random draw."""

    class Fixed:
        def random(self):
            return self.value

    numbers, values, draw = reference.numbers_of(game), np.zeros(len(p)), Fixed()
    for others in itertools.combinations_with_replacement(range(len(p)), players - 1):
        chance = (
            stats.multinomial.pmf(np.bincount(others, minlength=len(p)), players - 1, p)
            if others
            else 1
        )
        for own in range(len(p)):
            chosen = numbers[[own, *others]]
            tickets = {
                "tullock": chosen.sum() or players,
                "all_pay": (chosen == chosen.max()).sum(),
            }
            count = tickets.get(game["type"], 12 if game["type"] == "beauty_contest" else 1)
            for draw.value in (np.arange(count) + 0.5) / count:
                values[own] += chance * reference.payoffs_of(game, chosen, draw)[0] / count
    return values


SMALL_GAMES = [
    lupi(4),
    lupi(4, "slupi"),
    lupi(4, "cupi"),
    {"type": "tullock", "prize": 5, "max_effort": 3},
    {"type": "all_pay", "prize": 5, "max_bid": 3},
    matrix([[3, -1, 2, 0], [4, 0, 0, 1], [1, 2, 3, 5], [0, 0, 1, 1]]),
]
SKEWED = np.array([0.4, 0.1, 0.3, 0.2])


@pytest.mark.parametrize("game", SMALL_GAMES, ids=lambda game: game["type"])
def test_exact_payoffs_match_enumeration(game):
    by_size = np.array([enumerated_payoffs(game, n, SKEWED) for n in range(1, 8)])
    laws = [(n, np.eye(7)[n - 1], 1e-12) for n in (1, 2, 3, 7)]
    laws.append((Sizes.of({"binomial": 0.6}, 7), stats.binom.pmf(range(7), 6, 0.6), 1e-12))
    laws.append(({"poisson": 0.3}, stats.poisson.pmf(range(7), 0.3), 5 * stats.poisson.sf(6, 0.3)))
    for players, chances, tolerance in laws:
        found = theory.expected_payoffs(game, players, SKEWED)
        assert found.values == pytest.approx(chances @ by_size, abs=tolerance)
        assert not found.errors.any()


def test_fixed_payoffs_for_30_players_match_a_recursion_over_the_players_left():
    p, others = np.random.default_rng(1).dirichlet(np.ones(12)), 29
    left, expected = np.eye(others + 1)[others], []  # the chance of m left, with none unique so far
    for k in range(12):
        share, m = min(1, p[k] / p[k:].sum()), np.arange(others + 1)
        expected.append(left @ (1 - share) ** m)
        taken = m[:, None] - m
        left = left @ (stats.binom.pmf(taken, m[:, None], share) * (taken != 1))
    assert theory.expected_payoffs(lupi(12), 30, p).values == pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize("statistic", ["median", "mean"])
def test_simulated_payoffs_are_within_their_stated_error(statistic):
    game = {
        "type": "beauty_contest",
        "actions": 4,
        "factor": 0.5,
        "constant": 1,
        "statistic": statistic,
    }
    found = theory.expected_payoffs(game, 4, SKEWED)
    assert "simulated" in found.note
    assert (found.errors < 0.005).all()
    assert (
        abs(found.values - enumerated_payoffs(game, 4, SKEWED)) <= 4 * found.errors + 1e-12
    ).all()


@pytest.mark.parametrize(("players", "effort"), [(2, 20), (4, 15)])
def test_tullock_effort_is_prize_times_n_less_1_over_n_squared(players, effort):
    found = theory.equilibria({"type": "tullock", "prize": 80, "max_effort": 80}, players)
    assert found.strategies[0, effort] == 1
    assert found.gains.max() < 1e-9


def test_two_bidders_in_an_all_pay_auction_can_bid_uniformly():
    found = theory.equilibria({"type": "all_pay", "prize": 100, "max_bid": 105}, 2)
    assert found.strategies[0] == pytest.approx([0.01] * 100 + [0] * 6, abs=1e-6)
    assert "continuum" in found.note


def test_all_pay_bids_follow_the_continuous_solution():
    p = theory.equilibria({"type": "all_pay", "prize": 1000, "max_bid": 1000}, 4).strategies[0]
    assert p.cumsum()[50:] == pytest.approx((np.arange(50, 1001) / 1000) ** (1 / 3), abs=0.005)


@given(
    st.sampled_from([("tullock", "max_effort"), ("all_pay", "max_bid")]),
    st.floats(0.5, 150),
    st.integers(1, 110),
    st.sampled_from([1, 2, 3, 4, 12, {"poisson": 0.7}, {"poisson": 5}]),
)
def test_contests_have_an_equilibrium_from_which_no_deviation_gains(kind, prize, top, players):
    found = theory.equilibria({"type": kind[0], "prize": prize, kind[1]: top}, players)
    assert len(found.gains)
    assert found.gains.max() < 1e-7 * prize


def test_matrix_equilibria():
    assert only_equilibrium(matrix(RPS), 2) == pytest.approx(1 / 3)
    assert only_equilibrium(matrix([[-1, 2], [0, 1]]), 2) == pytest.approx(0.5)  # hawk and dove
    coordination = theory.equilibria(matrix([[2, 0], [0, 1]]), 2)
    assert coordination.strategies == pytest.approx(np.array([[1 / 3, 2 / 3], [1, 0], [0, 1]]))
    assert len(theory.equilibria(matrix(np.eye(4).tolist()), 2).strategies) == 2**4 - 1


@given(st.integers(2, 14), st.integers(0, 10**6), st.sampled_from([3, 100]))
def test_every_matrix_game_has_an_equilibrium(count, seed, levels):
    payoffs = np.random.default_rng(seed).integers(levels, size=(count, count))
    found = theory.equilibria(matrix(payoffs.tolist()), 2)
    assert len(found.gains) or not np.ptp(payoffs, axis=0).any()
    assert (found.gains < 1e-7).all()


def test_probability_matching_holds_in_equilibrium_only():
    p = only_equilibrium(lupi(8), LAB_PLAYERS)
    wins = theory.winning_probabilities(lupi(8), LAB_PLAYERS, p)
    assert wins / wins.sum() == pytest.approx(p)
    wins = theory.winning_probabilities(lupi(8), LAB_PLAYERS)
    assert distance(wins / wins.sum(), 1 / 8) > 0.05


def test_hit_rate_and_its_expectation():
    assert theory.hit_rate([0.5, 0.3, 0.2], [1, 3, 0]) == pytest.approx(0.25 + 0.3)
    counts = np.random.default_rng(1).multinomial(9, SKEWED, 200_000)
    hits = np.minimum(SKEWED, counts / 9).sum(axis=1)
    assert theory.expected_hit_rate(lupi(4), 9, SKEWED) == pytest.approx(
        hits.mean(), abs=4 * stats.sem(hits)
    )


@pytest.mark.parametrize(
    ("window", "first", "apart"),
    [
        (1, [0.12344, 0.11869, 0.11346], None),
        (3, [0.11223, 0.12349, 0.12000], 0.0311),
        (6, [0.10276, 0.11249, 0.11491], 0.0566),
    ],
)
def test_rest_points_with_noise_and_windows(window, first, apart):
    (point,) = theory.rest_points(LAB, LAB_PLAYERS, noise=1e-5, window=window)
    assert point.strategy[:3] == pytest.approx(first, abs=6e-6)
    assert point.stability == "stable"
    if apart:
        assert round(distance(point.strategy, only_equilibrium(LAB, LAB_PLAYERS)), 4) == apart


def test_stability_in_matrix_games():
    points = theory.rest_points(matrix([[2, 0], [0, 1]]), 2)
    assert [(round(p.strategy[0], 6), p.stability) for p in points] == [
        (1, "stable"),
        (0, "stable"),
        (0.333333, "unstable"),
    ]
    # dx/dtau = 2 x (1 - x) (3x - 1)
    assert [p.eigenvalues[0].real for p in points] == pytest.approx([-4, -2, 4 / 3], abs=1e-5)
    centre, *corners = theory.rest_points(matrix(RPS), 2)
    assert centre.stability == "neutral"
    assert [corner.stability for corner in corners] == ["unstable"] * 3
    assert [p.stability for p in theory.rest_points(matrix(RPS), 2, noise=0.01)] == ["stable"]


def test_the_replicator_dynamic_and_its_clock_in_closed_form():
    # Action 1 earns 3 and action 2 earns 1, so with 5 players A1 and A2 grow at rates 15 and 5 in tau.
    game, tau = matrix([[3, 3], [1, 1]]), np.array([0, 0.1, 0.3])
    path = theory.replicator(game, 5, tau, start=[0.2, 0.8], weight=10)
    assert path.strategies[:, 0] == pytest.approx(1 / (1 + 4 * np.exp(-10 * tau)))
    assert path.periods == pytest.approx(2 * np.expm1(15 * tau) / 15 + 8 * np.expm1(5 * tau) / 5)
    assert theory.learning_clock(
        game, 5, path.periods, start=[0.2, 0.8], weight=10
    ).tau == pytest.approx(tau)
