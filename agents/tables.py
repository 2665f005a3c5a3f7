"""Delimited text as people save it: any usual separator, titles, comments and empty rows."""

import csv
import io
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from imitari.agents.files import text_of
from imitari.agents.spec import Invalid, suggestion

HEADER_ROWS = 30  # how far down a header is looked for
_SAMPLE_LINES = 2000
_COMMENT = re.compile(r"^[#%]+(?:[ \t].*)?$", re.MULTILINE)
_QUOTED = re.compile(r'"[^"]*"')
_THOUSANDS_OR_DECIMAL = r"[+-]?[1-9]\d{0,2},\d{3}"


def plain(name: object) -> str:
    """A heading without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", str(name)).casefold()


def read_cells(content: bytes, spaces: bool = False) -> pd.DataFrame:
    """Every cell as stripped text, indexed by line number, without empty rows and columns.

    With `spaces`, a file that has no other separator is split at white space.
    """
    text = _COMMENT.sub("", io.StringIO(text_of(content), newline=None).read())
    if "\0" in text:
        raise Invalid("is not UTF-8 text. Save it as CSV in UTF-8.")
    lines = text.split("\n")
    separator = _separator(lines, spaces)
    if separator == " ":
        lines = [line.strip() for line in text.replace("\t", " ").split("\n")]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows = {reader.line_num: row for row in reader if row}  # noqa: B035 (it advances)
    except csv.Error as error:
        raise Invalid(f"line {reader.line_num} has a stray or unclosed quote ({error})") from None
    if len(rows) * max(map(len, rows.values()), default=0) > 10 * len(text) + 10**6:
        raise Invalid(
            f"line {max(rows, key=lambda n: len(rows[n]))} has far more cells than the rest"
        )
    cells = pd.DataFrame(list(rows.values()), index=list(rows), dtype="string").fillna("")
    cells = cells.apply(lambda column: column.str.strip())
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]
    if cells.empty:
        raise Invalid("is empty")
    cells.attrs["separator"] = separator
    return cells


def _separator(lines: list[str], spaces: bool) -> str:
    sample = lines[:_SAMPLE_LINES] + lines[_SAMPLE_LINES :: 1 + len(lines) // _SAMPLE_LINES]
    sample = [_QUOTED.sub("q", line).strip(" ") for line in sample]
    found = {mark: sum(mark in line for line in sample) for mark in "\t;,| "}
    mark = max("\t;,|", key=found.__getitem__)
    if spaces and 2 * found[mark] <= found[" "]:
        return " "
    return mark if found[mark] else ","


def read_columns(content: bytes, names: tuple[str, ...]) -> pd.DataFrame:
    """The numbers under the given headings, indexed by line number."""
    cells = read_cells(content)
    top = cells.head(HEADER_ROWS).map(plain)
    wanted = [plain(name) for name in names]
    named = top[top.isin(wanted).any(axis=1)]
    if named.empty:
        widest = (top != "").sum(axis=1).idxmax()
        raise _no_column(names[0], cells.loc[widest])
    header = (named != "").sum(axis=1).idxmax()  # a title may repeat a heading
    body = cells.loc[header + 1 :]
    if body.empty:
        raise Invalid("has no rows under its header")
    overlong = body.loc[:, top.loc[header] == ""].loc[:, top.loc[header].ne("").idxmax() :] != ""
    if overlong.any(axis=None) and cells.attrs["separator"] == ",":
        raise Invalid(
            f"line {overlong.any(axis=1).idxmax()} has more cells than the header. "
            "If it holds a decimal comma, write a point."
        )
    columns = {}
    for name, key in zip(names, wanted, strict=True):
        places = top.columns[top.loc[header] == key]
        if len(places) == 0:
            raise _no_column(name, cells.loc[header])
        if len(places) > 1:
            raise Invalid(f"line {header} has {len(places)} columns named {name!r}")
        columns[name] = _numbers(body[places[0]], name, cells.attrs["separator"])
    return pd.DataFrame(columns)


def _no_column(name: str, headings: Iterable[str]) -> Invalid:
    return Invalid(f"has no column {name!r}. {suggestion(name, filter(None, headings))}")


def _numbers(cells: pd.Series, name: str, separator: str) -> pd.Series:
    commas = cells[cells.str.contains(",")]
    # 1,500 is a thousand and a half or one and a half, unless the column or the file says which.
    if len(commas) and separator != ";" and commas.str.fullmatch(_THOUSANDS_OR_DECIMAL).all():
        raise Invalid(
            f"line {commas.index[0]}: {commas.iloc[0]!r} in column {name!r} is ambiguous. "
            "Use a decimal point and no thousands separator."
        )
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
    bad = cells[~np.isfinite(numbers)]
    if len(bad):
        found = f"{bad.iloc[0]!r} is not a number" if bad.iloc[0] else "the cell is empty"
        raise Invalid(f"line {bad.index[0]}, column {name!r}: {found}")
    return numbers
