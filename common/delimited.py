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
import pyarrow.compute as pc
import pyarrow.csv

from imitari.common.input_files import text_of
from imitari.common.spec import Invalid, suggestion

HEADER_ROWS = 30  # how far down a header is looked for
_SEPARATORS = ",;\t|"
_SAMPLE_LINES, _SAMPLE_WIDTH = 40, 400
_TOP_BYTES, _LONG_BYTES = 2**16, 2**21
_COMMENT = re.compile(r"^[#%]+(?:[ \t].*)?$", re.MULTILINE)
_NUMBER = r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?"
_SUMS = ("total", "totals", "sum", "mean", "average")


def plain(name: object) -> str:
    """A heading without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", str(name)).casefold()


def read_cells(content: bytes, spaces: bool = False, headings: Iterable[str] = ()) -> pd.DataFrame:
    """Every cell as stripped text, indexed by line number, without empty rows and columns.

    With `spaces`, white space may be the separator. A comment that holds one of the `headings` is
    kept, as NumPy writes its header so.
    """
    text, wanted = _text(content), set(map(plain, headings))

    def unless_header(comment: re.Match[str]) -> str:
        names = map(plain, re.split(f"[{_SEPARATORS}]", comment[0]))
        return comment[0] if wanted.intersection(names) else ""

    text = _COMMENT.sub(unless_header, text)
    if not text.strip():
        raise Invalid("is empty")
    separator = _separator(text, _SEPARATORS + " " * spaces)
    return _trimmed(_parsed(text, separator), separator)


def read_unquoted_cells(content: bytes, separator: str) -> pd.DataFrame:
    """As `read_cells`, where a line is always a row, and quotes around a cell hide nothing."""
    return _trimmed(_parsed(_text(content), separator, csv.QUOTE_NONE), separator, '" ')


def _text(content: bytes) -> str:
    text = unicodedata.normalize("NFC", io.StringIO(text_of(content), newline=None).read())
    if "\0" in text:
        raise Invalid("is not UTF-8 text. Save it as CSV in UTF-8.")
    return text


def _trimmed(cells: pd.DataFrame, separator: str, padding: str | None = None) -> pd.DataFrame:
    cells = cells.apply(lambda column: column.str.strip(padding))
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]
    if cells.empty:
        raise Invalid("is empty")
    cells.attrs["separator"] = separator
    return cells


def read_long_cells(content: bytes, headings: Iterable[str] = ()) -> pd.DataFrame:
    """As `read_cells`, and many times faster for a long file whose rows are all as wide."""
    if len(content) > _LONG_BYTES:
        top = content[: content.find(b"\n", _TOP_BYTES) + 1]
        with contextlib.suppress(Invalid, pa.ArrowInvalid):  # `read_cells` can name the line
            return _with_rest(read_cells(top, headings=headings), top, content)
    return read_cells(content, headings=headings)


def _with_rest(cells: pd.DataFrame, top: bytes, content: bytes) -> pd.DataFrame:
    separator, rest = cells.attrs["separator"], pa.py_buffer(content)[len(top) :]
    names = [str(i) for i in range(top.rsplit(b"\n", 2)[-2].count(separator.encode()) + 1)]
    table = pyarrow.csv.read_csv(
        rest,
        pyarrow.csv.ReadOptions(column_names=names),
        pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    if len(table) != content.count(b"\n", len(top)) + (not content.endswith(b"\n")):
        raise Invalid("has line breaks within quotes")
    columns = dict(enumerate(table.columns))
    del table
    for place, column in columns.items():
        columns[place] = pd.array(pc.utf8_trim_whitespace(column), "string[pyarrow]")
    first = top.count(b"\n") + 1
    below = pd.DataFrame(columns, range(first, first + len(columns[0])), copy=False)
    filled = (below != "").any(axis=1)
    whole = pd.concat([cells, below if filled.all() else below[filled]]).fillna("")
    whole.attrs = cells.attrs
    return whole.sort_index(axis=1)


def _separator(text: str, marks: str) -> str:
    lines = list(filter(re.compile(f"[{marks}]").search, map(str.strip, text.split("\n"))))
    sample = [line[:_SAMPLE_WIDTH] for line in lines[:: 1 + len(lines) // _SAMPLE_LINES]]
    dialect = clevercsv.Sniffer().sniff("\n".join(sample), list(marks)) if sample else None
    return (dialect and dialect.delimiter) or ","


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


def read_columns(content: bytes, names: tuple[str, ...]) -> pd.DataFrame:
    """The numbers under the given headings, indexed by line number."""
    cells = read_cells(content, headings=names)
    top = cells.head(HEADER_ROWS).map(plain)
    wanted = [plain(name) for name in names]
    named = top[top.isin(wanted).any(axis=1)]
    if named.empty:
        widest = (top != "").sum(axis=1).idxmax()
        raise no_column(names[0], cells.loc[widest])
    header = (named != "").sum(axis=1).idxmax()  # a title may repeat a heading
    body = rows_under(cells, header)
    columns = {}
    for name, key in zip(names, wanted, strict=True):
        places = top.columns[top.loc[header] == key]
        if len(places) == 0:
            raise no_column(name, cells.loc[header])
        if len(places) > 1:
            raise Invalid(f"line {header} has {len(places)} columns named {name!r}")
        columns[name] = numbers_of(body[places[0]], name, cells.attrs["separator"])
    return pd.DataFrame(columns)


def rows_under(cells: pd.DataFrame, header: int) -> pd.DataFrame:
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
    return body


def _ends_in_sums(body: pd.DataFrame) -> bool:
    """A treatment may be called mean too, but then it recurs, in full rows and among other words."""
    last = body.iloc[-1]
    for place in last.index[last.map(plain).isin(_SUMS)]:
        alike, filled = body[place] == last[place], (body != "").sum(axis=1)
        sparse = filled.iloc[-1] < filled.iloc[:-1].min() - 1  # one cell may just be missing
        if alike.sum() == 1 or sparse or body[place].str.fullmatch(_NUMBER).any():
            return True
    return False


def no_column(name: str, headings: Iterable[str]) -> Invalid:
    return Invalid(f"has no column {name!r}. {suggestion(name, filter(None, headings))}")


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
    numbers = cells.where(cells.str.fullmatch(_NUMBER), "nan").str.replace(",", ".").map(float)
    bad = cells[~np.isfinite(numbers.astype(float))]
    if len(bad):
        found = f"{bad.iloc[0]!r} is not a number" if bad.iloc[0] else "the cell is empty"
        raise Invalid(f"{place} {bad.index[0]}, column {name!r}: {found}")
    return numbers.astype(float)
