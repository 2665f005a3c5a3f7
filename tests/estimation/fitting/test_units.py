"""By default the unit of payoffs changes no likelihood."""

import numpy as np
import pandas as pd
import pytest

from imitari.estimation import fit
from imitari.estimation.reading import Layout
from imitari.runs import run
from imitari.scenarios.plugins import rule

PAYOFFS = np.array([[3.0, -1, 5], [4, 2, 0], [1, 6, 2]])
QUICK = {"method": "mle", "starts": 1, "bootstrap": 0, "cross_validate": False}
CHOOSERS = ["gci", "reinforcement", "pairwise", "ewa", "fictitious_play", "mental_replicator"]
STAHLS = ["logit_best_reply", "worldly_lbriae", "diverse_worldly_lbriae"]


def game(unit=1.0):
    return {"type": "matrix", "payoffs": (unit * PAYOFFS).tolist()}


@pytest.fixture(scope="module")
def choices():
    scenario = {"game": game(), "rounds": {"players": 2, "per_period": 3}, "periods": 12, "seed": 1}
    scenario["population"] = {"all": {"size": 6, "rule": "ewa", "choice": "logit"}}
    return run(scenario | {"record": {"choices": True}}, workers=1).choices


def assert_same_in_any_unit(choices, name, **options):
    table = choices.drop(columns="payoff")
    first, *others = (
        fit(table, game(unit), name, **QUICK, **options).log_likelihood for unit in (1, 0.01, 700)
    )
    assert others == pytest.approx([first] * 2, abs=1e-3)


@pytest.mark.parametrize("free", [[], ["all"]])
@pytest.mark.parametrize("choice", ["power", "logit"])
@pytest.mark.parametrize("name", CHOOSERS)
def test_rules_with_attractions(choices, name, choice, free):
    assert_same_in_any_unit(choices, name, fixed={"choice": choice}, free=free)


@pytest.mark.parametrize("name", STAHLS)
def test_stahls_models(choices, name):
    assert_same_in_any_unit(choices, name)


def test_rule_learning_on_its_grid(choices):
    """Its likelihood has many peaks, so only the masses are searched for."""
    table, found = choices.drop(columns="payoff"), []
    for unit in (1, 0.01, 700):
        fixed = dict.fromkeys(("nu1", "nu2", "nu3", "beta1"), 0.5 / unit)
        fixed |= {"sigma": 0.4, "theta": 0.5, "beta0": 0.9}
        found.append(fit(table, game(unit), "rule_learning", fixed=fixed, **QUICK).log_likelihood)
    assert found == pytest.approx([found[0]] * 3, abs=1e-3)


def test_noise_and_a_start_given_in_part(choices):
    assert_same_in_any_unit(choices, "gci", free=["noise"], fixed={"initial": {"shape": [1, 2, 3]}})


@pytest.mark.usefixtures("forget_plugins")
def test_a_users_rule_whether_it_adds_payoffs_or_counts(choices):
    @rule
    def earner(attractions, seen):
        for i in range(len(seen.places)):
            attractions[seen.places[i]] += abs(seen.payoffs[i])

    @rule
    def counter(attractions, seen):
        for place in seen.places:
            attractions[place] += 1

    for name in ("earner", "counter"):
        assert_same_in_any_unit(choices, name)


def test_a_files_own_payoffs(choices):
    first, second = (
        fit(choices.assign(payoff=unit * choices["payoff"]), game(), layout=Layout(payoffs="file"))
        for unit in (1, 0.01)
    )
    assert first.ssd == pytest.approx(second.ssd)


@pytest.mark.parametrize("prize", [1, 40])
def test_the_initial_weight_is_the_prize_unless_it_is_given(prize):
    table = pd.DataFrame({"period": [1, 1, 2, 2], "subject": [1, 2] * 2, "action": [0, 1, 1, 1]})
    auction = {"type": "all_pay", "prize": prize, "max_bid": 1}
    for fixed, weight in (({}, prize), ({"weight": 3}, 3)):
        found = fit(table, auction, method="mle", fixed={"window": 1} | fixed)
        # With the shift of 1, the bid of 0 earned 1 and the bid of 1 the prize.
        chance = (weight / 2 + prize) / (weight + prize + 1)
        assert found.log_likelihood == pytest.approx(2 * np.log(chance / 2))
        assert found.scenario()["population"]["subjects"]["initial"]["weight"] == weight
