"""The traits that a store of attractions needs, as arrays for its kernels."""

from typing import Any

import numpy as np

from imitari.agents.choice import from_strategy
from imitari.agents.similarity import Profiles
from imitari.agents.state.group import GroupState
from imitari.native import FloatCube, FloatRows, Floats, IntRows, Struct, inline
from imitari.native.arrays import pick, scale_into


class StoredTraits(Struct):
    """Axes are (replicate, agent), and one along which nothing varies has length 1."""

    window: IntRows
    precision: FloatRows
    noise: FloatRows
    forgetting: FloatRows
    weight: FloatRows
    shapes: FloatCube
    profiles: Profiles
    logit: bool
    linear: bool  # probabilities are proportional to attractions
    target: bool  # the shape is a strategy to start with, rather than attractions


@inline
def trait(values: np.ndarray, group: GroupState, agent: int) -> Any:
    return pick(pick(values, group.slot), agent)


@inline
def set_initial(out: Floats, traits: StoredTraits, group: GroupState, agent: int) -> None:
    shape = pick(pick(traits.shapes, group.slot), agent)
    weight = trait(traits.weight, group, agent)
    if traits.target:
        from_strategy(out, shape, trait(traits.precision, group, agent), traits.logit, weight)
    else:
        scale_into(out, shape, weight)
