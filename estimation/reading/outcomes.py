"""Whether payoffs and winners come from the file or the game, and what the user is told of it."""

import numpy as np
import pandas as pd

from imitari.abm.games import Game
from imitari.agents.spec import Invalid
from imitari.estimation.data import ROUND, counted, players_in, starts_of
from imitari.estimation.reading.columns import Headings
from imitari.estimation.reading.layout import Layout
from imitari.estimation.reading.payoffs import in_game_units, shares_of_best
from imitari.estimation.reading.settling import Outcomes, settle
from imitari.estimation.reading.table import Table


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
    heading = headings.get("payoff")
    optional = not heading and "payoff" not in layout.columns and layout.payoffs == "checked"
    if (optional or layout.payoffs == "file") and not heading and table.usual:
        heading = table.find(table.usual["earnings"])
    if layout.payoffs == "file" and not heading:
        raise Invalid("has no column 'payoff'. Name it with --column payoff=HEADING.")
    given = table.numbers(heading)[order] if heading and layout.payoffs != "game" else None
    if not heading or given is None or (np.isnan(given).all() and layout.payoffs != "file"):
        return _worked_out(rows, settle(rows, game, written), table.notes)

    def refuse(wrong: np.ndarray, why: str) -> None:
        in_table = np.zeros(len(table.cells), bool)
        in_table[order] = wrong
        table.refuse(in_table, heading, why)

    if not optional:
        refuse(np.isnan(given), "is missing. With --payoffs game, all payoffs are worked out.")
    if layout.payoffs == "file":
        table.notes.append(f"Payoffs are those of {heading!r}, unchecked and in its own units.")
        return given, shares_of_best(rows, given, given.min())
    worked = settle(rows, game, written)
    reading = None if np.isnan(given).any() else in_game_units(rows, game, given, written, worked)
    if reading is None or (optional and reading.impossible.any()):
        table.notes.append(
            f"Column {heading!r} does not hold this game's payoffs, and is not used."
        )
        return _worked_out(rows, worked, table.notes)
    refuse(
        reading.impossible,
        "is not what this game pays there, in any units. Check --game and the column of rounds, "
        "or choose --payoffs game or --payoffs file.",
    )
    base, unit = round(reading.base, 9) + 0.0, round(reading.unit, 9)
    if (base, unit) != (0, 1):
        table.notes.append(
            f"Column {heading!r} holds {base:g} + {unit:g} × the game's payoff. Payoffs are put in "
            "the game's units, which set what a lesson is worth; --payoffs file keeps the file's."
        )
    if reading.odd.any():
        table.notes.append(
            f"In {counted(int(reading.odd.sum()), 'row')} the file's payoff, which is kept, is not "
            f"the game's for the actions read (as at {table.at(order[reading.odd].min())})."
        )
    return reading.payoff, reading.won


def _worked_out(
    rows: pd.DataFrame, worked: Outcomes, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    starts, players = starts_of(rows, ROUND)[:-1], players_in(rows)
    if players.max() == 1:
        raise Invalid(
            "has one player in every round, so payoffs cannot be worked out. "
            "Check the columns of sessions and rounds, and --where."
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
