"""A game as a command names it: inline YAML, or a scenario."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from imitari.abm.games import GAMES, Game
from imitari.abm.sizes import Sizes
from imitari.agents.plugins.sharing import load_installed_plugins
from imitari.agents.spec import Invalid
from imitari.scenarios.errors import Origin, first_problem
from imitari.scenarios.loading import load_scenario
from imitari.scenarios.yaml_text import read_yaml


def load_game(game: Any, players: Any = None) -> tuple[Game, Sizes | None]:
    """The game, and the rounds' sizes: from `players` if given, else from the scenario if it is one."""
    load_installed_plugins()
    sizes, population = None, 0
    if isinstance(game, str) and game.lstrip().startswith("{"):
        game = read_yaml(game, "the game")[0]
    if not isinstance(game, Mapping | Game) or (isinstance(game, Mapping) and "game" in game):
        setup = load_scenario(game).setup()
        game, sizes, population = setup.game, setup.sizes, setup.size
    key = "game"
    try:
        found, key = GAMES.read(game), "players"
        if players is not None:
            sizes = Sizes.of(
                read_yaml(players, key)[0] if isinstance(players, str) else players, population
            )
            if not sizes.mean:
                raise Invalid("binomial players need a scenario, which gives the population")
    except ValidationError as error:
        reason, path = first_problem(error)
        raise Origin().error(reason, (key, *path)) from None
    except Invalid as error:
        raise Origin().error(str(error), (key, *error.path)) from None
    return found, sizes
