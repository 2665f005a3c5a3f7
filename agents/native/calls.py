"""Calls by address, so one compiled engine serves every game, rule and way of storing attractions.

An address can also lead back into Python, for work that a kernel cannot do.
"""

import ctypes
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, get_type_hints

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from imitari.agents.native.jit import NO_RUNTIME, cache_for
from imitari.agents.native.struct import WORD, Struct, StructType, native_type, word_at


def signature_of(function: Callable[..., int]) -> Any:
    hints = get_type_hints(function, include_extras=True)
    return types.int64(*(native_type(hint) for name, hint in hints.items() if name != "return"))


class Method:
    """Decorates a kernel whose arguments are Structs and integers, and which returns an integer."""

    def __init__(self, function: Callable[..., int]) -> None:
        self.function = function

    @classmethod
    def of(cls, compiled: Any) -> "Method":
        """From a C function that Numba has already compiled."""
        method = cls.__new__(cls)
        method.compiled = compiled
        return method

    @cached_property
    def compiled(self) -> Any:
        with cache_for(self.function):
            return numba.cfunc(signature_of(self.function), cache=True, **NO_RUNTIME)(self.function)


class Call(Struct):
    """A kernel with its first argument bound, for `invoke`."""

    function: int
    state: int

    @property
    def owner(self) -> Struct:
        """The first argument."""
        return self.__dict__["kept"][1]

    def __call__(self, *arguments: Struct | int) -> int:
        """Runs it from Python, without the interpreter lock."""
        words = [each.address if isinstance(each, Struct) else int(each) for each in arguments]
        return _prototype(len(words))(self.function)(self.state, *words)


@cache
def _prototype(arguments: int) -> Any:
    return ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * (1 + arguments))


def bind(method: Method, state: Struct) -> Call:
    call = Call(function=method.compiled.address, state=state.address)
    call.__dict__["kept"] = method, state
    return call


class Control(Struct):
    """How a running kernel is watched and stopped."""

    stop: bool
    periods: int

    def __init__(self) -> None:
        super().__init__()
        self.errors: list[BaseException] = []

    def python_call(self, function: Callable[..., int], arguments: int = 1) -> Call:
        """A `Call` that runs in Python, on integers or addresses. An error stops the kernel and gives -1."""

        def guarded(state: int, *words: int) -> int:
            try:
                return -1 if self.errors else function(*words)
            except BaseException as error:
                self.errors.append(error)
                self.stop = True
                return -1

        callback = _prototype(arguments)(guarded)
        call = Call(function=ctypes.cast(callback, ctypes.c_void_p).value)
        call.__dict__["kept"] = callback
        return call

    def recover(self) -> None:
        """Lets kernels run again after an error."""
        if self.errors:
            self.errors.clear()
            self.stop = False

    def check(self) -> None:
        """Raises what went wrong in Python while the kernel ran."""
        if self.errors:
            raise self.errors[0]


@intrinsic
def invoke(typing: Any, call: Any, *arguments: Any) -> Any:
    """Runs a `Call` on further Structs and integers, which must be those that it declares."""
    kinds = [kind if isinstance(kind, StructType) else types.int64 for kind in arguments]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [builder.load(word_at(builder, args[0], 1, WORD.as_pointer()))]
        values += [builder.extract_value(args[1], i) for i in range(len(kinds))]
        pointer = ir.FunctionType(WORD, [value.type for value in values]).as_pointer()
        return builder.call(builder.load(word_at(builder, args[0], 0, pointer)), values)

    return types.int64(call, types.StarArgTuple.from_types(kinds)), emit
