"""Array types that kernels and Python share, and the few operations that every kernel needs."""

from typing import Annotated, Any
from weakref import WeakValueDictionary

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

from imitari.native.checks import CHECKED, check_range
from imitari.native.jit import inline, reduction, view

AHEAD = 12  # how many steps early to `prefetch`
BLOCK = 8  # numbers in a cache line, and in the widest vector register
_LINE_BYTES = 8 * BLOCK
LANES = 128  # draws that a kernel takes through each step together

# Numba checks a signed index for being negative, which slows the innermost loops. An unsigned
# comparison also tests both ends of a range at once.
unsigned: Any = np.uint64
signed: Any = np.int64

Floats = Annotated[NDArray[np.float64], types.float64[::1]]
FloatRows = Annotated[NDArray[np.float64], types.float64[:, ::1]]
FloatCube = Annotated[NDArray[np.float64], types.float64[:, :, ::1]]
Ints = Annotated[NDArray[np.int32], types.int32[::1]]
IntRows = Annotated[NDArray[np.int32], types.int32[:, ::1]]
Longs = Annotated[NDArray[np.int64], types.int64[::1]]
LongRows = Annotated[NDArray[np.int64], types.int64[:, ::1]]

_padded: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()  # in the checked mode


def padded_rows(count: int, length: int) -> np.ndarray:
    """Rows of zeros, each lengthened to whole blocks and starting on a cache line."""
    width = -(-length // BLOCK) * BLOCK
    memory = np.zeros(count * width + BLOCK)
    start = -memory.ctypes.data // 8 % BLOCK
    if CHECKED:
        _padded[id(memory)] = memory
    return memory[start : start + count * width].reshape(count, width)


def is_padded(array: np.ndarray) -> bool:
    """In the checked mode: whether it is a part of some `padded_rows`."""
    return id(array.base) in _padded


def apart(values: np.ndarray) -> np.ndarray:
    """A small array moved clear of all others, for one that a kernel writes in every period.

    NumPy packs small arrays of different threads into one cache line, which slows both threads.
    """
    if values.nbytes > 2**16:
        return values
    spaced = np.empty(values.nbytes + 2 * _LINE_BYTES, np.uint8)
    spaced = np.ndarray(values.shape, values.dtype, spaced, _LINE_BYTES)
    spaced[...] = values
    return spaced


def vector(
    context: Any, builder: Any, kind: Any, data: Any, shape: list[Any], parent: Any = None
) -> Any:
    """Emits a C-ordered array over memory that something else owns.

    In the checked mode, Python's None as its `parent` marks it as padded. Views inherit that.
    """
    array = context.make_array(kind)(context, builder)
    itemsize = context.get_constant(
        types.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype))
    )
    strides = [itemsize]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.bitcast(data, array.data.type)
    populate_array(array, data, shape, strides, itemsize, meminfo=None, parent=parent)
    return array._getvalue()


@intrinsic
def span(typing: Any, array: Any, start: Any, length: Any) -> Any:
    """`array[start : start + length]` without the clipping, which costs more than a short loop."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole, parent = context.make_array(array)(context, builder, args[0]), None
        if CHECKED:
            check_range(context, builder, "a span", args[1], args[2], whole.nitems)
            parent = whole.parent
        data = builder.gep(whole.data, [args[1]])
        return vector(context, builder, array, data, [args[2]], parent)

    return array(array, types.intp, types.intp), emit


@intrinsic
def either(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen if condition else otherwise` on integers, kept from becoming a branch."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = builder.select(*args)
        result.set_metadata("unpredictable", builder.module.add_metadata([]))
        return result

    return types.int64(types.boolean, types.int64, types.int64), emit


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Starts to load the cache line of an entry, counted through all rows, which need not exist."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        entry = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        byte, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(entry, byte), flag(0), flag(3), flag(1)])

    return types.void(array, types.intp), emit


@view
def pick(values: Any, index: int) -> Any:
    """`values[index]`, where a single value stands for all."""
    return values[unsigned(min(index, len(values) - 1))]


@inline
def fill(values: Any, value: float) -> None:
    for i in range(len(values)):
        values[i] = value


@inline
def scale_into(out: Floats, values: Floats, factor: float) -> None:
    for i in range(len(out)):
        out[i] = values[i] * factor


@inline
def scale(values: Floats, factor: float, offset: float) -> None:
    for i in range(len(values)):
        values[i] = values[i] * factor + offset


@inline
def add_scaled(out: Floats, values: Floats, factor: float) -> None:
    for i in range(len(out)):
        out[i] += values[i] * factor


@inline
def accumulate(out: Floats, values: Floats) -> None:
    running = 0.0
    for i in range(len(out)):
        running += values[i]
        out[i] = running


@inline
def highest(values: Floats) -> float:
    # Four running maxima, since one would make each comparison wait for the last.
    a = b = c = d = values[len(values) - 1]
    for k in range(0, len(values) - 3, 4):
        a, b = max(a, values[k]), max(b, values[k + 1])
        c, d = max(c, values[k + 2]), max(d, values[k + 3])
    for k in range(len(values) & ~3, len(values)):
        a = max(a, values[k])
    return max(max(a, b), max(c, d))


@reduction
def total(values: Floats) -> float:
    result = 0.0
    for i in range(len(values)):
        result += values[i]
    return result


@reduction
def dot(left: Floats, right: Floats) -> float:
    result = 0.0
    for i in range(len(left)):
        result += left[i] * right[i]
    return result


@reduction
def total_variation(left: Floats, right: Floats) -> float:
    result = 0.0
    for i in range(len(left)):
        result += abs(left[i] - right[i])
    return result / 2


@inline
def reached(weight: float, target: float) -> bool:
    """`weight <= target` for a weight that is not negative, by their bits, which compare sooner."""
    return bool(np.float64(weight).view(np.int64) <= np.float64(target).view(np.int64))


@inline
def halve(cumulative: Floats, low: int, half: int, target: float) -> int:
    """`low`, moved on by `half` if the target lies beyond those entries."""
    return either(reached(cumulative[unsigned(low + half - 1)], target), low + half, low)


@inline
def search(cumulative: Floats, target: float) -> int:
    """The first index whose entry exceeds `target`, or the last. It has no branch to mispredict."""
    low, length = 0, len(cumulative)
    while length > 1:
        low, length = halve(cumulative, low, length >> 1, target), length - (length >> 1)
    return low


@inline
def search_all(found: Longs, cumulative: Floats, length: int, targets: Floats) -> None:
    """`search` in the `length` entries from each of `found`, a halving at a time, so none waits."""
    while length > 1:
        half = length >> 1
        for i in range(len(found)):
            found[i] = halve(cumulative, found[i], half, targets[i])
        length -= half
