"""Which parameters decide how near LUPI players come to equilibrium? Sobol indices from SALib.

Needs `pip install SALib`. Takes about ten seconds.
"""

import numpy as np
import pandas as pd
from SALib.analyze import sobol as analysis
from SALib.sample import sobol as design

from imitari.runs import evaluate

SCENARIO = {
    "game": {"type": "lupi", "actions": 30},
    "rounds": {"players": {"poisson": 10}},
    "population": {"imitators": {"size": 100, "rule": "gci"}},
    "periods": 200,
    "replicates": 10,
}
RANGES = {
    "population.imitators.window": [1, 11],
    "population.imitators.precision": [0.5, 1.5],
    "population.imitators.initial.weight": [1, 100],
    "information.broadcast": [0, 1],  # a control: everyone sees the winner anyway
}


def distance(values: np.ndarray) -> float:
    parameters = dict(zip(RANGES, values, strict=True))
    parameters["population.imitators.window"] //= 1  # SALib draws real numbers
    # One seed throughout, so that the indices measure the parameters and not luck.
    return evaluate(SCENARIO, parameters, seed=1)["distance_equilibrium"]


def indices(samples: int) -> pd.DataFrame:
    problem = {"num_vars": len(RANGES), "names": list(RANGES), "bounds": list(RANGES.values())}
    rows = design.sample(problem, samples, calc_second_order=False, seed=1)
    outcomes = np.array([distance(row) for row in rows])
    found = analysis.analyze(problem, outcomes, calc_second_order=False, seed=1)
    return pd.DataFrame(dict(found), index=list(RANGES))


if __name__ == "__main__":
    print(indices(256).round(2))
