"""Signs that code reads what lies outside the program, or reaches a value by a computed name."""

import inspect
import re
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from imitari.common.plugins.code import codes_of, is_users, package_of

_PACKAGES = {
    *("os", "posix", "nt", "io", "_io", "glob", "time", "datetime", "subprocess", "importlib"),
    *("sqlite3", "_sqlite3", "shelve", "linecache", "configparser", "ctypes", "socket", "urllib"),
    *("genericpath", "zipfile", "tarfile", "h5py", "requests"),
}
_FUNCTIONS = re.compile(
    r"(\w+_)?(open|(mm)?read|load)(_\w+|txt|mat)?|genfromtxt|fromfile|memmap|\w+File"
    r"|input|eval|exec|globals|__import__"
)
_PATH_METHODS = re.compile(r"open|read_text|read_bytes|exists|is_file|iterdir|r?glob")


def reads_outside(value: Any) -> bool:
    """Whether it is a library's module, class or function that does."""
    module = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
    if not isinstance(module, str) or is_users(module):
        return False
    named = callable(value) and _FUNCTIONS.fullmatch(getattr(value, "__name__", ""))
    return bool(named) or package_of(module) in _PACKAGES


def outside_names(
    function: FunctionType, references: dict[str, Any], imports: dict[str, Any]
) -> Iterator[str]:
    yield from (name for name, value in (references | imports).items() if reads_outside(value))
    for code in codes_of(function.__code__):
        yield from filter(_PATH_METHODS.fullmatch, code.co_names)
        if imports:  # of what it takes from them, only the name shows
            yield from filter(_FUNCTIONS.fullmatch, code.co_names)
