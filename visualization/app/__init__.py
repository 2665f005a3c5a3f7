"""The Solara app. `Dashboard(source)` is the whole page, also in Jupyter."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from imitari.visualization.app.dashboard import Dashboard

__all__ = ["Dashboard"]


def __getattr__(name: str) -> Any:
    # Solara reads its settings when imported, so `server` must be able to come first.
    if name not in __all__:
        raise AttributeError(name)
    from imitari.visualization.app.dashboard import Dashboard

    return Dashboard
