"""The choices of an experiment, in the one form that the rest of the estimation works on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from imitari.abm.games import Game
from imitari.abm.sizes import Sizes

Sees = Literal["everyone", "own_round"]
PERIOD = ["session", "period"]
ROUND = [*PERIOD, "round"]


def starts_of(rows: pd.DataFrame, keys: list[str]) -> np.ndarray:
    """Where each run of rows with the same keys starts, followed by the number of rows."""
    new = np.zeros(len(rows) + 1, bool)
    new[[0, -1]] = True
    for key in keys:
        column = rows[key]
        values = (column.cat.codes if column.dtype == "category" else column).to_numpy()
        new[1:-1] |= values[1:] != values[:-1]
    return np.flatnonzero(new)


def positions_of(rows: pd.DataFrame, game: Game) -> np.ndarray:
    """The actions' places in the order along which similarity runs, as kernels take them."""
    return np.argsort(game.order())[np.searchsorted(game.numbers(), rows["action"])]


def players_in(rows: pd.DataFrame, keys: list[str] = ROUND) -> np.ndarray:
    return np.add.reduceat(rows["count"].to_numpy(), starts_of(rows, keys)[:-1])


def sizes_of(rows: pd.DataFrame, keys: list[str] = ROUND) -> Sizes:
    """A fixed number of players if nearly every round has it, and otherwise a Poisson number."""
    players = players_in(rows, keys)
    usual = int(np.median(players))
    if (players == usual).mean() >= 0.9:
        return Sizes("fixed", usual)
    return Sizes("poisson", float(players.mean()))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@dataclass(frozen=True, eq=False)
class ChoiceData:
    """`rows` is sorted by session, period, round and subject, and has these columns too:

    action  the game's number
    payoff  of each player in the row, in the game's units
    won     each such player's share in the round's win: 1, 0, or between for ties and chances
    count   how many players the row stands for

    Unless the rows are `individual`, they have no subject and are sorted by action.
    """

    rows: pd.DataFrame = field(repr=False)
    game: Game
    sees: Sees = "everyone"
    individual: bool = True
    notes: list[str] = field(default_factory=list)

    @cached_property
    def sizes(self) -> Sizes:
        return sizes_of(self.rows)

    @cached_property
    def totals(self) -> dict[str, int | None]:
        """`periods` counts those of the longest session. A subject belongs to one session."""
        rows = self.rows
        periods = rows["session"].iloc[starts_of(rows, PERIOD)[:-1]].value_counts()
        subjects = rows.groupby("session", observed=True)["subject"]
        return {
            "sessions": int((periods > 0).sum()),
            "subjects": int(subjects.nunique().sum()) if self.individual else None,
            "periods": int(periods.max()),
            "choices": int(rows["count"].sum()),
        }

    def describe(self) -> str:
        *first, last = (counted(n, name[:-1]) for name, n in self.totals.items() if n is not None)
        return f"Read {', '.join(first)} and {last}{'' if self.individual else ', as counts'}."
