"""What predictions are scored against, and a shortcut for games with very many actions.

At precision 1, without noise or trembles, actions that no window ever reaches keep their initial
proportions. One position can then stand for them all: if it has chance P, and they have shares s of
it, their squared deviations are P² Σs² − 2P Σsf + Σf², exactly.
"""

import numpy as np
from scipy import sparse

from imitari.agents.environment import Environment
from imitari.agents.learning.cumulative import CumulativeRule
from imitari.agents.learning.rule import Rule
from imitari.agents.similarity import Bartlett
from imitari.agents.traits import largest
from imitari.estimation.likelihood.history import History
from imitari.estimation.likelihood.replay_state import Targets

LUMP_STEP = 512  # positions


def can_lump(group: Rule, env: Environment) -> bool:
    return (
        env.actions >= 4 * LUMP_STEP
        and isinstance(group, CumulativeRule)
        and group.linear
        and isinstance(group.similarity, Bartlett)
        and largest(group.noise) + largest(group.tremble) == 0
    )


def reaches_of(history: History, windows: np.ndarray) -> np.ndarray:
    """For each window, the position from which actions are lumped; 0 where that would not pay."""
    ends = history.winning_seats.positions.max(initial=0) + windows.astype(int)
    reaches = (ends // LUMP_STEP + 1) * LUMP_STEP
    return np.where(reaches < history.environment.actions // 2, reaches, 0)


def targets_of(history: History, shapes: np.ndarray, reach: int) -> Targets:
    """`shapes` has a row for each session, or one. Positions from `reach` on are lumped, if not 0."""
    shares, excess = history.shares, np.zeros(1)
    if reach:
        masses = shapes[:, reach:].sum(axis=1, keepdims=True)
        tails, beyond = shapes[:, reach:] / np.where(masses, masses, 1), shares[:, reach:].tocoo()
        terms = beyond.data * tails[history.session_of[beyond.row] % len(tails), beyond.col]
        lumped = np.bincount(beyond.row, terms, shares.shape[0])[:, np.newaxis]
        shares = sparse.hstack([shares[:, :reach], sparse.csr_array(lumped)], format="csr")
        shapes, excess = np.hstack([shapes[:, :reach], masses]), (tails**2).sum(axis=1) - 1
    return Targets(
        first_entries=shares.indptr,
        positions=shares.indices,
        shares=shares.data,
        squares=history.squares,
        players=history.scored,
        shapes=shapes,
        last_excess=excess,
    )
