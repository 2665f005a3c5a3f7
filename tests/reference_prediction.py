"""The prediction's equation as the manual gives it, solved by SciPy, for small games.

Expected reinforcements come from listing every round that can happen. It shares no code with the
package. It is exact where the manual says that the prediction is: see `is_exact`.
"""

import itertools
import math

import numpy as np
import reference
from scipy import stats
from scipy.integrate import solve_ivp

USUAL = {"window": 1, "precision": 1, "noise": 0, "forgetting": 0, "tremble": 0, "weight": 1}


def others_of(players, size):
    """The chances of facing 0, 1, 2, ... others."""
    if isinstance(players, int):
        return np.arange(players) == players - 1
    if "poisson" in players:
        chances = stats.poisson.pmf(np.arange(20), players["poisson"])
    else:
        chances = stats.binom.pmf(np.arange(size), size - 1, players["binomial"])
    return chances[: np.flatnonzero(chances > 1e-9)[-1] + 1]


def outcomes_of(game, chosen):
    """(chance, payoffs) for each way in which the round can end."""
    if game["type"] not in ("beauty_contest", "tullock", "all_pay"):
        return [(1, np.array(reference.payoffs_of(game, chosen, None)))]
    odds, prize, costs = reference.lottery_of(game, chosen)
    seats = np.arange(len(chosen))
    return [(odds[i] / odds.sum(), prize * (seats == i) - np.array(costs)) for i in seats[odds > 0]]


def worth_function(game, others, shift=0, variant="pfd"):
    """From the others' strategy to what each action is worth to one who sees its whole round."""
    numbers, counts, worths = reference.numbers_of(game), [], []
    for count in np.flatnonzero(others):
        for rest in itertools.combinations_with_replacement(numbers, count):
            counts.append([rest.count(number) for number in numbers])
            ways = math.factorial(count) / math.prod(map(math.factorial, counts[-1]))
            worth = np.zeros(len(numbers))
            for index, number in enumerate(numbers):
                chosen = np.array([number, *rest])
                for chance, payoffs in outcomes_of(game, chosen):
                    counted = (payoffs == payoffs.max()) | (variant[0] == "p")
                    alike = counted[chosen == number].sum() if variant[2] == "i" else 1
                    worth[index] += counted[0] and chance * (payoffs[0] + shift) / alike
            worths.append(others[count] * ways * worth)
    counts, worths = np.array(counts), np.array(worths)
    return lambda strategy: (strategy**counts).prod(axis=1) @ worths


def is_exact(scenario):
    """False where the prediction is documented to approximate, or this module does not follow."""
    information, rounds = scenario.get("information", {}), scenario["rounds"]
    network, fixed = information.get("network", "complete"), isinstance(rounds["players"], int)
    size = sum(group["size"] for group in scenario["population"].values())
    everyone = fixed and rounds["players"] * rounds.get("per_period", 1) == size
    if rounds.get("matching") == "partners" and not everyone:
        return False
    for group in scenario["population"].values():
        traits = [group.get(name) for name in USUAL] + [group.get("initial", {}).get("weight")]
        if any(isinstance(trait, dict) and "choice" not in trait for trait in traits):
            return False
        rule, plain = group.get("rule", "gci"), group.get("variant", "pfd") == "pfd"
        if rule not in ("gci", "pairwise", "reinforcement"):
            return False
        if rule == "reinforcement" or (rule == "gci" and network == "complete"):
            continue
        linked = isinstance(network, dict)
        if information.get("broadcast") or not fixed or (linked and network["type"] != "ring"):
            return False
        # Groups are placed on a ring by drawing, and the prediction counts their links in a sample.
        if linked and (len(scenario["population"]) > 1 or not plain or rule == "pairwise"):
            return False
    return True


def _kinds(scenario):
    for name, group in scenario["population"].items():
        given = USUAL | group | group.get("initial", {})
        choices = [given[t]["choice"] if isinstance(given[t], dict) else [given[t]] for t in USUAL]
        for values in itertools.product(*choices):
            count = group["size"] / math.prod(map(len, choices))
            yield given | dict(zip(USUAL, values, strict=True)) | {"group": name, "count": count}


def _start(kind, actions):
    shape = kind.get("shape")
    shape = np.ones(actions) if not isinstance(shape, list) else np.array(shape, float)
    shape, precision = shape / shape.sum(), kind["precision"]
    if kind.get("as_strategy") and precision and kind.get("choice") == "logit":
        logs = np.log(shape.clip(np.finfo(float).tiny)) / precision
        return logs - logs.mean() + kind["weight"] / actions
    if kind.get("as_strategy") and precision:
        shape = (shape / shape.max()) ** (1 / precision)
    return kind["weight"] * shape / shape.sum()


def _rates(scenario, kind, size):
    """How often in a period an agent learns from its own choice, and from another player's."""
    information, players = scenario.get("information", {}), scenario["rounds"]["players"]
    mean = players if isinstance(players, int) else players.get("poisson")
    mean = mean or players["binomial"] * size
    plays = mean * scenario["rounds"].get("per_period", 1) / size
    network, rule = information.get("network", "complete"), kind.get("rule", "gci")
    if rule == "reinforcement":
        return plays, 0
    mates = (mean - 1) * information.get("own_round", True)
    if network == "complete":
        seen, someone = (size - 1) * plays, 1 - plays * (plays * size <= 1)
    else:
        links = network["degree"] if isinstance(network, dict) else 0
        seen = plays * (links + (size - 1 - links) * mates / (size - 1))
        someone = plays * (mates > 0)
    return (0, someone) if rule == "pairwise" else (plays, seen)


def predict(scenario, periods, nudge=0.0):
    """Axes (period, group, action). `nudge` tilts start and payoffs, to show how sensitive the path is."""
    game, kinds, groups = scenario["game"], list(_kinds(scenario)), scenario["population"]
    numbers, size = reference.numbers_of(game), sum(group["size"] for group in groups.values())
    others = others_of(scenario["rounds"]["players"], size)
    lowest = reference.lowest_payoff(game, scenario["rounds"]["players"])
    worths = {
        name: worth_function(
            game, others, group.get("payoff_shift", max(0, -lowest)), group.get("variant", "pfd")
        )
        for name, group in groups.items()
    }
    shares = np.array([[kind["count"] * (kind["group"] == g) for kind in kinds] for g in groups])
    shares /= shares.sum(axis=1, keepdims=True)
    for kind in kinds:
        kind["mates"] = shares[list(groups).index(kind["group"])]
        kind["rates"] = _rates(scenario, kind, size)
        kind["spread"] = np.array(
            [
                reference.window_around(game, k, kind["window"], kind.get("similarity"))
                for k in numbers
            ]
        )
    counts = np.array([kind["count"] for kind in kinds])
    forgetting, noise = (np.array([[k[name]] for k in kinds]) for name in ("forgetting", "noise"))
    decay = -np.log1p(-forgetting.astype(float))
    gain = np.divide(decay, forgetting, out=np.ones_like(decay), where=decay > 0)
    start = np.array([_start(kind, len(numbers)) for kind in kinds])
    tilt = 1 + nudge * np.cos(np.arange(len(numbers)) * 2.0)
    start *= tilt

    def strategies(time, gathered):
        rows = start * np.exp(-decay * time) + gathered.reshape(start.shape).clip(0)
        return np.array([reference.strategy_of(*each) for each in zip(rows, kinds, strict=True)])

    def slope(time, gathered):
        each = strategies(time, gathered)
        summed, gained = counts @ each, []
        worth = {name: function(summed / size) for name, function in worths.items()}
        for kind, own in zip(kinds, each, strict=True):
            # A pairwise imitator's role models leave out a typical member of its group.
            left_out = kind["mates"] @ each if kind.get("rule") == "pairwise" else own
            seen = kind["rates"][0] * own + kind["rates"][1] * (summed - left_out) / (size - 1)
            gained.append(tilt * seen * worth[kind["group"]] @ kind["spread"])
        return (gain * (gained + noise) - decay * gathered.reshape(start.shape)).ravel()

    # What is gathered is kept apart from the start, which forgetting may bring near underflow.
    least = np.abs(start).sum(axis=1, keepdims=True) * np.exp(-decay * periods[-1])
    solved = solve_ivp(
        slope,
        (0, periods[-1]),
        np.zeros(start.size),
        "LSODA",
        periods,
        rtol=1e-8,
        atol=np.repeat(np.minimum(least, 1) * 1e-20, len(numbers)).clip(1e-140),
    )
    assert solved.success, solved.message
    rows = np.array([strategies(*each) for each in zip(periods, solved.y.T, strict=True)])
    return shares @ rows
