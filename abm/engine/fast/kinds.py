"""Sorts agents with equal traits into kinds, which need only one row each."""

import math
from typing import Any

import numpy as np

from imitari.agents.learning.rule import Rule
from imitari.agents.traits import support

TraitValues = dict[str, np.ndarray]


def few_values(rule: Rule) -> TraitValues | None:
    """The values of each trait, if they have no more combinations than there are agents."""
    values: dict[str, Any] = {name: support(trait) for name, trait in rule.traits().items()}
    listed = all(each is not None for each in values.values())
    return values if listed and kind_count(values) <= rule.size else None


def kind_count(values: TraitValues) -> int:
    return math.prod(map(len, values.values()))


def kind_of(drawn: dict[str, np.ndarray], values: TraitValues) -> np.ndarray:
    """With the axes of the drawn traits: (replicate or 1, agent or 1)."""
    kind = np.zeros((1, 1), np.int32)
    for name, each in values.items():
        if len(each) > 1:
            if (np.diff(each) == 1).all() and each[0].is_integer() and abs(each[0]) < 2**30:
                index = drawn[name].astype(np.int32)  # far quicker than a search
                index -= int(each[0])
            else:
                index = np.searchsorted(each, drawn[name]).astype(np.int32)
            kind = kind * len(each) + index if kind.size > 1 or kind.any() else index
    return kind
