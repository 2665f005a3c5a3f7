"""What the cells of any table mean: its header, its columns, and their numbers and labels."""

import re
from collections.abc import Collection, Iterable
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from imitari.common.spec import Invalid, suggestion

HEADER_ROWS = 30  # how far down a header is looked for
MOST_LISTED = 30
NUMBER = r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?"
INTEGER = r"0|-?[1-9][0-9]{0,17}"  # a label that can be held as one, and written back unchanged
_DIGITS = re.compile(r"0*([0-9]+)")
_SUMS = ("total", "totals", "sum", "mean", "average")


def plain(name: object) -> str:
    """A heading without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", str(name)).casefold()


def listed(names: Iterable[Any]) -> str:
    names = list(map(str, names))
    return ", ".join(names[:MOST_LISTED]) + ", …" * (len(names) > MOST_LISTED)


def natural_key(label: str) -> str:
    """Sorts n2 before n10: behind its length, a run of digits compares as its number does."""
    return _DIGITS.sub(lambda run: f"0{len(run[1]):09}{run[1]}", label)


def headings_held(cells: pd.DataFrame, headings: Iterable[str]) -> pd.Series:
    """How many of the headings each of the first rows holds."""
    top = cells.head(HEADER_ROWS).map(plain)
    return top.where(top.isin(set(map(plain, headings)))).nunique(axis=1)


def header_of(cells: pd.DataFrame, headings: Collection[str]) -> int:
    """The line with the most headings. A title may repeat some, but is narrower than the table."""
    held, widths = headings_held(cells, headings), (cells.head(HEADER_ROWS) != "").sum(axis=1)
    held = held[(2 * widths > widths.max()) | (held == len(headings))]
    return widths[held.index[held == held.max()]].idxmax() if held.any() else held.index[0]


def rows_under(cells: pd.DataFrame, header: int) -> pd.DataFrame:
    """With the header's cells as their headings."""
    body = cells.loc[header + 1 :]
    if body.empty:
        raise Invalid("has no rows under its header")
    if _ends_in_sums(body):
        raise Invalid(f"line {body.index[-1]} sums up the rows above it. Remove it.")
    named = cells.loc[header].map(plain) != ""
    overlong = body.loc[:, ~named].loc[:, named.idxmax() :] != ""
    if overlong.any(axis=None) and cells.attrs["separator"] == ",":
        raise Invalid(
            f"line {overlong.any(axis=1).idxmax()} has more cells than the header. "
            "If it holds a decimal comma, write a point."
        )
    return body.set_axis(list(cells.loc[header]), axis=1)


def _ends_in_sums(body: pd.DataFrame) -> bool:
    """A treatment may be called mean too, but then it recurs, in full rows and among other words."""
    last = body.iloc[-1]
    for place in last.index[last.map(plain).isin(_SUMS)]:
        alike, filled = body[place] == last[place], (body != "").sum(axis=1)
        sparse = filled.iloc[-1] < filled.iloc[:-1].min() - 1  # one cell may just be missing
        if alike.sum() == 1 or sparse or body[place].str.fullmatch(NUMBER).any():
            return True
    return False


def find_heading(headings: Collection[str], name: str, *synonyms: str) -> str | None:
    """The one that is spelled so, or else that differs only in case, spaces and punctuation."""
    keys = set(map(plain, (name, *synonyms)))
    found = [each for each in headings if each == name]
    found = found or [each for each in headings if plain(each) in keys]
    if len(found) > 1:
        raise Invalid(f"has {len(found)} columns named {name!r}")
    return found[0] if found else None


def no_column(name: str, headings: Iterable[str]) -> NoReturn:
    headings = list(filter(None, headings))
    mend = suggestion(name, headings)
    mend = mend if mend.startswith("Did") else f"It has {listed(headings)}."
    raise Invalid(f"has no column {name!r}. {mend}")


def as_number(text: str) -> float | None:
    """Of one cell, such as a label. A column is read by `numbers_of`."""
    return float(text.replace(",", ".")) if re.fullmatch(r"[+-]?[0-9]*[.,]?[0-9]+", text) else None


def numbers_of(cells: pd.Series, name: str, separator: str, place: str = "line") -> pd.Series:
    """`place` is what the index counts."""
    # 1,500 is a thousand and a half or one and a half, unless the column or the file says which.
    # Among semicolons the decimal mark is a comma, and 1.500 is the doubtful one.
    mark = "." if separator == ";" else ","
    marked = cells[cells.str.contains(mark, regex=False)]
    if len(marked) and marked.str.fullmatch(rf"[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}").all():
        raise Invalid(
            f"{place} {marked.index[0]}: {marked.iloc[0]!r} in column {name!r} is ambiguous. "
            "Use commas between cells, a decimal point, and no thousands separator."
        )
    # pandas.to_numeric can be out in the last digit.
    numbers = cells.where(cells.str.fullmatch(NUMBER), "nan").str.replace(",", ".").map(float)
    bad = cells[~np.isfinite(numbers.astype(float))]
    if len(bad):
        found = f"{bad.iloc[0]!r} is not a number" if bad.iloc[0] else "the cell is empty"
        raise Invalid(f"{place} {bad.index[0]}, column {name!r}: {found}")
    return numbers.astype(float)
