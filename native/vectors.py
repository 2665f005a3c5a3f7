"""A block of eight numbers as one value, for work on rows too short for the compiler to vectorise.

Arithmetic mixes blocks and plain numbers freely. LLVM splits a block among the registers that the
processor has, and sums are taken in the same order on all.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from imitari.native.arrays import BLOCK, Floats
from imitari.native.checks import CHECKED, WORD, check_range
from imitari.native.jit import inline

_VECTOR, _INDEX = ir.VectorType(ir.DoubleType(), BLOCK), ir.IntType(32)

Numbers = Any  # a float, or a block of them


class _BlockType(types.Type):
    pass


_block = _BlockType("block")


@register_model(_BlockType)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _BlockType) -> None:
        super().__init__(manager, kind, _VECTOR)


def _shuffled(builder: Any, block: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(block, _VECTOR(None), ir.VectorType(_INDEX, BLOCK)(list(lanes)))


def _widened(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    return _shuffled(builder, builder.insert_element(_VECTOR(None), value, _INDEX(0)), [0] * BLOCK)


def _define(name: Any, emit: Callable[..., Any], forms: list[tuple[Any, ...]]) -> None:
    class Typing(AbstractTemplate):
        key = name

        def generic(self, arguments: Any, keywords: Any) -> Any:
            kinds = [kind if kind == _block else types.float64 for kind in arguments]
            if _block in kinds:
                return _block(*kinds)
            return types.float64(*kinds) if name is emit else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = signature.return_type == _block
        return emit(builder, *(_widened(builder, each) if wide else each for each in args))

    infer_global(name, types.Function(Typing))
    for form in forms:
        lower_builtin(name, *form)(lower)


def lanewise(emit: Callable[..., Any]) -> Callable[..., Numbers]:
    """Makes `emit(builder, *values)` a kernel function of numbers or blocks, without the builder."""
    _define(emit, emit, [(types.VarArg(types.Any),)])
    return emit


for _name, _emit in {
    operator.add: ir.IRBuilder.fadd,
    operator.sub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.truediv: ir.IRBuilder.fdiv,
}.items():
    _define(_name, _emit, [(_block, _block), (_block, types.float64), (types.float64, _block)])


def shaped(value: Any, element: Any) -> Any:
    """The type with as many lanes as `value`, each an `element`."""
    return ir.VectorType(element, BLOCK) if isinstance(value.type, ir.VectorType) else element


@lanewise
def if_less(builder: Any, left: Any, right: Any, chosen: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), chosen, otherwise)


@lanewise
def magnitude(builder: Any, value: Any) -> Any:
    name = f"llvm.fabs.{'v8' * (value.type == _VECTOR)}f64"
    kind = ir.FunctionType(value.type, [value.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])


def _room(context: Any, builder: Any, array: Any) -> Any:
    """Emits its number of entries, up to the end of their last block if it is padded."""
    end = builder.add(builder.lshr(builder.ptrtoint(array.data, WORD), WORD(3)), array.nitems)
    padding = builder.and_(builder.neg(end), WORD(BLOCK - 1))
    padded = builder.icmp_unsigned(
        "==", array.parent, context.get_python_api(builder).borrow_none()
    )
    return builder.add(array.nitems, builder.select(padded, padding, WORD(0)))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    if CHECKED:
        room = _room(context, builder, array)
        check_range(context, builder, "a block", args[1], WORD(BLOCK), room)
    return builder.bitcast(builder.gep(array.data, [args[1]]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """The block from an entry on, counted through all rows."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _block(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, start: Any, block: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=8)

    return types.void(array, types.intp, _block), emit


@intrinsic
def rising(typing: Any, first: Any, step: Any) -> Any:
    """`first`, `first + step` and so on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first, step = (_widened(builder, each) for each in args)
        return builder.fadd(first, builder.fmul(step, _VECTOR([float(i) for i in range(BLOCK)])))

    return _block(types.float64, types.float64), emit


def _running(builder: Any, block: Any) -> Any:
    for step in (1, 2, 4):
        # Shifting zeros in would give an instruction that some processors run one at a time.
        earlier = _shuffled(builder, block, ((lane - step) % BLOCK for lane in range(BLOCK)))
        kept = _VECTOR([float(lane >= step) for lane in range(BLOCK)])
        block = builder.fadd(block, builder.fmul(earlier, kept))
    return block


@intrinsic
def running_sums(typing: Any, block: Any) -> Any:
    return _block(_block), lambda context, builder, signature, args: _running(builder, args[0])


@intrinsic
def block_sum(typing: Any, block: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (block,) = args
        for step in (4, 2, 1):
            block = builder.fadd(block, _shuffled(builder, block, (i ^ step for i in range(BLOCK))))
        return builder.extract_element(block, _INDEX(0))

    return types.float64(_block), emit


@intrinsic
def last_of(typing: Any, block: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(args[0], _INDEX(BLOCK - 1))

    return types.float64(_block), emit


@intrinsic
def count_up_to(typing: Any, block: Any, limit: Any) -> Any:
    """How many of its numbers do not exceed `limit`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.fcmp_ordered("<=", args[0], _widened(builder, args[1]))
        return builder.zext(
            builder.ctpop(builder.bitcast(flags, ir.IntType(BLOCK))), ir.IntType(64)
        )

    return types.int64(_block, types.float64), emit


@inline
def accumulate_blocks(out: Floats, values: Floats) -> float:
    """`accumulate` for arrays of whole blocks. Returns the total."""
    total = 0.0
    for start in range(0, len(values), BLOCK):
        running = running_sums(load(values, start)) + total
        store(out, start, running)
        total = last_of(running)
    return total
