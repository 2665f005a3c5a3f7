"""Small valid scenarios drawn from a seed, over every game, rule and option, extremes included."""

import random

CUMULATIVE = ["gci", "pairwise", "reinforcement"]
TRAITS = {
    "window": [1, 2, 3, 20, 10**6],
    "precision": [0, 1e-6, 0.1, 0.5, 1, 2, 10, 500],
    "noise": [0, 1e-100, 1e-5, 0.1, 1e100],
    "forgetting": [0, 1e-12, 0.01, 0.1, 0.5, 0.999999999],
    "tremble": [0, 1e-9, 0.1, 1],
}
WEIGHTS = [1e-100, 1e-3, 1, 30, 1e4, 1e100]
SIMILARITIES = [
    "exponential",
    {"type": "lopsided", "below": 0, "above": 1.5},
    {"type": "lopsided", "below": 1e6, "above": 0.3},
]
NETWORKS = [
    "none",
    {"type": "ring", "degree": 2},
    {"type": "ring", "degree": 3, "directed": True},
    {"type": "small_world", "degree": 2, "rewire": 1},
    {"type": "scale_free", "degree": 2},
    {"type": "random", "degree": 1, "directed": True},
    "lattice",
]
SIZES = [
    1,
    2,
    2,
    3,
    3,
    {"poisson": 1e-6},
    {"poisson": 0.3},
    {"binomial": 1e-12},
    {"binomial": 0.05},
]
GAMES = ["lupi", "slupi", "cupi", "beauty_contest", "tullock", "all_pay", "matrix", "matrix"]


class Draw(random.Random):
    """With `exact`, it keeps mostly to what the prediction treats without approximation."""

    def __init__(self, seed, exact):
        super().__init__(seed)
        self.exact, self.actions = exact, self.randint(2, 4)

    def some(self, **options):
        """Each key is left to its default more often than not."""
        return {key: self.choice(values) for key, values in options.items() if self.random() < 0.4}

    def trait(self, values):
        forms = [{"choice": self.sample(values, 2)}] + [{"uniform": values[1:4:2]}] * (
            not self.exact
        )
        return values + forms

    def game(self, kind):
        if kind == "matrix":
            unit, least = self.choice([1, 0.1, 1e-6, 1e6]), self.randint(-4, 1)
            cells = range(self.actions)
            rows = [[unit * self.randint(least, least + 4) for _ in cells] for _ in cells]
            return {"type": kind, "payoffs": rows}
        if kind in ("tullock", "all_pay"):
            top = "max_effort" if kind == "tullock" else "max_bid"
            return {
                "type": kind,
                "prize": self.choice([1e-6, 0.5, 2, 4, 1e6]),
                top: self.actions - 1,
            }
        game = {"type": kind, "actions": self.actions}
        if kind == "beauty_contest":
            game |= {
                "factor": self.choice([-1, 0.3, 2 / 3, 1, 1.5]),
                "constant": self.randint(0, 1),
            }
            game |= self.some(statistic=["mean", "median"])
        return game | (self.some(center=[1, self.actions]) if kind == "cupi" else {})

    def group(self, rule, simulated):
        group = {"rule": rule, "size": self.choice([6, 12])} | self.some(tremble=TRAITS["tremble"])
        if not self.exact:
            group |= self.some(placement=["hubs", "periphery", "cluster", "in_order"])
        if rule not in (*CUMULATIVE, "fictitious_play", "bayesian", "ewa"):
            return group
        shape = [1, *self.choices([0, 1e-30, 1e-6, 1, 3], k=self.actions - 1)]
        self.shuffle(shape)
        initial = self.some(shape=[shape, shape, {"dirichlet": 0.1}], as_strategy=[True])
        group |= self.some(precision=self.trait(TRAITS["precision"]), choice=["power", "logit"])
        if rule in CUMULATIVE:
            # With simulated payoffs, every tenfold growth of the attractions takes its hundred steps.
            initial |= self.some(weight=self.trait(WEIGHTS[2 * simulated :]))
            group |= self.some(**{name: self.trait(values) for name, values in TRAITS.items()})
            group |= self.some(similarity=SIMILARITIES)
            group |= {"payoff_shift": 1e7} if self.random() < 0.15 else {}
        return group | {"initial": initial}


def scenario(seed, rules=CUMULATIVE, exact=False):
    draw = Draw(seed, exact)
    chosen, kinds = draw.choices(rules, k=draw.randint(1, 2)), GAMES
    if set(chosen) - {*CUMULATIVE, "fictitious_play", "bayesian"}:
        kinds, chosen = ["matrix"], [rule for rule in chosen if rule != "bayesian"]
    elif "bayesian" in chosen:
        kinds = ["lupi", "cupi"]
    kind, variants = draw.choice(kinds), draw.some(variant=["pfi", "wfd", "wfi"])
    broadcast = {} if exact else draw.some(broadcast=[1e-300, 0.3, 1])
    simulated = kind == "beauty_contest" or bool(broadcast or (variants and "gci" in chosen))
    population = {
        f"g{index}": draw.group(rule, simulated) | (variants if rule == "gci" else {})
        for index, rule in enumerate(chosen)
    }
    game, rounds = draw.game(kind), {"players": draw.choice(SIZES)}
    if not exact and "bayesian" not in chosen and draw.random() < 0.2:
        game = {
            "type": "sequence",
            "games": [game, draw.game(kind)],
            "periods": draw.choice([1, 4]),
        }
        game["games"][1] |= {"center": game["games"][0].get("center")} if kind == "cupi" else {}
    if isinstance(rounds["players"], int):
        size = sum(group["size"] for group in population.values())
        rounds |= draw.some(per_period=[size // rounds["players"]], matching=["partners"])
    information = draw.some(network=NETWORKS[: 3 if exact else None]) | broadcast
    if set(chosen) <= set(CUMULATIVE):
        information |= draw.some(own_round=[False])
    return {
        "game": game,
        "rounds": rounds,
        "population": population,
        "information": information,
        "periods": draw.choice([1, 10, 30 if simulated else 300]),
        "seed": seed,
    }
