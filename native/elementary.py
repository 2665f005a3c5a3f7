"""`exp` and `log` as straight-line arithmetic, accurate to a few units in the last place.

A loop that calls the C library's versions cannot use vector registers, and powers are most of the
work at any precision other than 1.
"""

import math
from typing import Any

from llvmlite import ir

from imitari.native.jit import inline
from imitari.native.vectors import Numbers, if_less, lanewise, shaped

SMALLEST_NORMAL = 2.0**-1022
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in the low bits
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(14))
_ATANH_SERIES = tuple(2 / (2 * k + 1) for k in range(10))
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


def _bits(builder: Any, value: Any) -> Any:
    return builder.bitcast(value, shaped(value, ir.IntType(64)))


@lanewise
def _two_to(builder: Any, rounded: Any) -> Any:
    """Of the integer in the low bits."""
    raw = _bits(builder, rounded)
    return builder.bitcast(
        builder.shl(builder.add(raw, raw.type(1023)), raw.type(52)), rounded.type
    )


def _power(builder: Any, raw: Any) -> Any:
    """The power of two that leaves a mantissa from sqrt(1/2) to sqrt(2)."""
    return builder.ashr(builder.sub(raw, raw.type(_SQRT_HALF_BITS)), raw.type(52))


@lanewise
def _exponent(builder: Any, x: Any) -> Any:
    narrow = builder.trunc(_power(builder, _bits(builder, x)), shaped(x, ir.IntType(32)))
    return builder.sitofp(narrow, x.type)


@lanewise
def _mantissa(builder: Any, x: Any) -> Any:
    raw = _bits(builder, x)
    return builder.bitcast(
        builder.sub(raw, builder.shl(_power(builder, raw), raw.type(52))), x.type
    )


@inline
def exp(x: Numbers) -> Numbers:
    """Zero below -708, and no larger than exp(709)."""
    clipped = if_less(x, 709.0, x, 709.0)
    shifted = clipped * 1.4426950408889634 + _ROUNDER
    power = shifted - _ROUNDER
    r = clipped - power * _LN2_HIGH - power * _LN2_LOW
    c, r2 = _EXP_SERIES, r * r
    r4 = r2 * r2
    low = c[0] + c[1] * r + (c[2] + c[3] * r) * r2
    middle = c[4] + c[5] * r + (c[6] + c[7] * r) * r2
    high = c[8] + c[9] * r + (c[10] + c[11] * r) * r2 + (c[12] + c[13] * r) * r4
    return if_less(-708.0, x, (low + (middle + high * r4) * r4) * _two_to(shifted), 0.0)


@inline
def log(x: Numbers) -> Numbers:
    """For x of at least `SMALLEST_NORMAL`."""
    mantissa = _mantissa(x)
    s = (mantissa - 1) / (mantissa + 1)
    c, z = _ATANH_SERIES, s * s
    z2 = z * z
    z4 = z2 * z2
    low = c[0] + c[1] * z + (c[2] + c[3] * z) * z2
    high = c[4] + c[5] * z + (c[6] + c[7] * z) * z2 + (c[8] + c[9] * z) * z4
    return _exponent(x) * math.log(2) + s * (low + high * z4)
