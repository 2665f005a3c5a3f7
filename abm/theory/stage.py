"""A game with its number of players, as the theory's public functions take them."""

from functools import cached_property
from typing import Any

import numpy as np

from imitari.abm.games import GAMES, Game
from imitari.abm.sizes import Sizes
from imitari.agents.native.calls import Call
from imitari.agents.plugins.sharing import load_installed_plugins
from imitari.agents.quote import Quote
from imitari.agents.spec import Invalid


class Stage:
    """Converts between the order of the numbers, which callers use, and the kernels' positions."""

    def __init__(self, game: Any, players: Any) -> None:
        load_installed_plugins()
        self.game: Game = GAMES.read(game)
        if len(self.game.stages) > 1:
            raise Invalid("Theory is about one game at a time. Give one of the sequence's games.")
        self.sizes = players if isinstance(players, Sizes) else Sizes.of(players)
        if not self.sizes.mean:
            raise Invalid("binomial players need a population: pass Sizes.of(players, population)")
        self.order = self.game.order()
        self.quote = Quote(len(self.order))

    @cached_property
    def exact(self) -> tuple[Call, str] | None:
        return self.game.valuer(self.sizes)

    def payoffs(self, by_position: np.ndarray, valuer: Call | None = None) -> np.ndarray:
        if valuer is None and self.exact is None:
            raise Invalid(
                f"this needs a formula for expected payoffs, and {self.game.type} has none"
            )
        self.quote.strategy[:] = by_position
        (valuer or self.exact[0])(self.quote)  # type: ignore[index]
        return self.quote.payoffs.copy()

    def positions(self, strategy: Any) -> np.ndarray:
        """A checked strategy, from a list, "uniform" or "nash" (the first equilibrium)."""
        count = len(self.order)
        if isinstance(strategy, str) and strategy == "nash":
            found = self.game.equilibria(self.sizes)
            if not len(found.strategies):
                raise Invalid(found.note)
            return found.strategies[0]
        try:
            uniform = isinstance(strategy, str) and strategy == "uniform"
            values = np.full(count, 1 / count) if uniform else np.asarray(strategy, float)
        except (TypeError, ValueError):
            raise Invalid("a strategy is uniform, nash, or a list of probabilities") from None
        if values.shape != (count,):
            raise Invalid(f"a strategy needs {count} probabilities, one for each action")
        if not (values.min() >= 0 and abs(values.sum() - 1) < 1e-4):
            raise Invalid("a strategy's probabilities must not be negative, and must sum to 1")
        return values[self.order] / values.sum()

    def by_action(self, by_position: np.ndarray) -> np.ndarray:
        return by_position[..., np.argsort(self.order)]
