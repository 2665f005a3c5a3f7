"""The games. Each file holds one family's parameters, kernel and theory, and is found by itself."""

from imitari.abm.games.game import GAMES, Equilibria, Game
from imitari.common.spec import import_all

import_all(__name__)

__all__ = ["GAMES", "Equilibria", "Game"]
