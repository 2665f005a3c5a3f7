"""Compiles every built-in kernel on first use, so that no later scenario has to wait."""

from functools import cache

from imitari.abm import engine
from imitari.abm.setup import Setup
from imitari.abm.simulation import Wirings
from imitari.agents.native.calls import Method

# Kernels that Python calls directly are compiled by use; these networks use them all.
_NETWORKS = [{"type": name, "degree": 2} for name in ("small_world", "scale_free", "random")]


@cache
def prepare() -> None:
    """Costs next to nothing once the cache on disk is filled."""
    if engine.advance.compiled.cache_hits:
        return
    for method in Method.declared:
        _ = method.compiled
    for network, players in zip(_NETWORKS, (3, 3, {"poisson": 0.1}), strict=True):
        setup = Setup.model_validate({
            "game": {"type": "lupi", "actions": 3},
            "rounds": {"players": players},
            "population": {"some": {"size": 9, "placement": "cluster"}},
            "information": {"network": network},
            "periods": 1,
            "seed": 0,
        })  # fmt: skip
        _ = setup.equilibria, Wirings(setup)[0]
