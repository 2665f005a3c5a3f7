"""The reinforcement that choices imply around the winner (Mohlin, Östling and Wang, Figure 5)."""

import numpy as np
import pandas as pd

from imitari.estimation.data import ROUND, ChoiceData, players_in, starts_of
from imitari.estimation.frequencies import Frequencies, Periods, within
from imitari.estimation.reading.settling import settle

SIMULATED_CHOICES = 10**6
SLOW_CHOICES = 10**4  # where the game runs in Python
MOST_REPLICATES = 1000
FEWEST_FOR_RANGE = 40


def equilibrium_play(
    data: ChoiceData, strategy: np.ndarray, seed: int = 0
) -> tuple[pd.DataFrame, int]:
    """Copies of the experiment's rounds in which all play `strategy`, and how many copies.

    Their sessions are numbered on from copy to copy. A very large experiment is copied in part.
    """
    budget = SLOW_CHOICES if data.game.slowness() else SIMULATED_CHOICES
    players = players_in(data.rows)
    players = players[: max(2, np.searchsorted(np.cumsum(players), 3 * budget))]
    rounds = data.rows.iloc[starts_of(data.rows, ROUND)[: len(players)]]
    copies = int(np.clip(budget // players.sum(), 1, MOST_REPLICATES))
    sessions = pd.factorize(rounds["session"])[0]
    sessions = (sessions + np.arange(copies)[:, None] * (sessions[-1] + 1)).ravel()
    random, players = np.random.default_rng(seed), np.tile(players, copies)
    numbers = data.game.numbers()
    if players.mean() > len(numbers):
        counts = random.multinomial(players, strategy / strategy.sum())
        round, actions = np.nonzero(counts)
        counts = counts[round, actions]
    else:
        round = np.repeat(np.arange(len(players)), players)
        actions, counts = random.choice(len(numbers), len(round), p=strategy), np.ones_like(round)
    rows = pd.DataFrame(
        {
            "session": sessions[round],
            "period": np.tile(rounds["period"], copies)[round],
            "round": np.tile(rounds["round"], copies)[round],
            "action": numbers[actions],
            "count": counts,
        }
    )
    return rows.assign(won=settle(rows, data.game).won), copies


def _factors(
    found: Frequencies, offsets: np.ndarray, periods: Periods | None, copies: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The sums of the factors, and of their weights, by copy and offset."""
    sessions, period = (found.moments[name] for name in ("session", "period"))
    wins = found.summed(found.wins)
    # The attractions sum to 1 at first, and gain 1 in each period that has a winner.
    after = 1.0 + pd.Series(wins > 0).groupby(sessions, observed=True).cumsum().to_numpy()
    followed = (period.groupby(sessions, observed=True).diff(-1) == -1).to_numpy()
    cells = (found.wins > 0) & (followed & within(period.to_numpy(), periods))[found.moment]
    moments, winners = found.moment[cells], found.position[cells]
    weights, copy = found.wins[cells] / wins[moments], moments * copies // len(wins)
    sums, masses = np.zeros((2, copies, len(offsets)))
    for i, offset in enumerate(offsets):
        positions, total = winners + offset, after[moments]
        now, next = (found.share_at(moments + step, positions) for step in (0, 1))
        counted = weights * ((positions >= 0) & (positions < len(found.numbers)))
        sums[:, i] = np.bincount(copy, counted * (total * next - (total - 1) * now), copies)
        masses[:, i] = np.bincount(copy, counted, copies)
    return sums, masses


def implied_factors(
    found: Frequencies, placebo: tuple[Frequencies, int] | None, reach: int, periods: Periods | None
) -> pd.DataFrame:
    offsets = np.arange(-reach, reach + 1)
    sums, masses = _factors(found, offsets, periods)
    table = pd.DataFrame({"offset": offsets, "periods": masses[0]})
    with np.errstate(invalid="ignore"):
        table.insert(1, "factor", sums[0] / masses[0])
        table[["placebo", "placebo_low", "placebo_high"]] = np.nan
        if placebo:
            sums, masses = _factors(placebo[0], offsets, periods, placebo[1])
            table["placebo"] = sums.sum(axis=0) / masses.sum(axis=0)
            if placebo[1] >= FEWEST_FOR_RANGE:
                ends = pd.DataFrame(sums / masses).quantile([0.025, 0.975])
                table[["placebo_low", "placebo_high"]] = ends.to_numpy().T
    return table[table["periods"] > 0].reset_index(drop=True)
