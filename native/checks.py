"""The checked mode, `IMITARI_CHECKED=1`: how a kernel's mistake becomes a Python error.

A failed check tells Python what went wrong and returns an error status. Each kernel on the way out
adds its line. With the mode off, none of this is compiled in.
"""

import ctypes
import linecache
import os
import threading
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils

CHECKED = os.environ.get("IMITARI_CHECKED", "0") not in ("", "0")
FAILED = -(2**63)  # what a checked kernel that is called by address returns after a mistake
WORD = ir.IntType(64)

KERNEL_NAMES: dict[int, str] = {}  # by address


class _Report(threading.local):
    mistake: str = ""
    lines: tuple[str, ...] = ()


_report = _Report()


class KernelError(Exception):
    """A mistake that the checked mode found. By default, the one that this thread last reported."""

    def __init__(self, message: str | None = None) -> None:
        if message is None:
            message = "\n".join([_report.mistake or "an exception was raised", *_report.lines])
        super().__init__(message)


def forget_mistake() -> None:
    _report.mistake, _report.lines = "", ()


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, *[ctypes.c_int64] * 3)
def _note_mistake(text: bytes, *numbers: int) -> None:
    kernel = KERNEL_NAMES.get(numbers[0], "an empty Call")
    _report.mistake, _report.lines = text.decode().format(*numbers, kernel=kernel), ()


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_int64)
def _note_line(kernel: bytes, file: bytes, line: int) -> None:
    source = linecache.getline(file.decode(), line).strip()
    _report.lines += (f"  in {kernel.decode()}, {file.decode()}:{line}\n    {source}",)


# By name, as their addresses differ in the process that loads a kernel from the cache.
binding.add_symbol("imitari_mistake", ctypes.cast(_note_mistake, ctypes.c_void_p).value)
binding.add_symbol("imitari_line", ctypes.cast(_note_line, ctypes.c_void_p).value)


def _call(context: Any, builder: Any, symbol: str, *values: Any) -> None:
    arguments = [
        context.insert_const_string(builder.module, each) if isinstance(each, str) else each
        for each in values
    ]
    kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), arguments)


def note_line(context: Any, builder: Any, kernel: str, file: str, line: int) -> None:
    _call(context, builder, "imitari_line", kernel, file, WORD(line))


def fail_if(context: Any, builder: Any, wrong: Any, message: str = "", *numbers: Any) -> None:
    """Emits a check. Up to three words fill in `message`, and `{kernel}` names the first.

    Without a message, it passes on a mistake that is already reported.
    """
    with cgutils.if_unlikely(builder, wrong):
        if message:
            padded = (*numbers, *[WORD(0)] * (3 - len(numbers)))
            _call(context, builder, "imitari_mistake", message, *padded)
        context.call_conv.return_user_exc(builder, KernelError)


def check_range(context: Any, builder: Any, what: str, start: Any, length: Any, size: Any) -> None:
    """Emits a check that `length` entries from `start` lie among `size`, if there are any."""
    outside = builder.or_(
        builder.icmp_unsigned(">", start, size),
        builder.icmp_unsigned(">", length, builder.sub(size, start)),
    )
    wrong = builder.and_(outside, builder.icmp_signed("!=", length, WORD(0)))
    message = f"{what} of {{}} from index {{}} is out of bounds for length {{}}"
    fail_if(context, builder, wrong, message, length, start, size)
