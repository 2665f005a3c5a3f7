"""Symmetric games given by the row player's payoff matrix."""

from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from imitari.abm.games.game import GAMES, Equilibria, Game, round_actions
from imitari.abm.sizes import Sizes
from imitari.agents.feedback import Feedback
from imitari.agents.native.arrays import FloatRows, Floats, dot, fill, unsigned
from imitari.agents.native.calls import Call, Control, Method, bind
from imitari.agents.native.struct import Struct
from imitari.agents.quote import Quote
from imitari.agents.spec import Invalid, Real

MOST_ENUMERATED = 10  # actions; past this, listing every equilibrium takes too long
MOST_SOLVED = 40
MOST_NODES = 5000  # of the search for one equilibrium


@GAMES.add
class Matrix(Game):
    """Each player earns the mean of its row's payoffs against the others in the round; 0 alone."""

    type: Literal["matrix"] = "matrix"
    payoffs: list[list[Annotated[Real, Field(ge=-1e15, le=1e15)]]] = Field(
        min_length=2,
        max_length=1000,
        description="Row i, column j: the payoff of action i against action j.",
        examples=[[[1, 0, 2], [2, 1, 0], [0, 2, 1]]],
    )
    names: list[str] | None = Field(None, description="What to call the actions.")

    @field_validator("payoffs", mode="before")
    @classmethod
    def _one_payoff_a_cell(cls, rows: Any) -> Any:
        match rows:
            case [[[_, _], *_], *_]:
                raise Invalid(
                    "the game is symmetric, so give each cell the row player's payoff alone"
                )
        return rows

    @model_validator(mode="after")
    def _square(self) -> Self:
        count = len(self.payoffs)
        for index, row in enumerate(self.payoffs):
            if len(row) != count:
                raise Invalid(
                    f"has {len(row)} entries, and needs {count} to be square", "payoffs", index
                )
        if self.names is not None and not len(set(self.names)) == len(self.names) == count:
            raise Invalid(f"needs {count} different names, one for each action", "names")
        return self

    @property
    def action_names(self) -> list[str] | None:
        return self.names

    @property
    def table(self) -> np.ndarray:
        return np.array(self.payoffs)

    def numbers(self) -> np.ndarray:
        return np.arange(1, len(self.payoffs) + 1)

    def lowest_payoff(self, sizes: Sizes) -> float:
        return min(self.table.min(), 0.0 if sizes.others[0][0] == 0 else np.inf)

    def highest_payoff(self) -> float:
        return max(self.table.max(), 0.0)

    def referee(self, feedback: Feedback, control: Control) -> Call:
        counts, sums = np.zeros((2, len(self.payoffs)))
        return bind(settle, Table(payoffs=self.table, counts=counts, sums=sums))

    def valuer(self, sizes: Sizes) -> tuple[Call, str]:
        others, chances = sizes.others
        return bind(expected_payoffs, Table(payoffs=self.table * chances[others > 0].sum())), ""

    def equilibria(self, sizes: Sizes) -> Equilibria:
        if not np.ptp(self.table, axis=0).any() or not sizes.mean_others:
            return self.no_equilibrium("Every strategy is an equilibrium here.")
        if len(self.payoffs) > MOST_SOLVED:
            return self.no_equilibrium(f"Equilibria are solved for up to {MOST_SOLVED} actions.")
        return _equilibria(tuple(map(tuple, self.payoffs)))


class Table(Struct):
    payoffs: FloatRows
    counts: Floats
    sums: Floats


@Method
def settle(table: Table, feedback: Feedback, round: int) -> int:
    (start, actions), payoffs = round_actions(feedback, round), table.payoffs
    if len(actions) <= 2:
        for i in range(len(actions)):
            against = payoffs[unsigned(actions[i]), unsigned(actions[len(actions) - 1 - i])]
            feedback.payoffs[start + i] = against if len(actions) == 2 else 0.0
        return 0
    fill(table.counts, 0.0)
    for action in actions:
        table.counts[unsigned(action)] += 1
    for action in range(len(payoffs)):
        if table.counts[action]:
            table.counts[action] -= 1
            table.sums[action] = dot(payoffs[action], table.counts) / (len(actions) - 1)
            table.counts[action] += 1
    for i in range(len(actions)):
        feedback.payoffs[start + i] = max(table.sums[unsigned(actions[i])], feedback.lowest_payoff)
    return 0


@Method
def expected_payoffs(table: Table, quote: Quote) -> int:
    for action in range(quote.span):
        quote.payoffs[action] = dot(table.payoffs[action], quote.strategy)
    return 1


@lru_cache(maxsize=16)
def _equilibria(rows: tuple[tuple[float, ...], ...]) -> Equilibria:
    """Symmetric equilibria are vertices of the best-response polytope, which Nashpy lists."""
    from nashpy.polytope import build_halfspaces, non_trivial_vertices  # slow to import

    payoffs, note = np.array(rows) - np.min(rows, axis=0), ""
    payoffs = payoffs / payoffs.max() + 1
    if len(payoffs) <= MOST_ENUMERATED:
        candidates = [vertex for vertex, _ in non_trivial_vertices(build_halfspaces(payoffs))]
    else:
        note = f"With more than {MOST_ENUMERATED} actions, some equilibria may have been missed."
        candidates = [*np.eye(len(payoffs)), *_one_equilibrium(payoffs)]
    strategies = np.array([each / each.sum() for each in candidates])
    strategies[strategies < 1e-12] = 0
    strategies = strategies[_gains(payoffs, strategies) < 1e-9]
    strategies = strategies[np.unique(strategies.round(9), axis=0, return_index=True)[1]][::-1]
    strategies = strategies[np.argsort(-np.count_nonzero(strategies, axis=1), stable=True)]
    first, second = np.triu_indices(len(strategies[:100]), 1)
    if (_gains(payoffs, (strategies[first] + strategies[second]) / 2) < 1e-9).any():
        mixtures = (
            "Some mixtures of the equilibria are equilibria too; only the corners are listed."
        )
        note = f"{note} {mixtures}".strip()
    return Equilibria(strategies, note)


def _one_equilibrium(payoffs: np.ndarray) -> list[np.ndarray]:
    """By mixed-integer programming, for payoffs from 1 to 2. Lemke–Howson can cycle where they tie."""
    from scipy.optimize import milp

    count = len(payoffs)
    ones, zeros, identity = np.ones((count, 1)), np.zeros((count, count)), np.eye(count)
    # The unknowns are the strategy, whether each action is played, and the best payoff.
    constraints = [
        (np.hstack([ones.T, 0 * ones.T, [[0]]]), 1, 1),
        (np.hstack([identity, -identity, 0 * ones]), -np.inf, 0),
        (np.hstack([-payoffs, zeros, ones]), 0, np.inf),
        (np.hstack([-payoffs, identity, ones]), -np.inf, 1),
    ]
    played = np.repeat([False, True, False], [count, count, 1])
    bounds, nothing = np.array([0 * played, 2.0 - played]), np.zeros(len(played))
    found = milp(
        nothing,
        integrality=played,
        bounds=bounds,
        constraints=constraints,
        options={"node_limit": MOST_NODES},
    )
    if found.x is not None:  # once more with the support fixed, for full precision
        bounds[:, played] = found.x[played].round()
        found = milp(nothing, bounds=bounds, constraints=constraints)
    return [] if found.x is None else [found.x[:count]]


def _gains(payoffs: np.ndarray, strategies: np.ndarray) -> np.ndarray:
    values = strategies @ payoffs.T
    return values.max(axis=1, initial=0) - (values * strategies).sum(axis=1)
