"""Loads users' code from files and entry points, and sends it to workers."""

import hashlib
import importlib.util
import io
import os
import sys
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.machinery import SourceFileLoader
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numba
from numba.core.dispatcher import Dispatcher

from imitari.common.input_files import at_home
from imitari.common.plugins.code import is_users
from imitari.common.plugins.definition import Definition, PluginError, line_in, summary
from imitari.common.plugins.inputs import Cached

ENTRY_POINTS = "imitari.plugins"

# The source of the user's modules that plug-in files have imported, each after its own imports.
_helpers: dict[ModuleType, bytes] = {}


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Runs a Python file, which registers its games, rules and similarity shapes.

    Args:
        path: the file. Its neighbours can be imported, as for a script.
    """
    file = at_home(path).absolute()
    if not file.is_file():
        raise PluginError(f"{path}: there is no such plug-in file.")
    name = f"imitari_plugin_{hashlib.sha256(os.fsencode(file)).hexdigest()[:12]}"
    loader = SourceFileLoader(name, str(file))
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    known = set(sys.modules)
    try:
        _run_edited_helpers()
        _run(module)
    except PluginError:
        raise
    except SyntaxError as error:
        raise PluginError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
    except Exception as error:
        raise PluginError(f"{line_in(error, str(file)) or file}: {summary(error)}") from error
    finally:
        for name, helper in list(sys.modules.items()):
            if name not in known and is_users(name) and _file_of(helper).suffix == ".py":
                _helpers[helper] = _file_of(helper).read_bytes()


def _file_of(module: ModuleType) -> Path:
    return Path(getattr(module, "__file__", None) or "")


def _run(module: ModuleType) -> None:
    """From its source, as Python's bytecode cache misses an edit made within a second."""
    file = _file_of(module)
    exec(compile(file.read_bytes(), str(file), "exec", dont_inherit=True), vars(module))


def _run_edited_helpers() -> None:
    """And those imported after them, which may have taken values from them."""
    edited = False
    for helper, source in _helpers.items():
        if sys.modules.get(helper.__name__) is helper and _file_of(helper).is_file():
            now = _file_of(helper).read_bytes()
            if edited := edited or now != source:
                _run(helper)
                _helpers[helper] = now


@cache
def load_installed_plugins() -> None:
    for point in entry_points(group=ENTRY_POINTS):
        try:
            point.load()
        except Exception as error:
            failed = f"The installed plug-in {point.value} fails to load"
            raise PluginError(f"{failed}: {summary(error)}") from error


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """These would go by name, or be taken for an older copy that a worker still has."""
        if isinstance(value, Cached) and is_users(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, Dispatcher) and is_users(value.py_func.__module__):
            signatures = None if value._can_compile else value.nopython_signatures
            return _jitted, (value.py_func, signatures, value.locals, value.targetoptions)
        return super().reducer_override(value)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _jitted(function: Any, signatures: Any, locals: Any, options: dict[str, Any]) -> Any:
    return numba.jit(signatures, locals=locals, **options)(function)


def packed(definitions: Iterable[Definition]) -> bytes:
    """Unpickling this registers them. The user's modules travel by value, so no disk need be shared."""
    listed, stream = list(definitions), io.BytesIO()
    names = {name for definition in listed for name in definition.inputs().modules}
    modules = [sys.modules[name] for name in names if name in sys.modules and is_users(name)]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(stream).dump(listed)
    except Exception as error:
        failed = f"A plug-in cannot be sent to workers ({summary(error)})"
        raise PluginError(f"{failed}. Use one worker.") from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return stream.getvalue()
