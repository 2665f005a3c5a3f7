"""Whether payoffs and winners come from the file or the game, and what the user is told of it."""

import numpy as np
import pandas as pd

from imitari.abm.games import Game
from imitari.common.cells import listed
from imitari.common.spec import Invalid
from imitari.estimation.data import PERIOD, ROUND, counted, players_in, starts_of
from imitari.estimation.reading.columns import Headings, doubt_on_action, unused_in
from imitari.estimation.reading.file_payoffs import in_game_units, shares_of_best
from imitari.estimation.reading.game_payoffs import Outcomes, over_rounds, settle
from imitari.estimation.reading.layout import Layout
from imitari.estimation.reading.table import Table

_WITHOUT = "With --payoffs game, all payoffs are worked out."


def outcomes_of(
    rows: pd.DataFrame,
    game: Game,
    table: Table,
    headings: Headings,
    layout: Layout,
    order: np.ndarray,
    written: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Payoffs and wins for whole sessions of one game, whose rows are at `order` in the table."""
    heading = headings.get("payoff") or headings.get("earnings")
    if layout.payoffs == "file" and not heading:
        raise Invalid("has no column 'payoff'. Name it with --column payoff=HEADING.")
    if not heading or layout.payoffs == "game":
        return _worked_out(rows, settle(rows, game, written), table.notes)

    def refuse(wrong: np.ndarray, why: str) -> None:
        in_table = np.zeros(len(table.cells), bool)
        in_table[order] = wrong
        table.refuse(in_table, heading, why)

    def passed_over(why: str) -> tuple[np.ndarray, np.ndarray]:
        table.notes.append(f"Column {heading!r} {why}, and is not used.")
        return _worked_out(rows, worked, table.notes)

    try:
        given = table.numbers(heading)[order]
    except Invalid as error:
        raise Invalid(f"{str(error).removesuffix('.')}. {_WITHOUT}") from None
    missing = np.isnan(given)
    if layout.payoffs == "file":
        refuse(missing, f"is missing. {_WITHOUT}")
        table.notes.append(f"Payoffs are those of {heading!r}, unchecked and in its own units.")
        return given, shares_of_best(rows, given, given.min())
    worked, doubtful = settle(rows, game, written), "earnings" in headings
    if missing.all() or (doubtful and missing.any()):
        return passed_over("has empty cells")
    refuse(missing, f"is missing. {_WITHOUT}")
    if not np.ptp(given) and (np.ptp(worked.payoff) or worked.by_chance.any()):
        return passed_over(f"is {given[0]:g} in every row")
    reading = in_game_units(rows, game, given, written, worked)
    if doubtful or table.usual:
        idle = over_rounds(given != 0, starts_of(rows, PERIOD), np.logical_or) == 0
        if (idle & (reading.odd | reading.impossible)).any():
            return passed_over("is 0 throughout periods in which the game pays")
    doubts = _doubts(rows, table, headings, layout)
    if doubtful and reading.impossible.any() and not doubts:
        return passed_over("does not hold this game's payoffs")
    refuse(
        reading.impossible,
        f"is not what this game pays there, in any units.{doubts} Check --game and who played "
        "together, or choose --payoffs game or --payoffs file.",
    )
    base, unit = round(reading.base, 9) + 0.0, round(reading.unit, 9)
    if (base, unit) != (0, 1):
        table.notes.append(
            f"Column {heading!r} holds {base:g} + {unit:g} × the game's payoff. Payoffs are put in "
            "the game's units, which set how much they reinforce; --payoffs file keeps the file's."
        )
    if reading.odd.any():
        table.notes.append(
            f"In {counted(int(reading.odd.sum()), 'row')} the file's payoff, which is kept, is not "
            f"the game's for the actions read (as at {table.at(order[reading.odd].min())})."
        )
    return reading.payoff, reading.won


def _doubts(rows: pd.DataFrame, table: Table, headings: Headings, layout: Layout) -> str:
    """What the reading assumed, and payoffs that do not fit may show to be false."""
    doubts = ""
    if len(starts_of(rows, ROUND)) == len(starts_of(rows, PERIOD)):
        unused = unused_in(table, headings)
        doubts += (
            " All in a session were taken to play one round; --column round=HEADING or "
            f"partner=HEADING says otherwise{f' (not used: {listed(unused)})' * bool(unused)}."
        )
    return doubts + (doubt_on_action(table, headings, layout) if table.usual else "")


def _worked_out(
    rows: pd.DataFrame, worked: Outcomes, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    starts, players = starts_of(rows, ROUND)[:-1], players_in(rows)
    if players.max() == 1:
        raise Invalid(
            "has one player in every round, so payoffs cannot be worked out. "
            "Check the columns of sessions and rounds, and --only."
        )
    sizes = " to ".join(f"{size:,}" for size in sorted({players.min(), players.max()}))
    notes.append(f"Payoffs and winners are worked out from the game, in rounds of {sizes} players.")
    if alone := int((players == 1).sum()):
        notes.append(
            f"In {counted(alone, 'round')} there is one player only, who is paid as alone."
        )
    if random := int(np.logical_or.reduceat(worked.by_chance, starts).sum()):
        notes.append(
            f"Chance decided {counted(random, 'round')}, whose payoffs are the expected ones given "
            "the actions."
        )
    return worked.payoff, worked.won
