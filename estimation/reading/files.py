"""From a file of any usual format to a `Table`."""

from pathlib import Path
from typing import Any

import pandas as pd

from imitari.agents.files import MOST_BYTES, at_home
from imitari.agents.spec import Invalid
from imitari.agents.tables import HEADER_ROWS, plain, read_long_cells, rows_under
from imitari.estimation.reading import labs
from imitari.estimation.reading.layout import ROLES, Layout
from imitari.estimation.reading.table import Table, listed
from imitari.scenarios import load_scenario

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how they start; z-Tree's .xls is text


def read_table(source: Any, layout: Layout) -> Table:
    table = _of_frame(source) if isinstance(source, pd.DataFrame) else _of_file(source, layout)
    if layout.treatment is not None and table.usual != labs.ZTREE:
        raise Invalid(
            "is not a z-Tree file, so --treatment does not apply. Pick rows with --where."
        )
    return labs.from_otree(table, layout)


def _of_frame(frame: pd.DataFrame, first_row: int | None = None) -> Table:
    if frame.empty:
        raise Invalid("has no rows")
    if named := [name for name in frame.index.names if name and name not in frame]:
        frame = frame.reset_index(named)
    if first_row is not None:
        frame = frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame)))
    return Table(frame.rename(columns=lambda name: str(name).strip()))


def _parsed(what: str, read: Any, path: Path, **options: Any) -> Any:
    try:
        return read(path, **options)
    except (MemoryError, PermissionError):
        raise
    except Exception as error:  # each library has its own, for a damaged file
        raise Invalid(f"cannot be read as {what}: {error}") from None


def _of_file(source: str | Path, layout: Layout) -> Table:
    path = at_home(source)
    if (path / "manifest.json").is_file():
        return _of_results(path)
    if path.suffix.lower() in (".parquet", ".pq") and path.exists():
        return _of_frame(_parsed("Parquet", pd.read_parquet, path), 1)
    if not path.is_file():
        raise Invalid("is a folder, and not one of results" if path.is_dir() else "no such file")
    if path.stat().st_size > MOST_BYTES:
        raise Invalid(f"is larger than the limit of {MOST_BYTES // 2**30} GB. Save it as Parquet.")
    if path.suffix.lower() == ".dta":
        return _of_frame(_parsed("Stata", pd.read_stata, path), 1)
    content = path.read_bytes()
    if content.startswith(_WORKBOOKS):
        return _of_cells(_sheet(path, layout), "row", layout)
    if layout.encoding:
        try:
            content = content.decode(layout.encoding).encode()
        except (LookupError, UnicodeError) as error:
            raise Invalid(f"cannot be read as {layout.encoding}: {error}") from None
    try:
        cells = read_long_cells(content, _headings(layout))
    except Invalid as error:
        mend = " Or name its encoding, such as --encoding cp1252 or utf-16."
        raise Invalid(f"{error}{mend * ('UTF-8' in str(error))}") from None
    return _of_cells(cells, "line", layout)


def _of_results(folder: Path) -> Table:
    if not (folder / "choices.parquet").exists():
        raise Invalid("holds no choices. Finish a run with --set record.choices=true.")
    table = _of_frame(_parsed("Parquet", pd.read_parquet, folder / "choices.parquet"), 1)
    table.scenario = load_scenario(folder / "scenario.yaml")
    return table


def _headings(layout: Layout) -> set[str]:
    usual = (name for names in ROLES.values() for name in names)
    return set(map(plain, [*usual, *layout.columns.values()]))


def _sheet(path: Path, layout: Layout) -> pd.DataFrame:
    options = {"header": None, "dtype": str, "na_filter": False, "engine": "calamine"}
    sheets = {}
    for name, cells in _parsed("Excel", pd.read_excel, path, sheet_name=None, **options).items():
        cells = cells.fillna("").map(str.strip).astype("string[pyarrow]").set_axis(cells.index + 1)
        if (filled := cells != "").any(axis=None):
            sheets[name] = cells.loc[filled.any(axis=1), filled.any(axis=0)]
    if not sheets:
        raise Invalid("is empty")
    if layout.sheet is None:
        found = [name for name in sheets if _known(sheets[name], layout).max() > 1] or list(sheets)
    else:
        found = [name for name in sheets if name.casefold() == layout.sheet.casefold()]
    if len(found) != 1:
        raise Invalid(f"has the sheets {listed(sheets)}. Choose one with --sheet.")
    sheets[found[0]].attrs["separator"] = ""
    return sheets[found[0]]


def _known(cells: pd.DataFrame, layout: Layout) -> pd.Series:
    """How many different known headings each of the first rows has."""
    top = cells.head(HEADER_ROWS).map(plain)
    return top.where(top.isin(_headings(layout))).nunique(axis=1)


def _of_cells(cells: pd.DataFrame, place: str, layout: Layout) -> Table:
    if labs.is_ztree(cells):
        return labs.from_ztree(cells, place, layout)
    known, widths = _known(cells, layout), (cells.head(HEADER_ROWS) != "").sum(axis=1)
    # A title may repeat a heading, but it is narrower than the table.
    header = known.where(2 * widths > widths.max(), -1).idxmax()
    body = rows_under(cells, header).set_axis(list(cells.loc[header]), axis=1)
    return Table(body, place, cells.attrs["separator"])
