"""A user's own similarity shape."""

from typing import Any, ClassVar

import numpy as np

from imitari.agents.similarity import SIMILARITIES, Similarity
from imitari.common.plugins.definition import Definition
from imitari.common.plugins.keyed_rng import unseeded_randomness


class CustomSimilarity(Similarity):
    definition: ClassVar[Definition]

    def weights(self, distances: np.ndarray, window: int) -> np.ndarray:
        function, values = self.definition.target, self.model_dump(exclude={"type"})
        with self.definition.blamed():
            weights = np.array([function(d, window, **values) for d in distances.tolist()], float)
        if weights.shape != distances.shape or not (np.isfinite(weights) & (weights >= 0)).all():
            raise self.definition.error("must return one number, zero or more, for each distance")
        return weights


def similarity(function: Any = None, *, name: str | None = None) -> Any:
    """Registers `function(distance, window, ...)`, which returns a weight of zero or more.

    The distance is negative below the reinforced action. Weights are scaled to sum to one.

    Args:
        function: the shape. Its further parameters become keys of `similarity`.
        name: for scenarios; by default the function's.
    """
    if function is None:
        return lambda function: similarity(function, name=name)
    definition = Definition(
        "similarity", name or function.__name__, function, similarity, {"name": name}
    )
    if unseeded_randomness(definition):
        raise definition.error("draws random numbers, but a shape must be the same at every call")
    definition.enter(
        SIMILARITIES, CustomSimilarity, definition.parameters(2, [*dir(CustomSimilarity), "type"])
    )
    return function
