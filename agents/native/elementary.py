"""`exp` and `log` as straight-line arithmetic, accurate to a few units in the last place.

A loop that calls the C library's versions cannot use vector registers, and powers are most of the
work at any precision other than 1.
"""

import math
from typing import Any

import numpy as np

from imitari.agents.native.jit import inline

SMALLEST_NORMAL = 2.0**-1022
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in the low bits
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(14))
_ATANH_SERIES = tuple(2 / (2 * k + 1) for k in range(10))
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


@inline
def exp(x: float) -> float:
    """Zero below -708, and no larger than exp(709)."""
    clipped = min(max(x, -708.0), 709.0)
    shifted = clipped * 1.4426950408889634 + _ROUNDER
    power = shifted - _ROUNDER
    r = clipped - power * _LN2_HIGH - power * _LN2_LOW
    c, r2 = _EXP_SERIES, r * r
    r4 = r2 * r2
    low = c[0] + c[1] * r + (c[2] + c[3] * r) * r2
    middle = c[4] + c[5] * r + (c[6] + c[7] * r) * r2
    high = c[8] + c[9] * r + (c[10] + c[11] * r) * r2 + (c[12] + c[13] * r) * r4
    exponent = (np.float64(shifted).view(np.uint64) + np.uint64(1023)) << np.uint64(52)
    result: Any = (low + (middle + high * r4) * r4) * np.uint64(exponent).view(np.float64)
    return result if x >= -708.0 else 0.0


@inline
def log(x: float) -> float:
    """For x of at least `SMALLEST_NORMAL`."""
    raw = np.float64(x).view(np.int64)
    power = (raw - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(raw - (power << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    c, z = _ATANH_SERIES, s * s
    z2 = z * z
    z4 = z2 * z2
    low = c[0] + c[1] * z + (c[2] + c[3] * z) * z2
    high = c[4] + c[5] * z + (c[6] + c[7] * z) * z2 + (c[8] + c[9] * z) * z4
    result: Any = float(np.int32(power)) * math.log(2) + s * (low + high * z4)
    return result
