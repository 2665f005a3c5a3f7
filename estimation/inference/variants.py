"""The fit under other assumptions: Tables 3 and 5 of Mohlin, Östling and Wang."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from imitari.agents.learning.cumulative import CumulativeRule
from imitari.agents.learning.fittable import WEIGHT
from imitari.estimation.fitting.estimate import assessed, estimate
from imitari.estimation.fitting.model_building import at_stakes
from imitari.estimation.fitting.result import Fit
from imitari.estimation.fitting.specification import Model
from imitari.estimation.likelihood.history import FitError

WEIGHTS = (0.5, 1, 2, 4)  # times that of the fit
QUICK_CELLS = 10**7  # choices × actions × actions / 100, up to which they are made unasked


def has_variants(model: Model) -> bool:
    return isinstance(model.base, CumulativeRule) and "window" in model.names


def is_quick(fit: Fit) -> bool:
    cells = sum(len(each.counts) * each.environment.actions**2 / 100 for each in fit.histories)
    return has_variants(fit.model) and len(fit.model.free) == 1 and cells <= QUICK_CELLS


def _row(fit: Fit, model: Model) -> dict[str, Any]:
    if model != fit.model:
        for history in fit.sources:
            model.check(history)
        fit = assessed(estimate(model, fit.sources, fit.scorer.method, fit.starts, fit.seed))
    errors = fit.estimates.set_index("parameter")["standard_error"]
    window = {"window": fit.parameters["window"], "standard_error": errors.get("window")}
    return window | {"ssd": fit.ssd, "cv_ssd": fit.cv_ssd}


def _rows(fit: Fit, models: list[tuple[dict[str, Any], Model]]) -> Iterator[dict[str, Any]]:
    for keys, model in models:
        try:
            yield keys | _row(fit, model)
        except FitError:  # such as reinforcement on counts; its cells stay empty
            yield keys


def by_start(fit: Fit) -> pd.DataFrame:
    """The window under both kinds of initial attractions, at four weights (Table 3)."""
    model, models = fit.model, []
    settings = {k: v for k, v in model.settings.items() if not k.startswith("initial")}
    free = tuple(each for each in model.free if each.name != WEIGHT)
    one_game = all(len(history.game.stages) == 1 for history in fit.histories)
    for first in (True, False) if one_game else (False,):
        for factor in WEIGHTS:
            weight = factor * fit.parameters[WEIGHT]
            other = Model(model.rule, settings | {WEIGHT: weight}, free, first, model.stakes)
            models.append(({"initial": other.start, "weight": weight}, other))
    return pd.DataFrame(_rows(fit, models))


def by_rule(fit: Fit) -> pd.DataFrame:
    """Imitation and reinforcement, with and without similarity, and the benchmarks (Table 5)."""
    model, models = fit.model, []
    for rule in dict.fromkeys([model.rule, "gci", "reinforcement"]):
        other = model
        if rule != model.rule:
            other = at_stakes(model.under(rule, CumulativeRule.model_fields), fit.sources)
        free = tuple(each for each in other.free if each.name != "window")
        narrow = replace(other, settings=other.settings | {"window": 1}, free=free)
        models += [({"model": rule}, other), ({"model": f"{rule}, window 1"}, narrow)]
    return pd.concat([pd.DataFrame(_rows(fit, models)), fit.comparison[1:]], ignore_index=True)
