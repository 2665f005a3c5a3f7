"""Compiled kernels on disk, one to a file.

Numba's own cache watches only the kernel's file, so it keeps stale code when a callee changes. It
also runs whatever a damaged file holds, and fails where it cannot write.
"""

import hashlib
import logging
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from platformdirs import user_cache_path

from imitari.native.checks import CHECKED
from imitari.native.source_digest import digest

log = logging.getLogger("imitari")

_VERSIONS = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
_CHECKSUM_BYTES = hashlib.sha256().digest_size


@cache
def cache_folder() -> Path | None:
    """None for a user without a home."""
    if given := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(given).absolute() / "kernels"
    with suppress(RuntimeError):  # older platformdirs leaves the ~ in place instead
        if (usual := user_cache_path("imitari")).is_absolute():
            return usual / "kernels"
    return None


def writable() -> bool:
    if folder := cache_folder():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder) as probe:
                probe.write(b"a full disk still takes an empty file")
            return True
    return False


@cache
def announce() -> None:
    """Says once why a run is slow to start."""
    if writable():
        log.warning("Compiling the kernels that this job needs. This happens once.")
    else:
        log.warning(
            "Compiling the kernels that this job needs. To keep them for the next run, "
            "set NUMBA_CACHE_DIR to a folder that you can write to."
        )


class KernelCache(NullCache):
    """Make it when the function is defined, before its source can be edited."""

    def __init__(self, function: Callable[..., Any]) -> None:
        code, module = function.__code__, function.__module__
        self._name, source = f"{module}.{function.__name__}", Path(code.co_filename)
        self._key: tuple[Any, ...] | None = None
        if source.is_file() and not code.co_freevars:  # else the source does not say what it does
            # Checked code names its file in errors. Other code serves any copy of the source.
            mode = CHECKED and code.co_filename
            self._key = (digest(module, source), code.co_firstlineno, mode, _VERSIONS)

    def _path(self, signature: Any) -> Path | None:
        folder = cache_folder()
        if folder is None or self._key is None:
            return None
        processor = cpu_target.target_context.codegen().magic_tuple()
        key = hashlib.sha256(repr((self._key, str(signature), processor)).encode())
        return folder / f"{self._name}-{key.hexdigest()[:24]}"

    def read(self, signature: Any) -> bytes | None:
        """None unless the kernel is on disk and undamaged."""
        if path := self._path(signature):
            with suppress(OSError):
                stored = path.read_bytes()
                checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                return data if hashlib.sha256(data).digest() == checksum else None
        return None

    def load_overload(self, signature: Any, context: Any) -> Any:
        if data := self.read(signature):
            context.refresh()
            return CompileResult._rebuild(context, *pickle.loads(data))
        if self._key:
            announce()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self._path(signature)
        if path and not result.library.has_dynamic_globals:  # which are addresses in this process
            data = serialize.dumps(result._reduce())
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(hashlib.sha256(data).digest() + data)
