"""Compiles the kernels that most scenarios use at the first run, so that later ones need not wait.

The rest (belief learners, rule learning, plug-ins) compile in a few seconds when first used.
"""

import subprocess
import sys
import threading
from functools import cache
from importlib import import_module

from imitari.abm import engine
from imitari.abm.setup import Setup
from imitari.abm.simulation import Wirings
from imitari.agents.native.calls import Method

# Two halves that take about as long and share few helpers, by package.
_HERE = {
    "abm": "engine sprint",
    "agents.stores": "row_calls short_rows urns",
}
_ELSEWHERE = {
    "abm": "recorder theory.integrator theory.sampling",
    "abm.games": "lupi lupi_theory beauty_contest tullock all_pay matrix",
    "agents": "census rules.gci rules.pairwise rules.reinforcement",
    "agents.stores": "shared_urn urn_draws",
}
# Kernels that Python calls directly are compiled by use; these networks use them all.
_NETWORKS = [{"type": name, "degree": 2} for name in ("small_world", "scale_free", "random")]
_preparing = threading.Lock()


def prepare() -> None:
    """Costs next to nothing once the cache on disk is filled."""
    with _preparing:
        _fill_cache()


@cache
def _fill_cache() -> None:
    if engine.begin.compiled.cache_hits:
        return
    # Numba compiles on one thread. Whatever the other process leaves undone compiles when first used.
    command, silent = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent) as other:
        try:
            _compile(_HERE)
            _use_networks()
            other.wait()
        finally:
            other.kill()


def _compile(modules: dict[str, str]) -> None:
    for package, names in modules.items():
        for name in names.split():
            for value in vars(import_module(f"imitari.{package}.{name}")).values():
                _ = isinstance(value, Method) and value.compiled


def _use_networks() -> None:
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


if __name__ == "__main__":
    _compile(_ELSEWHERE)
