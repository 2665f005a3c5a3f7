"""The model written out as plainly as possible, with a full row of attractions for every agent.

It shares no code with the package, and reads a scenario as a dict.
"""

import numpy as np


def numbers_of(game):
    if game["type"] == "matrix":
        return np.arange(1, len(game["payoffs"]) + 1)
    if game["type"] in ("tullock", "all_pay"):
        return np.arange(game.get("max_effort", game.get("max_bid")) + 1)
    return np.arange(1, game["actions"] + 1)


def similarity_order(game):
    numbers = list(numbers_of(game))
    if game["type"] != "cupi":
        return numbers
    center = game.get("center", (game["actions"] + 1) // 2)
    return sorted(numbers, key=lambda number: (abs(number - center), -number))


def payoffs_of(game, chosen, rng):
    """For the numbers chosen in one round."""
    chosen, kind, count = list(chosen), game["type"], len(chosen)
    if kind == "matrix":
        table = game["payoffs"]
        return [
            np.mean([table[a - 1][b - 1] for j, b in enumerate(chosen) if j != i])
            if count > 1
            else 0
            for i, a in enumerate(chosen)
        ]
    if kind in ("lupi", "slupi", "cupi"):
        unique = [number for number in similarity_order(game) if chosen.count(number) == 1]
        winning = unique[1:2] if kind == "slupi" else unique[:1]
        return [float(number in winning) for number in chosen]
    odds, prize, costs = lottery_of(game, chosen)
    winner = np.searchsorted(np.cumsum(odds), rng.random() * odds.sum(), side="right")
    return [prize * (i == winner) - cost for i, cost in enumerate(costs)]


def lottery_of(game, chosen):
    """Where chance picks the winner: each player's odds, the prize, and what each pays."""
    kind, count = game["type"], len(chosen)
    if kind == "beauty_contest":
        statistic = np.mean if game.get("statistic") == "mean" else np.median
        target = game.get("factor", 0.3) * statistic(chosen) + game.get("constant", 5)
        distances = np.round([abs(number - target) for number in chosen], 9)
        odds, prize, costs = distances == distances.min(), 1, np.zeros(count)
    elif kind == "all_pay":
        odds, prize, costs = np.equal(chosen, max(chosen)), game["prize"], chosen
    else:
        odds, prize, costs = np.add(chosen, not any(chosen)), game["prize"], chosen
    return odds, prize, costs


def window_around(game, number, window, similarity=None, normalise_at_edges=True):
    order = similarity_order(game)
    distances = np.array([order.index(other) - order.index(number) for other in numbers_of(game)])
    if similarity == "exponential":
        return np.exp(-abs(distances) / window) / np.exp(-abs(distances) / window).sum()
    sides = similarity or {}
    reach = window * np.where(distances < 0, sides.get("below", 1), sides.get("above", 1))
    weights = np.maximum(0, 1 - abs(distances) / np.maximum(reach, 1))
    return weights / (weights.sum() if normalise_at_edges else window)


def strategy_of(attractions, traits):
    precision = traits.get("precision", 1)
    if traits.get("choice") == "logit":
        weights = np.exp(precision * (attractions - attractions.max()))
    else:
        weights = (attractions / attractions.max()) ** precision
    tremble = traits.get("tremble", 0)
    return (1 - tremble) * weights / weights.sum() + tremble / len(weights)


def lessons_of(traits, me, observed, plays, shift, rng):
    """(number, amount) pairs. `plays` maps a player to (round, number, payoff)."""
    rule, variant = traits.get("rule", "gci"), traits.get("variant", "pfd")
    if rule == "reinforcement":
        observed = observed & {me}
    if rule == "pairwise":
        others = sorted(observed - {me})
        observed = {others[rng.integers(len(others))]} if others else set()
    amounts = {}
    for player in observed:
        round, number, payoff = plays[player]
        best = max(earned for where, _, earned in plays.values() if where == round)
        if variant[0] == "p" or payoff == best:
            amounts.setdefault((round, number), []).append(payoff + shift)
    combine = sum if variant[2] == "d" else np.mean
    return [(number, combine(each)) for (_, number), each in amounts.items()]


def lowest_payoff(game, players):
    if game["type"] == "matrix":
        return min(
            np.min(game["payoffs"]), np.inf if isinstance(players, int) and players > 1 else 0
        )
    return -game.get("max_effort", game.get("max_bid", 0))


def learn(scenario, attractions, agents, plays, links, rng, **mistakes):
    """Steps 4 and 5 of a period. `links` holds (u, v) where v sees u, or is None if complete."""
    game, information = scenario["game"], scenario.get("information", {})
    lowest = lowest_payoff(game, scenario["rounds"]["players"])
    winners = []
    for round in {where for where, _, _ in plays.values()}:
        earned = {player: payoff for player, (where, _, payoff) in plays.items() if where == round}
        best = [player for player in earned if earned[player] == max(earned.values()) > lowest]
        winners += [best[rng.integers(len(best))]] if best else []
    for me, traits in enumerate(agents):
        mine = plays[me][0] if me in plays and information.get("own_round", True) else None
        observed = {
            player
            for player, (round, _, _) in plays.items()
            if links is None or player == me or (player, me) in links or round == mine
        }
        observed |= {winner for winner in winners if rng.random() < information.get("broadcast", 0)}
        shift = traits.get("payoff_shift", max(0, -lowest))
        attractions[me] = attractions[me] * (1 - traits.get("forgetting", 0)) + traits.get(
            "noise", 0
        )
        for number, amount in lessons_of(traits, me, observed, plays, shift, rng):
            if amount:
                window = traits.get("window", 1) + mistakes.get("window_error", 0)
                edges = mistakes.get("normalise_at_edges", True)
                attractions[me] += amount * window_around(
                    game, number, window, traits.get("similarity"), edges
                )


def _drawn(value, rng):
    if isinstance(value, dict) and "integers" in value:
        return int(rng.integers(*value["integers"], endpoint=True))
    if isinstance(value, dict) and "uniform" in value:
        return rng.uniform(*value["uniform"])
    return value


def _rounds(scenario, size, rng):
    players, count = scenario["rounds"]["players"], scenario["rounds"].get("per_period", 1)
    if isinstance(players, dict) and "binomial" in players:
        where = np.floor(rng.random(size) / players["binomial"])
        return [np.flatnonzero(where == round) for round in range(count)]
    sizes = (
        rng.poisson(players["poisson"], count) if isinstance(players, dict) else [players] * count
    )
    return np.split(rng.permutation(size), np.cumsum(sizes))[:count]


def simulate(scenario, rng, **mistakes):
    """One replicate: each group's final mean strategy."""
    game, groups = scenario["game"], scenario["population"].values()
    numbers, agents, attractions = numbers_of(game), [], []
    for group in groups:
        initial = group.get("initial", {})
        for _ in range(group["size"]):
            agents.append({name: _drawn(value, rng) for name, value in group.items()})
            shape = initial.get("shape", np.ones(len(numbers)))
            if isinstance(shape, dict):
                shape = rng.dirichlet(np.full(len(numbers), shape["dirichlet"]))
            attractions.append(
                _drawn(initial.get("weight", 1), rng) * np.divide(shape, np.sum(shape))
            )
    network, size = scenario.get("information", {}).get("network", "complete"), len(agents)
    links = None if network == "complete" else set()
    if isinstance(network, dict):
        at = rng.permutation(size)
        reach = network["degree"] if network.get("directed") else network["degree"] // 2
        links = {(at[node - 1 - back], at[node]) for node in range(size) for back in range(reach)}
        links |= set() if network.get("directed") else {(v, u) for u, v in links}
    for period in range(scenario["periods"]):
        if period == 0 or scenario["rounds"].get("matching") != "partners":
            rounds = _rounds(scenario, size, rng)
        plays = {}
        for round, players in enumerate(each for each in rounds if len(each)):
            sums = [strategy_of(attractions[player], agents[player]).cumsum() for player in players]
            chosen = [numbers[each.searchsorted(rng.random() * each[-1])] for each in sums]
            for player, *play in zip(players, chosen, payoffs_of(game, chosen, rng), strict=True):
                plays[player] = (round, *play)
        learn(scenario, attractions, agents, plays, links, rng, **mistakes)
    strategies = np.array([strategy_of(*each) for each in zip(attractions, agents, strict=True)])
    ends = np.cumsum([group["size"] for group in groups])[:-1]
    return np.array([part.mean(axis=0) for part in np.split(strategies, ends)])
