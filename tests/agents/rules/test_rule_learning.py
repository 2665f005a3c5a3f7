import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from imitari.runs import run
from imitari.scenarios import ScenarioError, load_scenario

FIRST = np.array([[20, 0, 60], [0, 60, 0], [10, 25, 25]])  # its equilibria play actions 1 and 2
SECOND = np.array([[30, 50, 100], [40, 45, 10], [35, 60, 0]])  # and these play all three
NASH_BELIEFS = [np.array([0.5, 0.5, 0]), np.ones(3) / 3]
GRID = {"nu1": [0, 0.3], "nu2": [0, 0.1, 0.2], "theta": [0.2, 0.9]}
FULL = {"delta": 0.3, "epsilon": 0.1, "nu1": 0.2, "nu2": 0.05, "nu3": 0.02, "theta": 0.6}
FULL |= {"sigma": 0.4, "beta0": 0.9, "beta1": 0.02, "tau": 0.7}


def scenario(*groups, games=(FIRST, SECOND), players=None, **rest):
    matrices = [{"type": "matrix", "payoffs": game} for game in games]
    return {
        "game": {"type": "sequence", "games": matrices, "periods": 6} if games[1:] else matrices[0],
        "rounds": {"players": players or 6 * len(groups)},
        "population": {f"g{i}": {"size": 6, **group} for i, group in enumerate(groups)},
        "periods": 12,
        "seed": 1,
        **rest,
    }


def paths(data):
    """Each group's first agent's strategy before each period, and the frequencies played."""
    model, strategies, frequencies = load_scenario(data).model(), [], []
    while model.running:
        model.start_next_game()
        strategies.append([agent.strategy for agent in model.learners[::6]])
        model.step()
        frequencies.append(
            np.bincount(model.last_play.actions - 1, minlength=3) / len(model.last_play.actions)
        )
    return np.array(strategies).swapaxes(0, 1), np.array(frequencies)


def plain_rule_learning(p, frequencies):
    """Equations 1 to 5, a rule at a time."""
    rules = list(itertools.product(GRID["theta"], GRID["nu1"], GRID["nu2"]))
    apart = ((np.array(rules) - [p["theta"], p["nu1"], p["nu2"]]) ** 2).sum(axis=1)
    herd = softmax(-((np.array(GRID["theta"]) - p["theta"]) ** 2) / (2 * p["sigma"] ** 2))
    evidence = softmax(-apart / (2 * p["sigma"] ** 2)) * (1 - p["delta"] - p["epsilon"])
    w = start = np.log([p["epsilon"], *herd * p["delta"], *evidence])
    for game, nash, observed in zip(
        (FIRST, SECOND), NASH_BELIEFS, np.split(frequencies, 2), strict=True
    ):
        beliefs = dict.fromkeys(GRID["theta"], np.ones(3) / 3)
        for seen in observed:
            plays = [np.ones(3) / 3, *beliefs.values()]
            for theta, nu1, nu2 in rules:
                y1 = game @ beliefs[theta]
                best = np.isclose(y1, y1.max())
                plays.append(
                    softmax(nu1 * y1 + nu2 * game @ (best / best.sum()) + p["nu3"] * game @ nash)
                )
            yield softmax(w) @ np.array(plays)
            w = p["beta0"] * w + p["beta1"] * np.array(plays) @ game @ seen
            beliefs = {theta: (1 - theta) * q + theta * seen for theta, q in beliefs.items()}
        w = (1 - p["tau"]) * start + p["tau"] * w


def test_rule_learning_follows_the_papers_equations_across_two_games():
    (ours,), frequencies = paths(scenario({"rule": "rule_learning", "grid": GRID, **FULL}))
    assert ours == pytest.approx(np.array(list(plain_rule_learning(FULL, frequencies))), rel=1e-10)


@pytest.mark.parametrize(
    ("rule", "restriction"),
    [
        ("diverse_worldly_lbriae", {}),
        ("worldly_lbriae", {"sigma": 0}),
        ("lbriae", {"sigma": 0, "nu2": 0, "nu3": 0}),
        ("logit_best_reply", {"sigma": 0, "nu2": 0, "nu3": 0, "delta": 0}),
    ],
)
def test_each_restriction_gives_exactly_its_nested_model(rule, restriction):
    restriction = restriction | {"beta0": 1, "beta1": 0, "tau": 1}
    nested = {name: value for name, value in FULL.items() if name not in restriction}
    (full, smaller), _ = paths(
        scenario({"rule": "rule_learning", **FULL, **restriction}, {"rule": rule, **nested})
    )
    assert np.array_equal(full, smaller)


def test_rules_without_initial_mass_never_gain_any():
    weights = run(
        scenario({"rule": "rule_learning", "delta": 0.7, "epsilon": 0.3, "beta0": 0.5})
    ).rule_weights
    assert weights.query("kind == 'evidence'")["weight"].max() == 0


def test_lbriae_in_closed_form():
    group = {"rule": "lbriae", "delta": 0.5, "epsilon": 0.1, "nu1": 0.07, "theta": 0.33}
    (ours,), frequencies = paths(scenario(group, games=[FIRST]))
    belief = np.ones(3) / 3
    for strategy, seen in zip(ours, frequencies, strict=True):
        assert strategy == pytest.approx(
            0.1 / 3 + 0.5 * belief + 0.4 * softmax(0.07 * FIRST @ belief)
        )
        belief = 0.67 * belief + 0.33 * seen


@given(
    st.sampled_from([1, 1e3, -1e4]),
    st.fixed_dictionaries(
        {name: st.sampled_from([0, 1e-200, 0.5, 1]) for name in ("theta", "beta0", "tau", "sigma")}
    ),
    st.sampled_from([(0, 0), (1, 0), (0, 1), (0.5, 0.5), (0.2, 0.1)]),
    st.sampled_from([0, 0.008, 1e3]),
)
def test_large_payoffs_and_corners_give_probabilities(factor, values, masses, beta1):
    stahl = {
        "rule": "rule_learning",
        "delta": masses[0],
        "epsilon": masses[1],
        "beta1": beta1,
        **values,
    }
    others = [
        {"rule": r, "choice": c, "precision": 50}
        for r in ("ewa", "mental_replicator")
        for c in ("power", "logit")
    ]
    strategies, _ = paths(scenario(stahl, *others, games=(FIRST * factor, SECOND * factor)))
    assert strategies.min() >= 0
    assert strategies.sum(axis=-1) == pytest.approx(1)


@pytest.mark.parametrize("choice", ["power", "logit"])
def test_ewa_is_reinforcement_and_fictitious_play_at_its_corners(choice):
    """Each is run alone on the same random numbers, from which equal rules give equal histories."""
    shared = {"precision": 0.1 if choice == "logit" else 2, "choice": choice}
    as_fictitious_play = {
        "rule": "ewa",
        "delta": 1,
        "phi": 0.8,
        "rho": 0.8,
        "experience": 0,
        **shared,
    }
    ours, _ = paths(scenario(as_fictitious_play, games=[FIRST]))
    theirs, _ = paths(
        scenario(
            {"rule": "fictitious_play", "forgetting": 0.2, "count_self": False, **shared},
            games=[FIRST],
        )
    )
    assert ours == pytest.approx(theirs)

    as_reinforcement = {"rule": "ewa", "delta": 0, "phi": 0.8, "rho": 0, "experience": 1, **shared}
    ours, _ = paths(scenario(as_reinforcement, games=[FIRST]))
    theirs, _ = paths(
        scenario({"rule": "reinforcement", "forgetting": 0.2, **shared}, games=[FIRST])
    )
    assert ours == pytest.approx(theirs)


def test_ewa_between_its_corners():
    group = {
        "rule": "ewa",
        "phi": 0.7,
        "delta": 0.4,
        "rho": 0.5,
        "experience": 2,
        "initial": {"weight": 30},
    }
    model = load_scenario(scenario(group, games=[FIRST])).model()
    attractions, count = np.full(3, 10.0), 2
    for _ in range(5):
        model.step()
        own, *others = (agent.action - 1 for agent in model.learners)
        gains = np.where(np.arange(3) == own, 1, 0.4) * FIRST[:, others].mean(axis=1)
        attractions, count = (
            (0.7 * count * attractions + gains) / (0.5 * count + 1),
            0.5 * count + 1,
        )
    assert model.learners[0].attractions == pytest.approx(attractions)


@pytest.mark.parametrize(
    ("choice", "fitness"), [("power", lambda y: y**0.5), ("logit", lambda y: np.exp(0.5 * y))]
)
def test_mental_replicator(choice, fitness):
    group = {"rule": "mental_replicator", "choice": choice, "precision": 0.5, "mutation": 0.3}
    (ours,), frequencies = paths(scenario(group, games=[SECOND]))
    weights = (0.7 * frequencies + 0.1) * fitness(frequencies @ SECOND.T)
    assert ours[0] == pytest.approx(1 / 3)
    assert ours[1:] == pytest.approx((weights / weights.sum(axis=1, keepdims=True))[:-1])


def test_rule_weights_are_recorded_beside_other_learners():
    data = scenario(
        {"rule": "rule_learning", "grid": GRID, **FULL}, {"rule": "gci"}, {"rule": "lbriae"}
    )
    weights = run(data).rule_weights
    assert weights.groupby(["period", "group"])["weight"].sum().to_numpy() == pytest.approx(1)
    first = weights.query("period == 0").groupby(["group", "kind"])["weight"].sum()
    assert first["g0"].to_dict() == pytest.approx({"evidence": 0.6, "herd": 0.3, "tremble": 0.1})
    assert first["g2", "herd"] == pytest.approx(0.573)
    model = load_scenario(data).model()
    model.advance(12)
    assert model.rule_weights("g0")["weight"] == pytest.approx(
        weights.query("period == 12 and group == 'g0'")["weight"]
    )


def test_a_sequence_changes_payoffs_equilibrium_and_prediction_and_others_start_afresh():
    dominant = [[[5, 5], [1, 1]], [[0, 0], [2, 2]]]
    results = run(scenario({"initial": {"weight": 50}}, games=dominant, record={"choices": True}))
    choices, first = results.choices, results.strategies.query("action == 1").set_index("period")
    expected = np.where(
        choices["period"] <= 6, np.where(choices["action"] == 1, 5, 1), 2 * (choices["action"] - 1)
    )
    assert choices["payoff"].tolist() == expected.tolist()
    assert first["equilibrium"].tolist() == [1] * 7 + [0] * 6
    for column in ("probability", "predicted"):
        assert first[column][6] > 0.5 > first[column][7] > first[column][12]


def test_what_cannot_work_is_refused():
    with pytest.raises(ScenarioError, match="matrix games only"):
        load_scenario(scenario({"rule": "lbriae"}) | {"game": {"type": "lupi", "actions": 3}})
    with pytest.raises(ScenarioError, match="add up to over 1"):
        load_scenario(scenario({"rule": "lbriae", "delta": 0.99}))
    with pytest.raises(ScenarioError, match=r"game\.games\.1: needs the same actions"):
        load_scenario(scenario({}, games=(FIRST, np.eye(2))))
