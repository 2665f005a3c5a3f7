"""Payoffs and winners, as the game gives them for the actions of each round."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from imitari.abm.engine.settling import blank_outcome, clear_payoffs, settle_rounds
from imitari.abm.games import Game
from imitari.abm.games.contest import Contest
from imitari.agents.observation.outcome import PeriodOutcome
from imitari.common.spec import Invalid
from imitari.estimation.data import PERIOD, ROUND, positions_of, sizes_of, starts_of
from imitari.native import Call, Control, Floats, Ints, Longs, Method, Struct, bind
from imitari.native.random import hash64, root_key

FEWEST_DRAWS, MOST_DRAWS = 16, 2000
SEATS_DRAWN = 5 * 10**7  # over all draws
SLOW_SEATS_DRAWN = 10**5  # where the game runs in Python
MOST_SEATS = 10**8


class Outcomes(NamedTuple):
    """For each player of a row. Where `by_chance`, these are expected values."""

    payoff: np.ndarray
    won: np.ndarray
    by_chance: np.ndarray


class Settlement(Struct):
    outcome: PeriodOutcome
    payoff_kernel: Call
    winner_takes_all: bool
    key: int
    draws: int
    periods: Longs  # counted from 0 in each session
    first_rounds: Longs  # by period
    first_seats: Longs  # by round
    positions: Ints  # by seat, as are the rest
    earned: Floats  # the mean so far
    won: Floats
    varies: Ints


@Method
def replay(played: Settlement) -> int:
    outcome, first_seats = played.outcome, played.first_seats
    payoffs = outcome.payoffs
    for period in range(len(played.periods)):
        first = played.first_rounds[period]
        offset, rounds = first_seats[first], played.first_rounds[period + 1] - first
        outcome.period, outcome.rounds = played.periods[period], rounds
        for round in range(rounds + 1):
            outcome.starts[round] = first_seats[first + round] - offset
        for seat in range(outcome.starts[rounds]):
            outcome.actions[seat] = played.positions[offset + seat]
        for draw in range(played.draws):
            outcome.game_key = hash64(hash64(played.key, period), draw)
            clear_payoffs(outcome)
            settle_rounds(played.payoff_kernel, played.winner_takes_all, outcome)
            for round in range(rounds):
                seats = range(outcome.starts[round], outcome.starts[round + 1])
                winner = outcome.winners[round]
                best, tied = payoffs[winner] if winner >= 0 else np.inf, 0
                for seat in seats:
                    tied += payoffs[seat] == best
                for seat in seats:
                    change = payoffs[seat] - played.earned[offset + seat]
                    if change:
                        played.varies[offset + seat] |= draw > 0
                        played.earned[offset + seat] += change / (draw + 1)
                    if payoffs[seat] == best:
                        played.won[offset + seat] += 1 / tied
    return 0


def over_rounds(values: np.ndarray, starts: np.ndarray, how: np.ufunc = np.add) -> np.ndarray:
    """For each row, the sum (or the like) over its round."""
    return np.repeat(how.reduceat(values, starts[:-1]), np.diff(starts))


def settle(rows: pd.DataFrame, game: Game, written: np.ndarray | None = None) -> Outcomes:
    """For sorted rows that hold whole sessions of one game.

    A contest is decided by the bids as `written`, since rounding them makes ties that never were.
    """
    starts, counts = starts_of(rows, ROUND), rows["count"].to_numpy()
    actions = rows["action"].to_numpy()
    if isinstance(game, Contest):
        bids = actions if written is None else written
        tickets = game.tickets(bids, over_rounds(bids, starts, np.maximum))
        won = tickets / over_rounds(tickets * counts, starts)
        return Outcomes(game.prize * won - actions, won, (won > 0) & (won < 1))
    # To a game of unique numbers, two players on a number are as good as thousands.
    seats = np.minimum(counts, 2) if game.unique_rank else counts
    if seats.sum() > MOST_SEATS:
        raise Invalid(f"counts more than {MOST_SEATS:,} choices, the limit for this game")
    budget = SLOW_SEATS_DRAWN if game.slowness() else SEATS_DRAWN
    draws = int(np.clip(budget // seats.sum(), FEWEST_DRAWS, MOST_DRAWS))
    draws = 1 if game.role_of_chance == "none" else draws
    payoff, won, by_chance = _replayed(rows, game, seats, starts, draws)
    if game.role_of_chance == "ties":
        # All who tie have the same chance, so the draws need only find the numbers that tie.
        rounds = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        numbers = rounds * len(game.numbers()) + positions_of(rows, game)
        tied = np.isin(numbers, numbers[won > 0])
        payoff = won = tied / over_rounds(tied * counts, starts)
        by_chance = tied & (won < 1)
    return Outcomes(payoff, won, by_chance)


def _replayed(
    rows: pd.DataFrame, game: Game, seats: np.ndarray, starts: np.ndarray, draws: int
) -> Outcomes:
    period_starts, first_seats = starts_of(rows, PERIOD), np.append(0, np.cumsum(seats))
    heads, first_rounds = rows.iloc[period_starts[:-1]], np.searchsorted(starts, period_starts)
    players, rounds = np.diff(first_seats[period_starts]).max(), np.diff(first_rounds).max()
    outcome = blank_outcome(int(players), int(rounds), game.lowest_payoff(sizes_of(rows)))
    first_periods = heads.groupby("session", observed=True)["period"].transform("min")
    control = Control()
    played = Settlement(
        outcome=outcome,
        payoff_kernel=game.payoff_kernel(outcome, control),
        winner_takes_all=game.winner_takes_all,
        key=root_key(0, "payoffs of data"),
        draws=draws,
        periods=heads["period"] - first_periods,
        first_rounds=first_rounds,
        first_seats=first_seats[starts],
        positions=np.repeat(positions_of(rows, game), seats),
        earned=np.zeros(first_seats[-1]),
        won=np.zeros(first_seats[-1]),
        varies=np.zeros(first_seats[-1], np.int32),
    )
    bind(replay, played)()
    control.check()
    earned, won, varies = (
        np.add.reduceat(each, first_seats[:-1])
        for each in (played.earned, played.won, played.varies)
    )
    return Outcomes(earned / seats, won / seats / draws, varies > 0)
