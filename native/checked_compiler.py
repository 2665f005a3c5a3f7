"""Numba's compiler, with checks on indices and on integer arithmetic, for the checked mode."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import callconv
from numba.core import ir as numba_ir

from imitari.native.checks import WORD, fail_if, note_line
from imitari.native.compiler import KernelLower, compiler_with

# What these give when they overflow is undefined, and has differed between versions of Numba.
_OVERFLOWING = {
    operator.add: ("+", ir.IRBuilder.sadd_with_overflow),
    operator.sub: ("-", ir.IRBuilder.ssub_with_overflow),
    operator.mul: ("*", ir.IRBuilder.smul_with_overflow),
}


class _Builder(ir.IRBuilder):
    """Notes the line in hand wherever a kernel returns an error."""

    lower: Any

    def ret(self, status: Any) -> Any:
        if status is not callconv.RETCODE_OK and status is not callconv.RETCODE_NONE:
            kernel, place = self.lower.fndesc.qualname, self.lower.loc
            note_line(self.lower.context, self, kernel, place.filename, place.line)
        return super().ret(status)


class _CheckedLower(KernelLower):
    def setup_function(self, description: Any) -> None:
        super().setup_function(description)
        self.builder = _Builder(self.entry_block)
        self.builder.lower = self

    def lower_inst(self, step: Any) -> None:
        if isinstance(step, numba_ir.SetItem):
            self._check_index(step.target, step.index)
        elif isinstance(step, numba_ir.StaticSetItem):
            self._check_index(step.target, step.index_var, step.index)
        super().lower_inst(step)

    def lower_expr(self, result: Any, expr: Any) -> Any:
        if expr.op == "getitem":
            self._check_index(expr.value, expr.index)
        elif expr.op == "static_getitem":
            self._check_index(expr.value, expr.index_var, expr.index)
        elif expr.op in ("binop", "inplace_binop"):
            self._check_arithmetic(expr, expr.fn if expr.op == "binop" else expr.immutable_fn)
        elif expr.op == "call" and len(expr.args) == 1:
            self._check_conversion(expr.func, expr.args[0], result)
        return super().lower_expr(result, expr)

    def _fail_if(self, wrong: Any, message: str, *numbers: Any) -> None:
        fail_if(self.context, self.builder, wrong, message, *numbers)

    def _value(self, variable: Any, kind: Any) -> Any:
        value = self.loadvar(variable.name)
        return self.context.cast(self.builder, value, self.typeof(variable.name), kind)

    def _check_index(self, array: Any, index: Any, constant: Any = None) -> None:
        """Only a constant may count from the end: a computed -1 nearly always means nobody."""
        kind, builder = self.typeof(array.name), self.builder
        if not isinstance(kind, types.Array) or index is None:
            return
        shape = self.context.make_array(kind)(self.context, builder, self.loadvar(array.name)).shape
        kinds, values = self.typeof(index.name), self.loadvar(index.name)
        parts = [(kinds, values)]
        if isinstance(kinds, types.BaseTuple):
            parts = [(each, builder.extract_value(values, i)) for i, each in enumerate(kinds)]
        for axis, (each, value) in enumerate(parts):
            if isinstance(each, types.Integer):
                given = at = self.context.cast(builder, value, each, types.int64)
                size = builder.extract_value(shape, axis)
                if constant is not None or isinstance(each, types.IntegerLiteral):
                    at = builder.select(
                        builder.icmp_signed("<", at, WORD(0)), builder.add(at, size), at
                    )
                message = f"index {{}} is out of bounds for axis {axis} of length {{}}"
                self._fail_if(builder.icmp_unsigned(">=", at, size), message, given, size)
            elif not isinstance(each, types.SliceType):
                break

    def _check_arithmetic(self, expr: Any, operation: Any) -> None:
        signature, builder = self.fndesc.calltypes[expr], self.builder
        if not all(isinstance(each, types.Integer) for each in signature.args):
            return
        left, right = (self._value(each, types.int64) for each in (expr.lhs, expr.rhs))
        if operation in _OVERFLOWING and signature.return_type == types.int64:
            symbol, emit = _OVERFLOWING[operation]
            overflows = builder.extract_value(emit(builder, left, right), 1)
            self._fail_if(overflows, f"{{}} {symbol} {{}} overflows", left, right)
        elif operation is operator.pow:  # Numba passes an integer power through a float
            real = ir.DoubleType()
            power = builder.module.declare_intrinsic("llvm.pow", [real])
            reals = [builder.sitofp(each, real) for each in (left, right)]
            size = builder.call(power, reals)
            too_large = builder.fcmp_ordered(">=", builder.fmul(size, size), real(2.0**126))
            self._fail_if(too_large, "{} ** {} overflows", left, right)
        elif operation in (operator.lshift, operator.rshift):
            too_far = builder.icmp_unsigned(">=", right, WORD(signature.return_type.bitwidth))
            self._fail_if(too_far, "a shift by {} is undefined", right)
        elif operation in (operator.floordiv, operator.mod):
            self._fail_if(builder.icmp_signed("==", right, WORD(0)), "{} is divided by zero", left)

    def _check_conversion(self, function: Any, argument: Any, result: Any) -> None:
        """Processors differ in the integer that they make of a float that fits none."""
        kind = self.typeof(function.name)
        converts = isinstance(kind, types.NumberClass) or getattr(kind, "typing_key", None) is int
        real = self.typeof(argument.name) == types.float64
        if converts and real and isinstance(result, types.Integer):
            value, builder = self.loadvar(argument.name), self.builder
            low = builder.fcmp_unordered("<", value, value.type(float(result.minval)))
            high = builder.fcmp_unordered(">=", value, value.type(float(result.maxval + 1)))
            self._fail_if(builder.or_(low, high), f"a float does not fit an {result}")


CheckedCompiler = compiler_with(_CheckedLower)
