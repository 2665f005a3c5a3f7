"""The cells of text files, workbooks and Stata files."""

import unicodedata
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum

from imitari.common.delimited import read_cells, read_unquoted_cells, trimmed
from imitari.common.spec import Invalid
from imitari.estimation.reading import ztree
from imitari.estimation.reading.table import NAME_ENCODING

ValueLabels = dict[str, dict[float, str]]  # by heading


def text_cells(content: bytes, encoding: str | None, headings: set[str]) -> pd.DataFrame:
    """Bytes of another encoding become U+FFFD, which is refused only in a column that is used."""
    try:
        text = content.decode(encoding or "utf-8-sig", "replace").removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise Invalid(f"cannot be read as {encoding}: {error}") from None
    if "\0" in text:
        raise Invalid(f"is not {encoding or 'UTF-8'} text. {NAME_ENCODING}")
    if ztree.FIRST_LINE.match(text):  # z-Tree does not escape the quotes that subjects type
        return read_unquoted_cells(text, "\t")
    return read_cells(text, headings)


def _text_of(cell: Any) -> str:
    if isinstance(cell, CellError):
        return cell.value
    whole = isinstance(cell, float) and cell.is_integer()
    return unicodedata.normalize("NFC", str(int(cell) if whole else cell)).strip()


def sheets_of(path: Path) -> dict[str, pd.DataFrame]:
    """Those that are not empty. pandas would turn an error such as #REF! into an empty cell."""
    sheets = {}
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        for name in names:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True
            )
            texts = [list(map(_text_of, row)) for row in rows]
            if any(map(any, texts)):
                cells = pd.DataFrame(texts, range(1, len(rows) + 1), dtype="string[pyarrow]")
                sheets[name] = trimmed(cells, separator="")
    return sheets


def stata_cells(path: Path) -> tuple[pd.DataFrame, ValueLabels]:
    """The numbers that are stored, and their labels, which may be partial or repeated."""
    with pd.read_stata(path, convert_categoricals=False, iterator=True) as reader:
        cells, sets = reader.read(), reader.value_labels()
        # Variables may share a set of labels, and pandas has no public name for which they use.
        names = zip(cells.columns, reader._lbllist, strict=True)
    return cells, {heading: sets[name] for heading, name in names if name in sets}
