"""oTree's exports, turned into a row for each subject and period."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from imitari.common.spec import Invalid
from imitari.estimation.data import ROUND, counted, starts_of
from imitari.estimation.reading.layout import Layout, part_to_read
from imitari.estimation.reading.table import Table

# "earnings" may be the game's payoffs, but the column is written even if it is not used.
OTREE = {
    "session": "session.code",
    "period": "subsession.round_number",
    "subject": "participant.code",
    "round": "group.id_in_subsession",
    "earnings": "player.payoff",
}
NOT_PEOPLE = {"session.is_demo": "of demo sessions", "participant._is_bot": "of bots"}
TIME_OUT = "oTree stores a time-out as 0"
MANY_ZEROS, MANY_ZEROS_EACH = 0.1, 3  # a share of all choices, and a number of one subject's
_WIDE = re.compile(r"(.+)[. _](\d+)[. _]((?:player|group|subsession)[. _].+)", re.IGNORECASE)
_SHARED_FIELD = re.compile(r"(group|subsession|session)[. _].+", re.IGNORECASE)


def from_otree(table: Table, layout: Layout) -> Table:
    """Any other table is left as it is."""
    cells = table.cells
    if not table.find(OTREE["subject"]):
        if layout.app:
            raise Invalid(
                "is not an oTree export, so --app does not apply. Pick rows with --where."
            )
        return table
    apps: dict[str, dict[int, dict[str, str]]] = {}
    spellings: dict[str, str] = {}
    for parts in filter(None, map(_WIDE.fullmatch, cells.columns)):
        app = spellings.setdefault(parts[1].casefold(), parts[1])
        apps.setdefault(app, {}).setdefault(int(parts[2]), {})[parts[0]] = parts[3]
    if not apps:
        if layout.app:
            raise Invalid("is not a wide oTree export, so --app does not apply.")
        return replace(table, usual=OTREE)
    named = {app: {name for each in apps[app].values() for name in each.values()} for app in apps}
    app = part_to_read(layout, "app", named)
    shared = [name for name in cells.columns if not _WIDE.fullmatch(name)]
    periods = [
        cells[[*shared, *names]]
        .rename(columns=names)
        .assign(**{OTREE["period"]: period})
        .set_axis([f"{row} ({app}.{period})" for row in cells.index])
        for period, names in apps[app].items()
    ]
    return replace(table, cells=pd.concat(periods), usual=OTREE, notes=[f"Read oTree app {app}."])


def refuse_shared_field(rows: pd.DataFrame, heading: str) -> None:
    """oTree repeats a group's field in the row of every member."""
    rounds = len(starts_of(rows, ROUND)) - 1
    alike = len(starts_of(rows, [*ROUND, "action"])) - 1 == rounds
    if _SHARED_FIELD.fullmatch(heading) and alike and len(rows) > rounds:
        raise Invalid(
            f"column {heading!r} is not a player's own: its {len(rows):,} rows repeat "
            f"{counted(rounds, 'decision')}, one a group. Name a player's field with --column "
            "action=HEADING, or read those who decided, as in --only id_in_group=1 --payoffs file."
        )


def note_zeros(rows: pd.DataFrame, zero: np.ndarray, notes: list[str]) -> None:
    each = rows[zero].groupby(["session", "subject"], observed=True).size()
    if zero.mean() >= MANY_ZEROS or (each >= MANY_ZEROS_EACH).any():
        notes.append(
            f"{zero.sum():,} of {len(zero):,} choices are 0, and {TIME_OUT}. If your app records "
            "time-outs, use --where to keep them from being scored."
        )
