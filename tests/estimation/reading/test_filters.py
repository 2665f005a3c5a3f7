"""A filter chooses whose choices are scored, and never changes the game that they played."""

import numpy as np
import pandas as pd
import pytest

from imitari.common.spec import UserError
from imitari.estimation import fit, individual_windows
from imitari.estimation.descriptive import Description
from imitari.estimation.reading import Layout, read_choices

LUPI = {"type": "lupi", "actions": 4}
ROUND = pd.DataFrame(
    {"period": 1, "subject": [1, 2, 3, 4], "sex": list("fmfm"), "action": [1, 1, 2, 3]}
)


def read(table, *where, **options):
    return read_choices(table, LUPI, Layout(where=list(where), **options))


def experiment(periods=6):
    index = pd.MultiIndex.from_product(
        [range(2), range(1, periods + 1), range(4)], names=["session", "period", "subject"]
    )
    table = index.to_frame(index=False)
    actions = np.random.default_rng(0).integers(1, 5, len(table))
    return table.assign(action=actions, sex=np.where(table["subject"] % 2, "m", "f"))


def by_hand(table, scored, own_only):
    """The log-likelihood and SSD of imitation, or of reinforcement, at window 1."""
    likelihood = ssd = 0.0
    for _, session in table.assign(scored=scored).groupby("session"):
        attractions = np.full((4, 4), 0.25)
        for period, rows in session.groupby("period"):
            actions, who = rows["action"].to_numpy() - 1, np.flatnonzero(rows["scored"])
            chances = attractions / attractions.sum(axis=1, keepdims=True)
            likelihood += np.log(chances[who, actions[who]]).sum()
            if period > 1 and len(who):
                shares = np.bincount(actions[who], minlength=4) / len(who)
                ssd += ((chances[who].mean(axis=0) - shares) ** 2).sum()
            for unique in np.flatnonzero(np.bincount(actions) == 1)[:1]:
                attractions[(actions == unique) | (not own_only), unique] += 1
    return likelihood, ssd


def test_rounds_are_settled_whole():
    data = read(ROUND, "sex=f")
    assert data.rows[["subject", "payoff"]].to_numpy().tolist() == [[1, 0], [3, 1]]
    assert data.sizes.mean == 4 and data.totals["choices"] == 2
    assert read(ROUND, only=["sex=f"]).rows["payoff"].tolist() == [1, 0]
    counts = read(ROUND.drop(columns="subject"), "sex=f", columns={"subject": "none"})
    assert counts.rows[["action", "payoff"]].to_numpy().tolist() == [[1, 0], [2, 1]]


@pytest.mark.parametrize("rule", ["gci", "reinforcement"])
@pytest.mark.parametrize("test", ["sex=f", "action>3"])
def test_everyone_is_seen_and_only_those_kept_are_scored(rule, test):
    table = experiment()
    found = fit(table, LUPI, rule, "mle", layout=Layout(where=[test]), fixed={"window": 1})
    scored = table.eval(test.replace("=f", "=='f'"))
    expected = by_hand(table, scored, rule == "reinforcement")
    assert (found.log_likelihood, found.ssd) == pytest.approx(expected)
    assert np.isfinite(found.comparison["ssd"]).all()


def test_only_those_kept_get_a_window():
    found = fit(experiment(), LUPI, method="mle", layout=Layout(where=["sex=f"]))
    assert individual_windows(found)["subject"].tolist() == [0, 2, 0, 2]


def test_a_description_is_of_those_kept_and_of_everyones_winners():
    row = Description(read(ROUND, "sex=m")).by_period.iloc[0]
    assert row[["choices", "mean", "median", "winner"]].tolist() == [2, 2, 2, 2]
    table = experiment(30)
    whole, women, men = (
        Description(read(table, *where)).regression(1) for where in ([], ["sex=f"], ["sex=m"])
    )
    assert women.observations == men.observations == whole.observations / 2
    # All face the same winners, so the slope of all is the mean of the two.
    slopes = [each.coefficients["estimate"].item() for each in (whole, women, men)]
    assert slopes[0] == pytest.approx(np.mean(slopes[1:]))


def test_experiments_that_are_numbered_alike_are_told_apart_whatever_else_is_tested():
    other = ROUND.assign(part="b", sex=list("mmfm"), action=99)
    table = pd.concat([ROUND.assign(part="a"), other])
    for tests in (["sex=f", "part=a"], ["part=a", "sex=f"]):
        assert read(table, *tests).rows["payoff"].tolist() == [0, 1]


def test_other_rounds_are_left_out_unless_they_were_seen():
    table = ROUND.assign(pair=[1, 1, 2, 2])
    assert len(read(table, "pair=1").played) == 2
    assert len(read(table, "pair=1", sees="everyone").played) == 4


def test_a_treatment_that_may_or_may_not_have_played_apart_is_asked_about():
    table = ROUND.rename(columns={"sex": "treatment"})
    assert read(table, "treatment=f").sizes.mean == 2
    with pytest.raises(UserError, match=r"--only.*round=none"):
        read(table.assign(session=1), "treatment=f")
    assert read(table.assign(session=1), "treatment=f", columns={"round": "none"}).sizes.mean == 4


def test_tests_compare_what_was_meant():
    table = experiment().assign(alpha=lambda t: (0.1 + t["session"]).astype("float32"))
    table["Late (1=yes)"] = table["period"] > 4
    assert read(table, "alpha<=0.1", "Late (1=yes)!=1").totals["choices"] == 16
    assert read(table, "sex!=female").notes[0].startswith("No row fails sex!=female.")
