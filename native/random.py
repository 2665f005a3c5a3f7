"""Keyed random numbers.

`bits(key, i)` is output i of the SplitMix64 generator (Steele, Lea and Flood 2014) started at
`key`, and serves as a key in turn. A draw therefore depends on what it is for (replicate, purpose,
period, seat) and not on the draws made before it, which keeps treatments paired.
"""

import math
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from imitari.native.jit import entry, inline

BLOCK_CELLS = 2**15
_ONE_BITS = 0x3FF << 52


@inline
def hash64(key: int, index: int) -> int:
    z: Any = np.uint64(key) + (np.uint64(index) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    result: Any = np.int64(z ^ (z >> np.uint64(31)))
    return result


@entry
def subkey(key: int, index: int) -> int:
    """`hash64`, for Python."""
    return hash64(key, index)


@inline
def uniform(random: int) -> float:
    """Uniform on [0, 1), from 64 random bits."""
    # Set as the mantissa of a number from 1 to 2: most processors convert integers one at a time.
    mantissa: Any = np.uint64(np.uint64(random) >> np.uint64(12) | np.uint64(_ONE_BITS))
    return mantissa.view(np.float64) - 1


@intrinsic
def split(typing: Any, random: Any, limit: Any) -> Any:
    """A uniform integer on 0..limit-1 from 64 random bits, and the bits that are left over."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide, word = ir.IntType(128), ir.IntType(64)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        halves = [builder.lshr(product, wide(64)), product]
        parts = [builder.trunc(half, word) for half in halves]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(types.int64, 2)(types.int64, types.int64), emit


@inline
def randint(random: int, limit: int) -> int:
    """Uniform on 0..limit-1, from 64 random bits."""
    return split(random, limit)[0]


@inline
def geometric_scale(probability: float) -> float:
    """What `gap` needs to know about trials that succeed with a probability above zero."""
    return 1 / math.log1p(-probability) if probability < 1 else 0.0


@inline
def geometric(random: int, scale: float) -> int:
    """The number of trials up to and including the next success."""
    return 1 + int(min(math.log(1 - uniform(random)) * scale, 2.0**60))


def _sequence(seed: int, purpose: str, *indices: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()), *indices))


def root_key(seed: int, purpose: str) -> int:
    """The key from which a kernel derives each replicate's, as `bits(key, replicate)`."""
    return int(_sequence(seed, purpose).generate_state(1, np.uint64).view(np.int64)[0])


def draw_by_replicate(
    seed: int,
    purpose: str,
    replicates: range,
    cells: int,
    draw: Callable[[np.random.Generator, int], np.ndarray],
) -> np.ndarray:
    """Rows from `draw(generator, rows)`, one of `cells` numbers for each replicate.

    Small rows share a generator in fixed blocks, as making one costs more than using it.
    A replicate's row is the same whichever others are asked for.
    """
    block = max(1, BLOCK_CELLS // cells)
    parts = []
    for first in range(replicates.start // block * block, replicates.stop, block):
        generator = np.random.default_rng(_sequence(seed, purpose, first // block))
        rows = draw(generator, min(block, replicates.stop - first))
        parts.append(rows[max(0, replicates.start - first) :])
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
