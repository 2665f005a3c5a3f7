"""A user's function or class: its parameters, its errors, and how it reaches other processes."""

import hashlib
import inspect
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, Literal, get_type_hints

import numpy as np
from pydantic import create_model

from imitari.agents.spec import Real, Registry, UserError, Whole

_NUMBERS = {int: Whole, float: Real}


class PluginError(UserError, RuntimeError):
    """Something is wrong in a user's own code."""


@dataclass
class Definition:
    """`register(target, **options)` made it, and makes it again in another process."""

    what: str
    name: str
    target: Any
    register: Callable[..., Any]
    options: dict[str, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return _registered, (
            self.what,
            self.name,
            self.digest,
            self.register,
            self.target,
            self.options,
        )

    @cached_property
    def functions(self) -> list[FunctionType]:
        """Its own code."""
        members = vars(self.target).values() if inspect.isclass(self.target) else [self.target]
        return [each for each in members if inspect.isfunction(each)]

    @property
    def file(self) -> PurePath:
        return PurePath(self.functions[0].__code__.co_filename)

    @property
    def place(self) -> str:
        code = self.functions[0].__code__
        return f"{code.co_filename}, line {code.co_firstlineno}"

    def error(self, complaint: str, place: str = "") -> PluginError:
        return PluginError(f"{place or self.place}: the {self.what} {self.name} {complaint}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turns an exception from the user's code into one message that names their line."""
        try:
            yield
        except PluginError:
            raise
        except Exception as error:
            raise self.error(
                f"raised {summary(error)}", line_in(error, self.functions[0].__code__.co_filename)
            ) from error

    @cached_property
    def digest(self) -> str:
        """Changes when its code does, or a constant or helper function that it names."""
        described = _described([self.target, *self.options.values()], {})
        return hashlib.sha256(repr(described).encode()).hexdigest()[:16]

    def parameters(self, given: int, reserved: Iterable[str]) -> dict[str, tuple[Any, Any]]:
        """The type and default of each parameter after the first `given` of a function, or of a class."""
        hints = (
            get_type_hints(self.target, include_extras=True)
            if not inspect.isclass(self.target)
            else {}
        )
        if inspect.isclass(self.target):
            hints = inspect.get_annotations(self.target, eval_str=True)
            defaults = {name: vars(self.target).get(name, ...) for name in hints}
        else:
            listed = list(inspect.signature(self.target).parameters.values())
            if len(listed) < given or any(
                p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in listed
            ):
                raise self.error(
                    f"needs {given} leading argument(s), and then named parameters only"
                )
            defaults = {p.name: ... if p.default is p.empty else p.default for p in listed[given:]}
        defaults.pop("rng", None)
        for name, default in defaults.items():
            if name in reserved or name.startswith("_"):
                raise self.error(f"cannot have a parameter called {name!r}, which is taken")
            if name not in hints and default in (..., None):
                raise self.error(f"needs a type for its parameter {name!r}, such as {name}: float")
        return {
            name: (hints.get(name, type(default)), default) for name, default in defaults.items()
        }

    def enter(
        self,
        registry: Registry[Any],
        base: type,
        fields: dict[str, tuple[Any, Any]],
        **class_values: Any,
    ) -> None:
        """Adds a subclass of `base` to the registry. It may replace a user's, but no built-in."""
        if self.name in registry.members and (self.what, self.name) not in DEFINITIONS:
            raise self.error("has the name of a built-in one. Choose another.")
        tag: Any = Literal
        typed: dict[str, Any] = {
            n: (_NUMBERS.get(kind, kind), default) for n, (kind, default) in fields.items()
        }
        typed[registry.key] = (tag[self.name], self.name)
        spec: Any = create_model(self.name, __base__=base, __doc__=self.target.__doc__, **typed)
        for name, value in {"definition": self, **class_values}.items():
            setattr(spec, name, value)
        registry.add(spec)
        DEFINITIONS[self.what, self.name] = self


DEFINITIONS: dict[tuple[str, str], Definition] = {}


def _registered(
    what: str, name: str, digest: str, register: Any, target: Any, options: dict[str, Any]
) -> Definition:
    if (what, name) not in DEFINITIONS or DEFINITIONS[what, name].digest != digest:
        register(target, **options)
        DEFINITIONS[what, name].digest = digest
    return DEFINITIONS[what, name]


def summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def line_in(error: BaseException, filename: str) -> str:
    """The innermost line of a file that the error passed through, with its text."""
    frames = [
        each for each in traceback.extract_tb(error.__traceback__) if each.filename == filename
    ]
    if not frames:
        return ""
    return f"{filename}, line {frames[-1].lineno}" + (
        f" ({frames[-1].line})" if frames[-1].line else ""
    )


def codes_of(function: FunctionType) -> list[CodeType]:
    """Its own, and that of the functions and comprehensions within it."""
    codes = [function.__code__]
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
    return codes


def named_values(function: FunctionType) -> dict[str, Any]:
    """The globals and closure variables that a function's code names."""
    names = {
        name: function.__globals__[name]
        for code in codes_of(function)
        for name in code.co_names
        if name in function.__globals__
    }
    return names | dict(inspect.getclosurevars(function).nonlocals)


def is_users(module: str | None) -> bool:
    """Whether a module is the user's own, and not an installed one."""
    if module == "__main__":  # in a worker, its file is the launcher's
        return True
    file = Path(getattr(sys.modules.get(module or ""), "__file__", None) or "")
    top = (module or "").partition(".")[0]
    installed = {"site-packages", "dist-packages"} & set(file.parts)
    return not installed and top != "imitari" and top not in sys.stdlib_module_names


def _public(namespace: Any) -> dict[str, Any]:
    return {
        k: v for k, v in vars(namespace).items() if not k.startswith("__") or inspect.isfunction(v)
    }


def _described(value: Any, seen: dict[int, Any]) -> Any:
    """Plain data that changes when the value's behaviour may have. `seen` keeps what it has met alive."""
    value = (
        getattr(value, "py_func", None)
        or getattr(value, "fget", None)
        or getattr(value, "__func__", value)
    )
    if isinstance(value, int | float | str | bytes | range | None):
        return value
    if id(value) in seen:
        return "again"
    seen[id(value)] = value
    if isinstance(value, list | tuple):
        return [_described(each, seen) for each in value]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, dict):
        return {str(key): _described(each, seen) for key, each in value.items()}
    if inspect.iscode(value):
        return value.co_code, value.co_names, _described(value.co_consts, seen)
    if isinstance(value, ModuleType):
        return _described(_public(value), seen) if is_users(value.__name__) else value.__name__
    if inspect.isfunction(value) and is_users(value.__module__):
        return _described([value.__code__, value.__defaults__, named_values(value)], seen)
    if inspect.isclass(value):
        own = [_public(each) for each in value.__mro__ if is_users(each.__module__)]
        return value.__name__, _described(own, seen)
    if hasattr(value, "__array__"):
        return hashlib.sha256(repr(np.asarray(value).tolist()).encode()).hexdigest()
    if is_users(type(value).__module__):
        return _described([type(value), getattr(value, "__dict__", None)], seen)
    return getattr(value, "__name__", type(value).__name__)
