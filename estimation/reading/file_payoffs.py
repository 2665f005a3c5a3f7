"""A file's payoffs, in the game's units.

A reinforcement is worth its payoff, so a prize of $7 read as 7 would weigh seven times what the model's
prize does, and an endowment would reward losing.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from imitari.abm.games import Game
from imitari.abm.games.contest import Contest
from imitari.estimation.data import ROUND, sizes_of, starts_of
from imitari.estimation.reading.game_payoffs import Outcomes, over_rounds

TOLERANCE = 0.005  # of the range of payoffs, as files round them
MOST_ODD = 0.25  # the share of rounds that may go against the game, as when players are missing
_SAMPLE = 10_000


class PayoffUnits(NamedTuple):
    """The file's payoffs as `base` + `unit` × the game's."""

    base: float
    unit: float
    payoff: np.ndarray
    won: np.ndarray
    odd: np.ndarray  # rows that the game would have paid otherwise, given the file's players
    impossible: np.ndarray


def shares_of_best(rows: pd.DataFrame, payoffs: np.ndarray, lowest: float) -> np.ndarray:
    starts = starts_of(rows, ROUND)
    best = (payoffs == over_rounds(payoffs, starts, np.maximum)) & (payoffs > lowest)
    return best / np.maximum(over_rounds(best * rows["count"].to_numpy(), starts), 1)


def in_game_units(
    rows: pd.DataFrame, game: Game, given: np.ndarray, bids: np.ndarray, worked: Outcomes
) -> PayoffUnits:
    """The reading that fits best. `bids` are the actions before rounding."""
    if game.winner_takes_all:
        readings = _as_prizes(rows, given, worked)
    elif isinstance(game, Contest):
        readings = _as_contest(rows, game, given, bids, worked)
    else:
        readings = _as_payoffs(rows, game, given, worked)
    best, fewest = None, np.inf
    for reading in readings:
        faults = 2 * reading.impossible.sum() + reading.odd.sum()
        if faults < fewest:
            best, fewest = reading, faults
        if not faults:
            break
    assert best
    starts = starts_of(rows, ROUND)
    if np.logical_or.reduceat(best.odd, starts[:-1]).mean() > MOST_ODD:
        return best._replace(impossible=best.impossible | best.odd)
    return best


def _odd_winners(won: np.ndarray, worked: Outcomes) -> np.ndarray:
    return ((won > 0) != (worked.won > 0)) & ~worked.by_chance


def _as_prizes(rows: pd.DataFrame, given: np.ndarray, worked: Outcomes) -> Iterator[PayoffUnits]:
    starts, counts = starts_of(rows, ROUND), rows["count"].to_numpy()
    for base in (0.0, given.min()):
        gains = given - base
        prizes = over_rounds(gains * counts, starts)
        won = gains / np.where(prizes > 0, prizes, 1)
        shared = (won > 0) & (won < 1) & ~worked.by_chance
        unit = np.median(prizes[prizes > 0]) if (prizes > 0).any() else 1.0
        yield PayoffUnits(base, unit, won, won, _odd_winners(won, worked), shared | (gains < 0))


def _as_contest(
    rows: pd.DataFrame, game: Contest, given: np.ndarray, bids: np.ndarray, worked: Outcomes
) -> Iterator[PayoffUnits]:
    starts, counts = starts_of(rows, ROUND), rows["count"].to_numpy()
    # Between two winners or two losers, pay falls by one unit for each unit of the bid.
    rises, runs = np.diff(given[:_SAMPLE]), np.diff(bids[:_SAMPLE])
    slopes = -rises[rises * runs < 0] / runs[rises * runs < 0]
    commonest = pd.Series([float(f"{slope:.4g}") for slope in slopes]).value_counts().index[:2]
    for unit in (1.0, *commonest):
        gross = given / unit + bids
        for base in (0.0, gross.min()):
            share = (gross - base) / game.prize
            won = np.where(abs(share - worked.won) <= TOLERANCE, worked.won, np.nan)
            won = np.where(abs(share - share.round()) <= TOLERANCE, share.round(), won)
            impossible = ~((won >= 0) & (over_rounds(np.nan_to_num(won) * counts, starts) < 1.01))
            payoff = game.prize * won - rows["action"].to_numpy()
            yield PayoffUnits(base * unit, unit, payoff, won, _odd_winners(won, worked), impossible)


def _as_payoffs(
    rows: pd.DataFrame, game: Game, given: np.ndarray, worked: Outcomes
) -> Iterator[PayoffUnits]:
    low, high = game.lowest_payoff(sizes_of(rows)), game.highest_payoff()
    slack, scales, sure = TOLERANCE * (high - low), [(1.0, 0.0)], ~worked.by_chance
    if sure.any() and np.ptp(worked.payoff[sure]):
        scales.append(tuple(np.polyfit(worked.payoff[sure][:_SAMPLE], given[sure][:_SAMPLE], 1)))
    if high > low:
        unit = np.ptp(given) / (high - low)
        scales.append((unit, given.min() - unit * low))
    for unit, base in (scale for scale in scales if scale[0] > 1e-12):
        payoff = (given - base) / unit
        agrees = sure & (abs(payoff - worked.payoff) <= slack)
        odd, impossible = sure & ~agrees, (payoff < low - slack) | (payoff > high + slack)
        if odd.any() and (matrix := game.matrix_form()) is not None:
            odd &= ~_against_one_unknown(rows, matrix, payoff, slack)
        payoff = np.where(agrees, worked.payoff, payoff.clip(low, high))
        yield PayoffUnits(base, unit, payoff, shares_of_best(rows, payoff, low), odd, impossible)


def _against_one_unknown(
    rows: pd.DataFrame, matrix: np.ndarray, payoffs: np.ndarray, slack: float
) -> np.ndarray:
    """Where the file shows no pair, whether the payoff is in the action's row of the matrix."""
    positions, found = rows["action"].to_numpy() - 1, np.zeros(len(rows), bool)
    for column in matrix.T:
        found |= abs(column[positions] - payoffs) <= slack
    return found & (over_rounds(rows["count"].to_numpy(), starts_of(rows, ROUND)) != 2)
