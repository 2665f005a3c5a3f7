"""What a fit must scale with the payoffs, so that their unit changes no likelihood.

The stakes are the game's highest payoff. At stakes of 1 every default is the rule's own, as in Mohlin,
Östling and Wang; Stahl's models have theirs at stakes of 100.
"""

from collections.abc import Sequence
from typing import Any

from imitari.agents.learning.attraction import AttractionRule
from imitari.agents.learning.belief import BeliefRule
from imitari.agents.learning.rule import Rule
from imitari.agents.rules.rule_learning import DiverseWorldlyLbriae, LogitBestReply
from imitari.estimation.likelihood.history import PAID, History

WEIGHT = "initial.weight"
STAHLS_STAKES = 100
_EVIDENCE = ("nu1", "nu2", "nu3")


def stakes_in(histories: Sequence[History], group: Rule) -> float:
    """Where nothing can be gained, the largest loss."""
    ends = [
        (each.data.played["payoff"].max(), each.data.played["payoff"].min())
        if each.data.own_units and isinstance(group, PAID)
        else (each.game.highest_payoff(), each.game.lowest_payoff(each.data.sizes))
        for each in histories
    ]
    highest, lowest = max(high for high, _ in ends), min(low for _, low in ends)
    return float(highest if highest > 0 else -lowest or 1)


def scale_of(group: Rule, name: str, stakes: float) -> float:
    """The size at these stakes of what is 1 at the rule's own."""
    if isinstance(group, LogitBestReply):
        return STAHLS_STAKES / stakes if name in (*_EVIDENCE, "beta1") else 1.0
    if name == "precision":
        return 1 / stakes if getattr(group, "choice", None) == "logit" else 1.0
    # A believer's weight counts periods.
    attraction = name in (WEIGHT, "noise") and isinstance(group, AttractionRule)
    return stakes if attraction and not isinstance(group, BeliefRule) else 1.0


def scaled_grid(group: Rule, stakes: float) -> dict[str, Any]:
    """By path."""
    if not isinstance(group, DiverseWorldlyLbriae):
        return {}
    scale, grid = STAHLS_STAKES / stakes, type(group.grid)()
    lines = {name: line for name in _EVIDENCE if (line := getattr(grid, name))}
    scaled = {f"grid.{name}": [scale * each for each in line] for name, line in lines.items()}
    return scaled | {"grid.nu_scale": scale}
