import numpy as np
import pytest
import reference
from scipy.integrate import solve_ivp

from imitari.abm import theory
from imitari.runs import run
from imitari.scenarios import load_scenario

LAB = {"game": {"type": "lupi", "actions": 99}, "rounds": {"players": {"poisson": 26.9}}, "seed": 1}
MATRIX = {"type": "matrix", "payoffs": [[6, 0, 3], [4, 2, 5], [1, 5, 1]]}


def predicted(scenario, periods):
    return load_scenario(scenario | {"periods": periods[-1]}).model().prediction(periods).strategies


def distance(p, q):
    return abs(p - q).sum(axis=-1) / 2


def poisson_lupi_payoffs(p, n):
    unique = n * p * np.exp(-n * p)
    return np.exp(-n * p) * np.cumprod(np.append(1, 1 - unique[:-1]))


@pytest.mark.parametrize(
    ("weight", "single", "mean"),
    [(1, 0.55, 0.38), (10, 0.138, 0.055), (100, 0.040, 0.005), (1000, 0.012, 0)],
)
def test_single_runs_close_on_the_prediction_as_the_initial_weight_grows(weight, single, mean):
    """The expected values are from an independent implementation's 400 runs."""
    group = {"size": 1000, "initial": {"weight": weight}}
    row = run(
        LAB | {"population": {"a": group}, "periods": 20 * weight, "replicates": 400}
    ).summary.iloc[0]
    rounding = 0.005 if weight == 1 else 0.0005
    both_errors = np.sqrt(2) * row["distance_prediction_ci"] / 1.96
    assert row["distance_prediction"] == pytest.approx(single, abs=3.5 * both_errors + rounding)
    assert row["mean_from_prediction"] == pytest.approx(mean, abs=2 * row["sampling_error"])


def test_mixed_groups_windows_and_precisions_follow_the_equations():
    game, n, size = {"type": "lupi", "actions": 30}, 10, 1000
    population = {
        "a": {"size": 500, "window": {"choice": [1, 4]}, "precision": 0.7, "noise": 1e-3},
        "b": {"size": 300, "rule": "pairwise", "window": 2, "initial": {"weight": 0.1}},
        "c": {
            "size": 200,
            "rule": "reinforcement",
            "window": 3,
            "precision": 2,
            "initial": {"weight": 0.01},
        },
    }
    shares, precisions = np.array([0.25, 0.25, 0.3, 0.2]), np.array([[0.7], [0.7], [1], [2]])
    spreads = [
        np.array([reference.window_around(game, k, w) for k in range(1, 31)]) for w in (1, 4, 2, 3)
    ]

    def strategies(flat):
        weights = flat.reshape(4, 30).clip(0) ** precisions
        return weights / weights.sum(axis=1, keepdims=True)

    def slope(t, flat):
        each = strategies(flat)
        p = shares @ each
        # A role model is one of 1 + Poisson(n) players, which weights small rounds more.
        z = (np.arange(100) + 0.5) / 100
        picked = np.mean([np.exp(-n * (1 - z)) * poisson_lupi_payoffs(p, n * z) for z in z], axis=0)
        payoffs = poisson_lupi_payoffs(p, n)
        seen = [n * p * payoffs, n * p * payoffs, n * p * picked, n / size * each[3] * payoffs]
        gains = [rate @ spread for rate, spread in zip(seen, spreads, strict=True)]
        return (np.array(gains) + np.array([[1e-3], [1e-3], [0], [0]])).ravel()

    periods, start = [0, 3, 40, 2000], np.repeat([1, 1, 0.1, 0.01], 30) / 30
    solved = solve_ivp(slope, (0, 2000), start, t_eval=periods, rtol=1e-6, atol=1e-10).y.T
    rows = np.array([strategies(flat) for flat in solved])
    expected = np.stack([rows[:, :2].mean(axis=1), rows[:, 2], rows[:, 3], shares @ rows], axis=1)
    ours = predicted(
        {"game": game, "rounds": {"players": {"poisson": n}}, "population": population}, periods
    )
    # The prediction weights rounds by their size to first order only.
    assert distance(ours, expected).max() < 5e-3


def test_one_kind_follows_equation_7_on_its_own_clock():
    n, noise = 26.9, 1e-3

    def equation_7(tau, p):
        payoffs = poisson_lupi_payoffs(p, n)
        return n * p * (payoffs - p @ payoffs) + noise * (1 - 99 * p)

    periods = [1, 10, 1000]
    path = theory.learning_clock(LAB["game"], {"poisson": n}, periods, noise=noise, weight=2)
    solved = solve_ivp(
        equation_7, (0, path.tau[-1]), np.full(99, 1 / 99), t_eval=path.tau, rtol=1e-10, atol=1e-13
    )
    ours = predicted(
        LAB | {"population": {"a": {"size": 100, "noise": noise, "initial": {"weight": 2}}}},
        periods,
    )
    assert distance(path.strategies, solved.y.T).max() < 1e-7
    assert distance(ours[:, 0], solved.y.T).max() < 1e-5


def test_working_on_the_low_numbers_alone_changes_nothing():
    game, n, periods = {"type": "lupi", "actions": 1000}, 2000, [1, 5]
    population = {"a": {"size": 3000, "window": 40}}
    ours = predicted(
        {"game": game, "rounds": {"players": {"poisson": n}}, "population": population}, periods
    )
    assert (
        distance(
            ours[:, 0], theory.learning_clock(game, {"poisson": n}, periods, window=40).strategies
        ).max()
        < 1e-5
    )


def test_pairwise_imitation_and_reinforcement_follow_the_same_path_n_times_slower():
    def path(rule, periods):
        everyone = {"rounds": {"players": 10}, "population": {"a": {"size": 10, "rule": rule}}}
        return predicted(LAB | everyone, periods)

    imitators = path("gci", [1, 30])
    assert distance(path("pairwise", [10, 300]), imitators).max() < 1e-5
    assert distance(path("reinforcement", [10, 300]), imitators).max() < 1e-5


@pytest.mark.parametrize("variant", ["pfd", "pfi", "wfd", "wfi"])
def test_only_pfd_follows_the_replicator_dynamic_in_a_general_game(variant):
    """Runs follow each variant's prediction, and only pfd's traces the replicator's path."""
    group = {"size": 40, "variant": variant, "initial": {"weight": 3000}}
    scenario = {
        "game": MATRIX,
        "rounds": {"players": 4, "per_period": 10},
        "population": {"a": group},
    }
    results = run(scenario | {"periods": 5000, "replicates": 30, "seed": 1})
    row, end = (
        results.summary.iloc[0],
        results.table("strategies", period=5000)["probability"].to_numpy(),
    )
    assert row["mean_from_prediction"] < 3 * row["sampling_error"] + 0.003
    anywhere = theory.replicator(MATRIX, 4, np.linspace(0, 10, 5000)).strategies
    assert distance(end, 1 / 3) > 0.03
    assert (distance(anywhere, end).min() < 3 * row["sampling_error"] + 0.001) == (variant == "pfd")


@pytest.mark.parametrize(
    ("game", "group"),
    [
        ({"type": "beauty_contest", "actions": 20}, {"window": 3}),
        (
            {"type": "slupi", "actions": 20},
            {"window": 3, "similarity": "exponential", "tremble": 0.1},
        ),
        (
            {"type": "cupi", "actions": 20},
            {"precision": {"uniform": [0.5, 2]}, "window": {"integers": [1, 3]}},
        ),
        (
            {"type": "lupi", "actions": 20},
            {"choice": "logit", "precision": 0.003, "forgetting": 0.001},
        ),
        ({"type": "tullock", "prize": 0.5, "max_effort": 3}, {"rule": "pairwise", "precision": 2}),
        ({"type": "all_pay", "prize": 3, "max_bid": 2}, {"rule": "reinforcement"}),
    ],
    ids=lambda value: value.get("type", ""),
)
def test_the_mean_of_runs_follows_the_prediction_when_steps_are_small(game, group):
    population = {"a": {"size": 24, "initial": {"weight": 2000}, **group}}
    scenario = {"game": game, "rounds": {"players": 6, "per_period": 2}, "population": population}
    results = run(
        scenario | {"periods": 8000, "replicates": 30, "seed": 1, "record": {"periods": 2}}
    )
    start, end = results.strategies["predicted"].to_numpy().reshape(2, -1)
    assert distance(start, end) > 0.1
    assert (
        results.summary["mean_from_prediction"][0]
        < 3 * results.summary["sampling_error"][0] + 0.003
    )


@pytest.mark.parametrize(
    ("group", "players", "information"),
    [
        ({}, 4, {"network": "none", "own_round": False, "broadcast": 0.5}),
        ({"rule": "pairwise"}, 4, {"network": "none", "broadcast": 0.5}),
        ({"variant": "wfd", "size": 3}, {"binomial": 0.9}, {}),
    ],
)
def test_broadcasts_and_binomial_rounds_in_a_general_game(group, players, information):
    population = {"a": {"size": 24, "initial": {"weight": 5000}, **group}}
    scenario = {
        "game": MATRIX,
        "rounds": {"players": players, "per_period": "all"},
        "population": population,
    }
    row = run(
        scenario | {"information": information, "periods": 8000, "replicates": 30, "seed": 1}
    ).summary.iloc[0]
    assert row["mean_from_prediction"] < 3 * row["sampling_error"] + 0.004


@pytest.mark.parametrize("game", [MATRIX, {"type": "lupi", "actions": 10}], ids=["matrix", "lupi"])
def test_a_winner_who_is_both_linked_and_announced_is_one_role_model(game):
    scenario = {
        "game": game,
        "rounds": {"players": 4, "per_period": "all"},
        "population": {"a": {"size": 24, "rule": "pairwise", "initial": {"weight": 5000}}},
        "information": {"network": {"type": "ring", "degree": 4}, "broadcast": 1},
    }
    row = run(scenario | {"periods": 8000, "replicates": 30, "seed": 1}).summary.iloc[0]
    assert row["mean_from_prediction"] < 3 * row["sampling_error"] + 0.001


def test_the_approximation_holds_for_many_agents_who_forget():
    crowd = {"size": 200, "window": 3, "forgetting": 0.02, "initial": {"weight": 20000}}
    scenario = {
        "game": {"type": "tullock", "prize": 40, "max_effort": 40},
        "rounds": {"players": 4, "per_period": "all"},
        "population": {"crowd": crowd},
    }
    results = run(scenario | {"periods": 500, "replicates": 20, "seed": 1})
    assert results.summary["verdict"][0] == "holds"
    assert distance(results.table("strategies", period=500)["predicted"].to_numpy(), 1 / 41) > 0.3
