"""How often the test of no rule learning rejects when it is true, in Stahl's design.

python benchmarks/calibration.py [EXPERIMENTS]

Each experiment gets one bootstrap draw, and the draws of all give the critical value. That estimates
the size of the full bootstrap at a small part of its cost.
"""

import sys

import numpy as np
from scipy import special

from imitari.estimation.fitting.estimate import estimate
from imitari.estimation.fitting.model_building import model_for
from imitari.estimation.inference.ratios import statistic, under_the_null
from imitari.estimation.inference.recovery import setups_of
from imitari.estimation.inference.simulating import experiments
from imitari.scenarios import load_scenario

NULL = {"population.subjects": {"size": 24, "rule": "diverse_worldly_lbriae"}}
RESTRICTIONS = 3


def main(count: int = 100) -> None:
    setups = setups_of([load_scenario(name, NULL) for name in ("stahl_5x5", "stahl_3x3")], 1)
    pairs = []
    for index, *histories in zip(range(1, count + 1), *map(experiments, setups), strict=False):
        found = estimate(model_for(histories, "rule_learning", "mle"), histories, "mle", starts=0)
        pairs.append((statistic(found), next(under_the_null(found, index))))
        if index % 10 == 0 or index == count:
            observed, drawn = np.array(pairs).T
            rates = [
                f"at {level:.0%}: bootstrap {np.mean(observed > np.quantile(drawn, 1 - level)):.1%}, "
                f"chi-square {np.mean(special.chdtrc(RESTRICTIONS, observed) < level):.1%}"
                for level in (0.05, 0.1, 0.25)
            ]
            print(f"{index} experiments; {'; '.join(rates)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
