"""The decorators that compile kernels, and their cache on disk."""

import hashlib
import logging
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger("imitari")

ARITHMETIC: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
# Without Numba's runtime a kernel cannot allocate, and pays for no reference counts.
NO_RUNTIME: dict[str, Any] = {**ARITHMETIC, "_nrt": False}
_INTERNAL = {**NO_RUNTIME, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

_ROOT = Path(__file__).resolve().parents[2]
_IMPORT = re.compile(rb"^from imitari\.([\w.]+) import (\w*)", re.MULTILINE)
_configuring = threading.RLock()


def inline(function: Function) -> Function:
    """A helper that only kernels call, merged into each caller."""
    return numba.njit(function, forceinline=True, **_INTERNAL)


def spliced(function: Function) -> Function:
    """As `inline`, for a large helper with few callers: it is not compiled apart first."""
    return numba.njit(function, inline="always", **_INTERNAL)


def view(function: Function) -> Function:
    """As `inline`, for one that returns an array, which Numba allows only with its runtime."""
    return numba.njit(function, forceinline=True, **{**_INTERNAL, "_nrt": True})


def reduction(function: Function) -> Function:
    """As `inline`, and free to add terms in any order, which lets a sum use vector registers."""
    options = {**_INTERNAL, "fastmath": {"contract", "reassoc", "nsz"}}
    return numba.njit(function, forceinline=True, **options)


def routine(function: Function) -> Function:
    """A helper that only kernels call, too large or too rarely needed to merge."""
    return numba.njit(function, **_INTERNAL)


def entry(function: Function) -> Function:
    """A kernel that Python calls. It releases the interpreter lock and may allocate."""
    with cache_for(function):
        return numba.njit(function, cache=True, nogil=True, no_cfunc_wrapper=True, **ARITHMETIC)


@contextmanager
def cache_for(function: Callable[..., Any]) -> Iterator[None]:
    """Points Numba's cache at a folder named for all the source that `function` may call.

    Numba itself watches one file only, and would keep stale code when a callee changes.
    """
    base = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("imitari"))
    with _configuring:
        previous = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(base / _digest(Path(function.__code__.co_filename).resolve()))
        try:
            yield
        finally:
            numba.config.CACHE_DIR = previous


@cache
def _source(path: Path) -> tuple[bytes, list[Path]]:
    text = path.read_bytes()
    imported = []
    for module, name in _IMPORT.findall(text):
        place = _ROOT.joinpath(*module.decode().split("."))
        # A package is imported from for one of its modules, or for names that hold no kernel.
        imported.append((place / name.decode() if place.is_dir() else place).with_suffix(".py"))
    return text, [each for each in imported if each.is_file()]


@cache
def _digest(path: Path) -> str:
    reached = [path]
    for each in reached:
        reached.extend(found for found in _source(each)[1] if found not in reached)
    return hashlib.sha256(b"".join(_source(each)[0] for each in reached)).hexdigest()[:16]


class _CompileNotice(event.Listener):
    """Says once why a run is slow to start."""

    given = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith("imitari."):
            self.given = True
            log.warning("Compiling the simulation kernels. This happens once.")

    def on_end(self, ended: Any) -> None:
        pass


compile_notice = _CompileNotice()
event.register("numba:compile", compile_notice)
