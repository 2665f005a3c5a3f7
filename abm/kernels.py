"""Compiles the kernels that most scenarios use at the first run, so that later ones need not wait.

The rest (belief learners, rule learning, plug-ins) compile in a few seconds when first used.
"""

from functools import cache
from importlib import import_module

from imitari.abm import engine
from imitari.abm.setup import Setup
from imitari.abm.simulation import Wirings
from imitari.agents.native.calls import Method

_MODULES = {
    "abm": "engine recorder sprint theory.integrator theory.sampling",
    "abm.games": "lupi lupi_theory beauty_contest tullock all_pay matrix",
    "agents": "census",
    "agents.stores": "row_calls short_rows urns urn_draws shared_urn",
    "agents.rules": "gci pairwise reinforcement",
}
# Kernels that Python calls directly are compiled by use; these networks use them all.
_NETWORKS = [{"type": name, "degree": 2} for name in ("small_world", "scale_free", "random")]


@cache
def prepare() -> None:
    """Costs next to nothing once the cache on disk is filled."""
    if engine.advance.compiled.cache_hits:
        return
    for package, names in _MODULES.items():
        for name in names.split():
            for value in vars(import_module(f"imitari.{package}.{name}")).values():
                _ = isinstance(value, Method) and value.compiled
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
