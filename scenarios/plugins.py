"""All that is needed to write one's own game, rule or similarity shape."""

from typing import TYPE_CHECKING, Any

from imitari.abm.games.custom import game
from imitari.agents.plugins.definition import PluginError
from imitari.agents.plugins.rule import rule
from imitari.agents.plugins.sharing import load_plugin
from imitari.agents.plugins.similarity import similarity
from imitari.agents.sight import Seen

if TYPE_CHECKING:
    from imitari.agents.learner import Learner

__all__ = ["Learner", "PluginError", "Seen", "game", "load_plugin", "rule", "similarity"]


def __getattr__(name: str) -> Any:
    if name != "Learner":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from imitari.agents.learner import Learner  # Mesa is slow to import

    return Learner
