"""Delimited text as people save it: any usual separator, titles, comments and empty rows."""

import contextlib
import csv
import io
import re
import unicodedata
from collections.abc import Iterable

import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from imitari.common.cells import find_heading, header_of, no_column, numbers_of, plain, rows_under
from imitari.common.input_files import text_of
from imitari.common.spec import Invalid

_SEPARATORS = ",;\t|"
_SAMPLE_LINES, _SAMPLE_WIDTH = 40, 400
_TOP, _LONG = 2**16, 2**21  # characters
_COMMENT = re.compile(r"^[#%]+(?:[ \t].*)?$", re.MULTILINE)


def read_cells(text: str, headings: Iterable[str] = (), spaces: bool = False) -> pd.DataFrame:
    """Every cell as stripped text, indexed by line number, without empty rows and columns.

    A comment that holds one of the `headings` is kept, as NumPy writes its header so. With
    `spaces`, white space may be the separator.
    """
    text, wanted, marks = _normalised(text), set(map(plain, headings)), _SEPARATORS + " " * spaces

    def unless_header(comment: re.Match[str]) -> str:
        names = map(plain, re.split(f"[{_SEPARATORS}]", comment[0]))
        return comment[0] if wanted.intersection(names) else ""

    if "#" in text or "%" in text:  # which is quicker to rule out than a comment
        text = _COMMENT.sub(unless_header, text)
    if not text or text.isspace():
        raise Invalid("is empty")
    if len(text) > _LONG:
        with contextlib.suppress(Invalid, pa.ArrowInvalid):  # `_parsed` can name the line
            separator = _separator(text[:_TOP], marks)
            if (cells := _parsed_if_even(text, separator)) is not None:
                return trimmed(cells, separator)
    separator = _separator(text, marks)
    return trimmed(_parsed(text, separator), separator)


def read_unquoted_cells(text: str, separator: str) -> pd.DataFrame:
    """As `read_cells`, where a line is always a row, and quotes around a cell hide nothing."""
    return trimmed(_parsed(_normalised(text), separator, csv.QUOTE_NONE), separator, '" ')


def read_columns(content: bytes, names: tuple[str, ...]) -> pd.DataFrame:
    """The numbers under the given headings, indexed by line number."""
    cells = read_cells(text_of(content), names)
    header, separator = header_of(cells, names), cells.attrs["separator"]
    row = cells.loc[header]
    headings = {name: find_heading(row, name) or no_column(name, row) for name in names}
    body = rows_under(cells, header)
    return pd.DataFrame({name: numbers_of(body[headings[name]], name, separator) for name in names})


def trimmed(cells: pd.DataFrame, separator: str, padding: str | None = None) -> pd.DataFrame:
    """Strips the cells in place, drops empty rows and columns, and notes the separator."""
    for place in cells:
        cells[place] = cells[place].str.strip(padding)
    filled = cells != ""
    rows, columns = filled.any(axis=1), filled.any(axis=0)
    if not rows.any():
        raise Invalid("is empty")
    cells = cells.loc[slice(None) if rows.all() else rows, columns]
    cells.attrs["separator"] = separator
    return cells


def _normalised(text: str) -> str:
    if "\0" in text:
        raise Invalid("is not UTF-8 text. Save it as CSV in UTF-8.")
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def _separator(text: str, marks: str) -> str:
    lines = list(filter(re.compile(f"[{marks}]").search, map(str.strip, text.split("\n"))))
    sample = [line[:_SAMPLE_WIDTH] for line in lines[:: 1 + len(lines) // _SAMPLE_LINES]]
    dialect = clevercsv.Sniffer().sniff("\n".join(sample), list(marks)) if sample else None
    return (dialect and dialect.delimiter) or ","


def _parsed_if_even(text: str, separator: str) -> pd.DataFrame | None:
    """Many times faster than `_parsed`, where the lines below the top are rows of one width."""
    top = text[: text.find("\n", _TOP) + 1]
    width = top[:-1].rpartition("\n")[2].count(separator) + 1
    if width == 1 or separator == " " or ' "' in text:  # Arrow would keep such a quote
        return None
    names = list(map(str, range(width)))
    below = pyarrow.csv.read_csv(
        pa.py_buffer(text.encode())[len(top.encode()) :],
        pyarrow.csv.ReadOptions(column_names=names),
        pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    ).to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    lines = range(top.count("\n") + 1, text.count("\n", 0, -1) + 2)
    if len(below) != len(lines):  # quoted cells hold line breaks
        return None
    below.index, below.columns = lines, range(width)
    return pd.concat([_parsed(top, separator), below]).fillna("")


def _parsed(text: str, separator: str, quoting: int = csv.QUOTE_MINIMAL) -> pd.DataFrame:
    lines = text.removesuffix("\n").split("\n")
    widths = [
        len(each.split()) if separator == " " else each.count(separator) + 1 for each in lines
    ]
    if len(lines) * max(widths) > 10 * len(text) + 10**6:
        raise Invalid(f"line {np.argmax(widths) + 1} has far more cells than the rest")
    try:
        cells = pd.read_csv(
            io.StringIO(text),
            sep=r"\s+" if separator == " " else separator,
            names=range(max(widths)),
            dtype="string[pyarrow]",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            quoting=quoting,
        ).fillna("")
    except pd.errors.ParserError as error:
        row = re.search(r"row (\d+)", str(error))
        raise Invalid(f"{f'line {int(row[1]) + 1} ' if row else ''}has an unclosed quote") from None
    spans = np.ones(len(cells), np.int64)
    if len(cells) < len(lines):  # quoted cells hold line breaks
        spans += sum(cells[column].str.count("\n").to_numpy(np.int64) for column in cells)
    starts = np.cumsum(spans) - spans
    usual = max(2, np.median(widths))
    for start, span in zip(starts[spans > 1], spans[spans > 1], strict=True):
        if min(widths[start : start + span], default=0) >= usual and separator != " ":
            raise Invalid(f"line {start + 1} has a stray quote, which hides the rows below it")
    return cells.set_axis(starts + 1)
