"""z-Tree's files, turned into a row for each subject and period."""

import re

import pandas as pd

from imitari.common.cells import HEADER_ROWS, listed
from imitari.common.spec import Invalid
from imitari.estimation.reading.layout import Layout, part_to_read
from imitari.estimation.reading.table import Table

# "earnings" may be the game's payoffs, but the column is written even if it is not used.
ZTREE = {"round": "Group", "earnings": "Profit"}
# Each line starts with the session, the treatment and the table, even a header.
FIRST_LINE = re.compile(r"[^\t\r\n]+\t\d+\t\w+\tPeriod\t")


def is_ztree(cells: pd.DataFrame) -> bool:
    top = cells.head(HEADER_ROWS)
    return cells.shape[1] > 4 and bool(
        (top.iloc[:, 2].isin(["globals", "subjects"]) & (top.iloc[:, 3] == "Period")).any()
    )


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
    treatment = part_to_read(layout, "treatment", named)
    notes = [f"Read table {layout.table} of z-Tree treatment {treatment}."]
    # z-Tree numbers treatments as they are run, so joined sessions need not agree.
    for session, numbers in cells.iloc[:, 1].groupby(cells.iloc[:, 0]).unique().items():
        if treatment not in list(numbers):
            notes.append(
                f"Left out session {session}, which has no treatment {treatment}, "
                f"only {listed(numbers)}."
            )
    return Table(pd.concat(blocks[treatment]), place, separator, ZTREE, notes=notes)
