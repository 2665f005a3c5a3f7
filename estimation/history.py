"""Choices laid out for replay, and the design of the experiment that they came from.

A step is one period of one session. Actions are positions, as in the engine.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from imitari.abm.rounds import Rounds
from imitari.abm.setup import Setup
from imitari.abm.theory.game_theory import GameTheory
from imitari.agents.setting import Setting
from imitari.agents.spec import Invalid, UserError
from imitari.estimation.data import PERIOD, ROUND, ChoiceData, positions_of, starts_of
from imitari.estimation.replaying import Seats

GROUP = "subjects"  # the name of the one group in a fitted scenario
MOST_SEATS = 2 * 10**8
MOST_EMPTY_PERIODS = 10**6


class FitError(UserError, ValueError):
    """The data or the options do not allow the fit that was asked for."""


class History:
    """The sessions of one game. `label` tells it from others that it is pooled with."""

    def __init__(self, data: ChoiceData, label: str = "") -> None:
        self.data, self.label, self.game, rows = data, label, data.game, data.rows
        self.step_rows, self.round_rows = starts_of(rows, PERIOD), starts_of(rows, ROUND)
        session_rows = starts_of(rows, ["session"])
        self.sessions = rows["session"].iloc[session_rows[:-1]].tolist()
        self.first_steps = np.searchsorted(self.step_rows, session_rows)
        self.first_rounds = np.searchsorted(self.round_rows, self.step_rows)
        self.session_of = np.repeat(np.arange(len(self.sessions)), np.diff(self.first_steps))
        self.labels = rows["period"].to_numpy()[self.step_rows[:-1]].astype(np.int64)
        self.periods = self.labels - self.labels[self.first_steps[:-1]][self.session_of]
        if self.periods[self.first_steps[1:] - 1].sum() > len(self.periods) + MOST_EMPTY_PERIODS:
            raise FitError(
                f"Over {MOST_EMPTY_PERIODS:,} periods between the first and the last have no "
                "choice. Number the periods 1, 2, 3, ..."
            )
        self.stages = self.game.stage_at(self.periods)
        self.later = self.periods > self.game.stage_starts[self.stages]  # than a game's first

        self.positions = positions_of(rows, self.game).astype(np.int32)
        self.counts = rows["count"].to_numpy()
        self.players = np.add.reduceat(self.counts, self.step_rows[:-1])
        self.shares = sparse.csr_array(
            (
                self.counts / np.repeat(self.players, np.diff(self.step_rows)),
                self.positions.copy(),
                self.step_rows.copy(),
            ),
            shape=(len(self.periods), len(self.game.numbers())),
        )
        self.shares.sum_duplicates()
        self.squares = self.shares.power(2).sum(axis=1)

    @cached_property
    def subjects(self) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
        """Each row's agent in its session, each session's first subject, and who the subjects are."""
        codes, names = pd.factorize(self.data.rows["subject"], sort=True)
        sessions = np.repeat(self.session_of, np.diff(self.step_rows))
        index, keys = pd.factorize(sessions * len(names) + codes, sort=True)
        firsts = np.searchsorted(keys, np.arange(len(self.sessions) + 1) * len(names))
        who = {
            "session": np.array(self.sessions, object)[keys // len(names)],
            "subject": np.asarray(names)[keys % len(names)],
        }
        return index - firsts[sessions], firsts, pd.DataFrame(who)

    @cached_property
    def population(self) -> int:
        """Of the largest session."""
        return int((np.diff(self.subjects[1]) if self.data.individual else self.players).max())

    @cached_property
    def seats(self) -> Seats:
        if self.players.sum() > MOST_SEATS:
            raise FitError(f"This rule can replay at most {MOST_SEATS:,} choices.")
        return self._seats(self.counts)

    @cached_property
    def winning_seats(self) -> Seats:
        """Without those who earned nothing."""
        return self._seats(self.counts * (self.data.rows["payoff"].to_numpy() > 0))

    def _seats(self, counts: np.ndarray) -> Seats:
        rows, first_seats = self.data.rows, np.append(0, np.cumsum(counts))
        won, starts = rows["won"].to_numpy(), self.round_rows
        best = np.repeat(np.maximum.reduceat(won, starts[:-1]), np.diff(starts))
        winning = np.flatnonzero((won == best) & (won > 0) & (counts > 0))[::-1]
        winners = np.full(len(starts) - 1, -1)
        winners[np.searchsorted(starts, winning, side="right") - 1] = first_seats[winning]
        return Seats(
            first_seats=first_seats[starts],
            winners=winners,
            agents=np.repeat(self.subjects[0], counts) if self.data.individual else np.zeros(0),
            positions=np.repeat(self.positions, counts),
            payoffs=np.repeat(rows["payoff"].to_numpy(), counts),
        )

    @cached_property
    def design(self) -> dict[str, Any]:
        """A scenario with the size and shape of a typical session, but for its rule."""
        sizes, per_period = self.data.sizes, int(np.median(np.diff(self.first_rounds)))
        seated = sizes.mean * per_period
        size = math.ceil(seated + (sizes.law != "fixed") * (6 * math.sqrt(seated) + 10))
        if self.data.individual:
            size = max(int(np.median(np.diff(self.subjects[1]))), math.ceil(seated))
        players: Any = int(sizes.mean) if sizes.law == "fixed" else {"poisson": sizes.mean}
        try:
            Rounds(players=players, per_period=per_period).count(size)
        except Invalid:
            players = {"binomial": sizes.mean / size}
        rounds = {"players": players, "per_period": per_period}
        return {
            "game": self.game.model_dump(mode="json", exclude_none=True),
            "rounds": rounds | ({"matching": "partners"} if self._has_partners() else {}),
            "population": {GROUP: {"size": size}},
            "information": {"network": "complete" if self.data.sees == "everyone" else "none"},
            "periods": int(self.periods.max()) + 1,
            "replicates": len(self.sessions),
        }

    def _has_partners(self) -> bool:
        """Whether the first session has several rounds a period, always of the same subjects."""
        steps, each = self.first_steps[1], self.first_rounds[1]
        if not self.data.individual or steps < 3 or each < 2:
            return False
        starts = self.round_rows[: self.first_rounds[steps] + 1]
        rounds = np.split(self.subjects[0][: starts[-1]], starts[1:-1])
        return len({agents.tobytes() for agents in rounds}) == each

    @cached_property
    def setting(self) -> Setting:
        population = {GROUP: self.design["population"][GROUP] | {"rule": "reinforcement"}}
        typical = Setup.model_validate(
            self.design | {"game": self.game, "population": population}
        ).setting
        payoffs, rounds = self.data.rows["payoff"].to_numpy(), int(np.diff(self.first_rounds).max())
        return replace(
            typical,
            theory=GameTheory(self.game, self.data.sizes),
            lowest_payoff=min(self.game.lowest_payoff(self.data.sizes), payoffs.min()),
            # Rules then take every reward to be 1, which a share in a tie is not.
            winner_takes_all=typical.winner_takes_all and bool(np.isin(payoffs, (0, 1)).all()),
            population=self.population,
            rounds=rounds,
            complete=self.data.sees == "everyone"
            or (rounds == 1 and bool((self.players == self.population).all())),
            walks=False,
        )
