"""What a function's code refers to, and whose code it is."""

import builtins
import dis
import importlib
import inspect
import itertools
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

_VARIABLES = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_CLASSDEREF"}
_ATTRIBUTES = {"LOAD_ATTR", "LOAD_METHOD"}


def codes_of(code: CodeType) -> list[CodeType]:
    """Itself, and that of the functions and comprehensions within it."""
    codes = [code]
    for each in codes:
        codes += filter(inspect.iscode, each.co_consts)
    return codes


def names_in(functions: Iterable[FunctionType]) -> set[str]:
    """Of the globals and attributes that they use, also as text for `getattr`."""
    codes = [code for each in functions for code in codes_of(each.__code__)]
    words = (word for code in codes for word in (*code.co_names, *code.co_consts))
    return {word for word in words if isinstance(word, str) and word.isidentifier()}


def closure_of(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            values[name] = cell.cell_contents
    return values


@lru_cache(4096)
def _paths(code: CodeType) -> tuple[list[list[str]], list[tuple[str, tuple[str, ...]]]]:
    """Each variable that is read, with the attributes taken from it; and each import."""
    paths, imports = [], []
    for each in codes_of(code):
        steps = [step for step in dis.get_instructions(each) if step.opname != "EXTENDED_ARG"]
        path: list[str] = []
        for at, step in enumerate(steps):
            if step.opname in _VARIABLES:
                paths.append(path := [step.argval])
            elif step.opname in _ATTRIBUTES:
                path.append(step.argval)
            else:
                path = []
            if step.opname == "IMPORT_NAME":
                level, names = steps[at - 2].argval, steps[at - 1].argval
                imports.append(("." * level + step.argval, names or ()))
    return paths, imports


def references(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The outside values that it reads, by dotted name. Of a module, the attribute that it takes."""
    scopes = closure_of(function), function.__globals__, vars(builtins)
    for name, *attributes in _paths(function.__code__)[0]:
        if scope := next((scope for scope in scopes if name in scope), None):
            value = scope[name]
            for attribute in attributes:
                if not (isinstance(value, ModuleType) and hasattr(value, attribute)):
                    break
                name, value = f"{name}.{attribute}", getattr(value, attribute)
            yield name, value


def imported(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """What it imports when it is called."""
    for name, attributes in _paths(function.__code__)[1]:
        with suppress(ImportError):  # the function meets it too
            module = importlib.import_module(name, function.__globals__.get("__package__"))
            if not attributes:
                yield name, module
            for attribute in attributes:
                if not hasattr(module, attribute):
                    importlib.import_module(f"{module.__name__}.{attribute}")
                yield f"{name}.{attribute}", getattr(module, attribute)


def called_without_arguments(function: FunctionType) -> set[str]:
    """The names of the functions and methods that it calls so."""
    steps = (step for code in codes_of(function.__code__) for step in dis.get_instructions(code))
    pairs = itertools.pairwise(s for s in steps if s.opname not in ("PRECALL", "PUSH_NULL"))
    return {named.argval for named, call in pairs if (call.opname, call.arg) == ("CALL", 0)}


def package_of(module: str | None) -> str:
    return (module or "").partition(".")[0]


def is_users(module: str | None) -> bool:
    """Whether a module is the user's own, and not an installed one."""
    if module == "__main__":  # in a worker, its file is the launcher's
        return True
    file = getattr(sys.modules.get(module or ""), "__file__", None)
    return not _installed(package_of(module), file)


@cache
def _installed(package: str, file: str | None) -> bool:
    installed = {"site-packages", "dist-packages"} & set(Path(file or "").parts)
    return bool(installed) or package == "imitari" or package in sys.stdlib_module_names
