"""The versions behind a result."""

import platform
from functools import cache
from importlib.metadata import version

FORMAT_VERSION = 1
HISTORY_VERSION = 1  # raised whenever a seed would give another history
_RECORDED = ("imitari", "numpy", "numba", "scipy", "mesa", "networkx", "pandas", "pyarrow")
_DECISIVE = _RECORDED[:4]  # their draws or arithmetic are in the numbers


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _RECORDED}


def version_difference(other: dict[str, str]) -> str:
    """Empty if work done with those versions can be mixed with work done here."""
    differing = [name for name in _DECISIVE if other.get(name) != versions()[name]]
    return ", ".join(f"{name} {other.get(name)} and {versions()[name]}" for name in differing)
