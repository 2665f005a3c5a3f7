"""The scenario that plays an experiment's design with a fitted rule."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from imitari.estimation.history import GROUP, History
from imitari.estimation.model import Model
from imitari.scenarios.sweep import LABEL


def design_at(model: Model, history: History, values: Mapping[str, Any]) -> dict[str, Any]:
    """A start from the first period's choices becomes one from those of all sessions together."""
    if model.first_choices:
        firsts = history.first_steps[:-1]
        counts = (history.players[firsts] @ history.shares[firsts]).round().astype(int)
        shape = counts[np.argsort(history.setting.order)].tolist()
        values = {**values, "initial.shape": shape, "initial.as_strategy": True}
    group = history.design["population"][GROUP] | model.keys(values)
    return history.design | {"population": {GROUP: group}}


def scenario_at(
    model: Model, histories: Sequence[History], values: Mapping[str, Any], seed: int
) -> dict[str, Any]:
    """Sessions with games of their own become the cases of a sweep."""
    designs = [design_at(model, history, values) for history in histories]
    about = {"name": f"fitted-{model.rule}"}
    about["description"] = f"The design of an experiment, with {model.rule} as fitted to it."
    scenario = about | designs[0] | {"seed": seed, "record": {"choices": True}}
    if len(designs) == 1:
        return scenario
    differing = [key for key in designs[0] if any(each[key] != designs[0][key] for each in designs)]
    cases = [
        {LABEL: history.label or str(index + 1)} | {key: design[key] for key in differing}
        for index, (history, design) in enumerate(zip(histories, designs, strict=True))
    ]
    return scenario | {"sweep": {"cases": cases}}
