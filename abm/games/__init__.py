"""The games. Each file holds one family's parameters, kernel and theory."""

from imitari.abm.games.beauty_contest import BeautyContest
from imitari.abm.games.game import GAMES, Equilibria, Game
from imitari.abm.games.lupi import Cupi, Lupi, Slupi

__all__ = ["GAMES", "BeautyContest", "Cupi", "Equilibria", "Game", "Lupi", "Slupi"]
