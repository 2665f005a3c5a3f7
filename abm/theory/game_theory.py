"""What learning rules may ask about their game."""

from dataclasses import dataclass

import numpy as np

from imitari.abm.games import Game
from imitari.abm.sizes import Sizes
from imitari.abm.theory.sampling import deviation_valuer
from imitari.agents.native.calls import Call, Control

BELIEF_ROUNDS = 200  # simulated for each belief, where the game has no formula


@dataclass(frozen=True)
class GameTheory:
    game: Game
    sizes: Sizes

    @property
    def unique_rank(self) -> int:
        return self.game.unique_rank

    def equilibrium(self) -> np.ndarray | None:
        return next(iter(self.game.equilibria(self.sizes).strategies), None)

    def poisson_equilibrium(self, mean: float) -> np.ndarray:
        return self.game.equilibria(Sizes("poisson", mean)).strategies[0]

    def valuer(self, control: Control) -> Call:
        exact = self.game.valuer(self.sizes)
        return (
            exact[0] if exact else deviation_valuer(self.game, self.sizes, BELIEF_ROUNDS, control)
        )
