"""The files of z-Tree and oTree, turned into a row for each subject and period."""

import re
from dataclasses import replace

import pandas as pd

from imitari.agents.spec import Invalid
from imitari.agents.tables import HEADER_ROWS, plain
from imitari.estimation.reading.layout import ROLES, Layout
from imitari.estimation.reading.table import Table, listed

# "earnings" may be the game's payoffs, but both programs write the column even if it is not used.
ZTREE = {"round": "Group", "earnings": "Profit"}
OTREE = {
    "session": "session.code",
    "period": "subsession.round_number",
    "subject": "participant.code",
    "round": "group.id_in_subsession",
    "earnings": "player.payoff",
}
_WIDE = re.compile(r"(.+)[. _](\d+)[. _]((?:player|group|subsession)[. _].+)", re.IGNORECASE)


def is_ztree(cells: pd.DataFrame) -> bool:
    """Each row starts with the session, the treatment and the table, even a header."""
    top = cells.head(HEADER_ROWS)
    return cells.shape[1] > 4 and bool(
        (top.iloc[:, 2].isin(["globals", "subjects"]) & (top.iloc[:, 3] == "Period")).any()
    )


def _choose(what: str, wanted: object, headings: dict[str, set[str]], layout: Layout) -> str:
    """The one that is wanted, or else the only one with a column of actions."""
    names = [layout.columns["action"]] if "action" in layout.columns else ROLES["action"]
    actions = {plain(prefix + name) for name in names for prefix in ("", "player.")}
    if wanted is None:
        found = [key for key in headings if actions & set(map(plain, headings[key]))]
    else:
        found = [key for key in headings if key.casefold() == str(wanted).casefold()]
    if len(found) != 1 and (wanted is not None or len(headings) > 1):
        raise Invalid(
            f"has the {what}s {listed(found or headings)}. "
            f"Choose one with --{what}, and name the actions with --column action=HEADING."
        )
    return next(iter(found or headings))


def from_ztree(cells: pd.DataFrame, place: str, layout: Layout) -> Table:
    separator, tables = cells.attrs["separator"], cells.iloc[:, 2]
    cells = cells[tables.str.casefold() == layout.table.casefold()]
    if cells.empty:
        raise Invalid(f"has the tables {listed(tables.unique())}. Choose one with --table.")
    # The header is repeated, and its columns differ between treatments.
    headers = cells.iloc[:, 3] == cells.iloc[0, 3]
    blocks: dict[str, list[pd.DataFrame]] = {}
    for _, block in cells.groupby(headers.astype(int).cumsum()):
        headings = pd.Index(["Session", "Treatment", "", *block.iloc[0, 3:]])
        body = block.iloc[1:].set_axis(headings, axis=1)
        blocks.setdefault(block.iloc[0, 1], []).append(
            body.loc[:, (headings != "") & ~headings.duplicated()]
        )
    named = {key: {name for each in blocks[key] for name in each} for key in blocks}
    treatment = _choose("treatment", layout.treatment, named, layout)
    note = f"Read table {layout.table} of z-Tree treatment {treatment}."
    return Table(pd.concat(blocks[treatment]), place, separator, ZTREE, notes=[note])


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
        return replace(table, usual=OTREE)
    named = {app: {name for each in apps[app].values() for name in each.values()} for app in apps}
    app = _choose("app", layout.app, named, layout)
    shared = [name for name in cells.columns if not _WIDE.fullmatch(name)]
    periods = [
        cells[[*shared, *names]]
        .rename(columns=names)
        .assign(**{OTREE["period"]: period})
        .set_axis([f"{row} ({app}.{period})" for row in cells.index])
        for period, names in apps[app].items()
    ]
    return replace(table, cells=pd.concat(periods), usual=OTREE, notes=[f"Read oTree app {app}."])
