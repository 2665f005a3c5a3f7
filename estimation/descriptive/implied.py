"""The reinforcement that choices imply around the winner (Mohlin, Östling and Wang, Figure 5)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from imitari.estimation.data import ROUND, ChoiceData, players_in, scored_in, starts_of
from imitari.estimation.descriptive.frequencies import Frequencies, Periods, within
from imitari.estimation.reading.game_payoffs import settle

SIMULATED_CHOICES = 10**6
SLOW_CHOICES = 10**4  # where the game runs in Python
MOST_REPLICATES = 1000
FEWEST_FOR_RANGE = 40


def equilibrium_play(
    data: ChoiceData, strategies: Sequence[np.ndarray], seed: int = 0
) -> tuple[pd.DataFrame, int]:
    """Copies of the experiment's rounds in which all play an equilibrium, and how many copies.

    There is a strategy for each part of `data.by_size`. Sessions are numbered on from copy to copy.
    A very large experiment is copied in part.
    """
    budget = SLOW_CHOICES if data.game.slowness() else SIMULATED_CHOICES
    copies = int(np.clip(budget // data.played["count"].sum(), 1, MOST_REPLICATES))
    random, tables = np.random.default_rng(seed), []
    for index, (part, strategy) in enumerate(zip(data.by_size, strategies, strict=True)):
        rows = _copies(part, strategy, copies, 3 * budget // len(strategies), random)
        tables.append(rows.assign(part=index))
    rows = pd.concat(tables).sort_values("copy", kind="stable", ignore_index=True)
    starts = starts_of(rows, ["copy", "part", "session"])
    rows["session"] = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    return rows.assign(won=settle(rows, data.game).won), copies


def _copies(
    data: ChoiceData, strategy: np.ndarray, copies: int, most: int, random: np.random.Generator
) -> pd.DataFrame:
    starts, players = starts_of(data.played, ROUND), players_in(data.played)
    players = players[: max(2, np.searchsorted(np.cumsum(players), most))]
    rounds = data.played.iloc[starts[: len(players)]]
    scored = np.add.reduceat(scored_in(data.played), starts[:-1])[: len(players)]
    # Each round has two lots of players: those who are scored, and the rest.
    lots = np.tile(np.column_stack([scored, players - scored]).ravel(), copies)
    numbers = data.game.numbers()
    if players.mean() > len(numbers):
        counts = random.multinomial(lots, strategy / strategy.sum())
        lot, actions = np.nonzero(counts)
        counts = counts[lot, actions]
    else:
        lot = np.repeat(np.arange(len(lots)), lots)
        actions, counts = random.choice(len(numbers), len(lot), p=strategy), np.ones_like(lot)
    copy, round = np.divmod(lot // 2, len(players))
    return pd.DataFrame({
        "copy": copy,
        "session": pd.factorize(rounds["session"])[0][round],
        "period": rounds["period"].to_numpy()[round],
        "round": rounds["round"].to_numpy()[round],
        "action": numbers[actions],
        "count": counts,
        "scored": lot % 2 == 0,
    })  # fmt: skip


def _factors(
    found: Frequencies, offsets: np.ndarray, periods: Periods | None, copies: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The sums of the factors, and of their weights, by copy and offset."""
    sessions, period = (found.moments[name] for name in ("session", "period"))
    wins = found.summed(found.wins)
    # The attractions sum to 1 at first, and gain 1 in each period that has a winner.
    after = 1.0 + pd.Series(wins > 0).groupby(sessions, observed=True).cumsum().to_numpy()
    followed = (period.groupby(sessions, observed=True).diff(-1) == -1).to_numpy()
    scored = found.summed(found.count) > 0
    followed = followed & scored & np.roll(scored, -1)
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
