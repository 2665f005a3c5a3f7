"""Loads users' code from files and entry points, and sends it to workers."""

import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterable
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.metadata import entry_points

from imitari.agents.files import at_home
from imitari.agents.plugins.definition import (
    Definition,
    PluginError,
    is_users,
    line_in,
    named_values,
    summary,
)

ENTRY_POINTS = "imitari.plugins"


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Runs a Python file, which registers its games, rules and similarity shapes."""
    file = at_home(path).absolute()
    if not file.is_file():
        raise PluginError(f"{path}: there is no such plug-in file.")
    name = f"imitari_plugin_{hashlib.sha256(os.fsencode(file)).hexdigest()[:12]}"
    loader = SourceFileLoader(name, str(file))
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))  # as for a script, its neighbours can be imported
    try:
        exec(loader.source_to_code(file.read_bytes(), str(file)), vars(module))
    except PluginError:
        raise
    except SyntaxError as error:
        raise PluginError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
    except Exception as error:
        raise PluginError(f"{line_in(error, str(file)) or file}: {summary(error)}") from error


@cache
def load_installed_plugins() -> None:
    for point in entry_points(group=ENTRY_POINTS):
        try:
            point.load()
        except Exception as error:
            raise PluginError(
                f"The installed plug-in {point.value} fails to load: {summary(error)}"
            ) from error


def packed(definitions: Iterable[Definition]) -> bytes:
    """Unpickling this registers them. The user's modules travel by value, so no disk need be shared."""
    import cloudpickle

    listed = list(definitions)
    values = [each for definition in listed for each in (definition.target, *definition.functions)]
    for value in values:
        if callable(value) and hasattr(value, "__globals__") and is_users(value.__module__):
            values += [
                each for each in named_values(value).values() if not any(each is v for v in values)
            ]
    names = {
        getattr(value, "__module__", None) or getattr(value, "__name__", None) for value in values
    }
    modules = [sys.modules[name] for name in names if name in sys.modules and is_users(name)]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(listed)
    except Exception as error:
        raise PluginError(
            f"A plug-in cannot be sent to workers ({summary(error)}). Use one worker."
        ) from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
