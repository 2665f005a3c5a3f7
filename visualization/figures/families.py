"""Sorts the inner rules of rule learners into the families that Stahl's section 5 speaks of."""

from typing import Any

import numpy as np

FAMILIES = ("tremble", "herd", "level-1", "level-1 and level-2", "level-2", "neither level")


def family_of(rules: Any) -> np.ndarray:
    """Indices into `FAMILIES`, from the columns `kind`, `nu1` and `nu2`."""
    kind = np.asarray(rules["kind"])
    one, two = (np.array(rules[name], float) > 0 for name in ("nu1", "nu2"))
    return np.select([kind == "tremble", kind == "herd", one & ~two, one & two, two], range(5), 5)
