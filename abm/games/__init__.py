"""The games. Each file holds one family's parameters, kernel and theory."""

from imitari.abm.games.all_pay import AllPay
from imitari.abm.games.beauty_contest import BeautyContest
from imitari.abm.games.game import GAMES, Equilibria, Game
from imitari.abm.games.lupi import Cupi, Lupi, Slupi
from imitari.abm.games.matrix import Matrix
from imitari.abm.games.sequence import Sequence
from imitari.abm.games.tullock import Tullock

__all__ = [
    "GAMES",
    "AllPay",
    "BeautyContest",
    "Cupi",
    "Equilibria",
    "Game",
    "Lupi",
    "Matrix",
    "Sequence",
    "Slupi",
    "Tullock",
]
