"""Figures, the HTML report and the app.

Each `plot_` function takes `Results` and returns a matplotlib figure. They are imported on first
use, because matplotlib is slow to import.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from imitari.visualization.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if name.startswith(("plot_", "write_", "save_")) or name in ("NothingToDraw", "__all__"):
        return getattr(import_module("imitari.visualization.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __getattr__("__all__")
