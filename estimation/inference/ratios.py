"""Likelihood-ratio tests between nested models."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from imitari.abm.setup import Setup
from imitari.estimation.fitting.estimate import estimate
from imitari.estimation.fitting.fitted_scenario import designs_at
from imitari.estimation.fitting.result import Fit
from imitari.estimation.inference.simulating import experiments

TIE = 1e-6  # statistics this close are equal


def statistic(fit: Fit) -> float:
    assert fit.smaller
    return max(0.0, 2 * (fit.log_likelihood - fit.smaller.log_likelihood))


def under_the_null(fit: Fit, seed: int) -> Iterator[float]:
    """The statistic on ever more experiments of this design, simulated from the nested fit."""
    null = fit.smaller
    assert null
    designs = [
        design | {"game": history.game}
        for history in fit.sources
        for design in designs_at(null.model, history, null.parameters)
    ]
    seeds = np.random.SeedSequence(seed).generate_state(len(designs)).tolist()
    designs = [design | {"seed": each} for design, each in zip(designs, seeds, strict=True)]
    for histories in zip(*(experiments(Setup.model_validate(d)) for d in designs), strict=False):
        yield statistic(estimate(fit.model, histories, "mle", fit.starts, fit.seed))


def ratio_tests(
    fit: Fit, draws: int = 0, progress: Callable[[float], None] = lambda share: None
) -> pd.DataFrame:
    """Tests each model of a fit's chain of nested models against the next smaller one.

    Every restriction puts a parameter on its bound, where the statistic is not chi-square. So
    `p_chi_square` is a rough guide, and `p_bootstrap` is the test.

    Args:
        fit: by `mle`, of a rule that nests another.
        draws: how many experiments to simulate for each `p_bootstrap`.
        progress: called with the share that is done.
    """
    chain: list[Fit] = []
    while fit.smaller and fit.method == "mle":
        chain, fit = [*chain, fit], fit.smaller
    rows: list[dict[str, Any]] = []
    for fit in chain:
        assert fit.smaller
        observed, freedom = statistic(fit), len(fit.model.free) - len(fit.smaller.model.free)
        as_large = 0
        for draw, simulated in zip(range(draws), under_the_null(fit, fit.seed), strict=False):
            as_large += simulated >= observed - TIE
            progress((len(rows) + (draw + 1) / draws) / len(chain))
        rows.append({
            "model": fit.model.rule,
            "against": fit.smaller.model.rule,
            "statistic": observed,
            "restrictions": freedom,
            "p_chi_square": special.chdtrc(freedom, observed),
            "p_bootstrap": (1 + as_large) / (1 + draws) if draws else np.nan,
        })  # fmt: skip
    return pd.DataFrame(rows)
