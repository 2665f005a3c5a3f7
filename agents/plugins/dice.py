"""The `rng` that a user's function may ask for. It is keyed, and the same compiled or not."""

import dis
import itertools
import math
import random
from functools import wraps
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import overload_method

from imitari.agents.native.random import bits, subkey
from imitari.agents.native.struct import Struct, StructType
from imitari.agents.plugins.definition import codes_of, is_users, named_values


class Dice(Struct):
    key: int

    def next_bits(self) -> int:
        self.key = subkey(self.key, 0)
        return self.key

    def random(self) -> float:
        """Uniform on [0, 1)."""
        return (self.next_bits() & (2**53 - 1)) * 2.0**-53

    def integers(self, low: int, high: int | None = None) -> int:
        """From 0 or `low`, up to but not including the last argument."""
        if high is None:
            return int(self.random() * low)
        return low + int(self.random() * (high - low))

    def choice(self, values: Any) -> Any:
        return values[int(self.random() * len(values))]

    def normal(self, mean: float = 0.0, sd: float = 1.0) -> float:
        radius = math.sqrt(-2 * math.log(1 - self.random()))
        return mean + sd * radius * math.cos(2 * math.pi * self.random())


def _next_bits(self: Dice) -> int:
    self.key = bits(self.key, 0)
    return self.key


def _offer(name: str, method: Any) -> None:
    overload_method(StructType, name, strict=False)(
        wraps(method)(lambda *arguments, **named: method)
    )


_offer("next_bits", _next_bits)
for _name in ("random", "integers", "choice", "normal"):
    _offer(_name, getattr(Dice, _name))

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


def unseeded_randomness(function: FunctionType) -> bool:
    """Whether it, or a helper of the user's, names random numbers that the seed does not control."""
    reached = [function]
    for each in reached:
        values, codes = named_values(each), codes_of(each)
        named = list(values.values())
        for first, second in itertools.pairwise(
            step.argval for code in codes for step in dis.get_instructions(code)
        ):
            module = values.get(first) if isinstance(first, str) else None
            if isinstance(module, ModuleType) and isinstance(second, str):
                named.append(getattr(module, second, None))
        for value in (getattr(value, "py_func", value) for value in named):
            if (
                value is random
                or value is np.random
                or isinstance(getattr(value, "__self__", value), _GENERATORS)
            ):
                return True
            if (
                isinstance(value, FunctionType)
                and is_users(value.__module__)
                and value not in reached
            ):
                reached.append(value)
    return False
