"""Results as CSV, for spreadsheets and Stata."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from imitari.common.input_files import at_home
from imitari.runs.errors import ResultsError
from imitari.runs.results import Results
from imitari.runs.storage.filesystem import replacing

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def _as_text(values: pd.Series | pd.Index) -> pd.Series | pd.Index:
    return values.str.replace(_FORMULA, r"'\1", regex=True)


def csv_bytes(frame: pd.DataFrame, header: bool = True) -> bytes:
    """UTF-8, marked as such for Excel, in which no text can be taken for a formula."""
    texts = [name for name in frame if frame[name].dtype.kind == "O"]
    frame = frame.assign(**{name: _as_text(frame[name].astype("string")) for name in texts})
    names = list(_as_text(frame.columns)) if header else False
    return frame.to_csv(index=False, header=names, lineterminator="\r\n").encode(
        "utf-8-sig" if header else "utf-8"
    )


def export_csv(
    results: Results,
    folder: str | os.PathLike[str],
    tables: Iterable[str] | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Writes NAME.csv for each table, and returns the files.

    Args:
        results: what `run` or `load` gave.
        folder: where they go.
        tables: their names; by default, all.
        overwrite: whether to replace files that exist.
    """
    sources = {
        at_home(folder) / f"{name}.csv": results.batches(name)
        for name in tables or results.table_names
    }
    for path in sources:
        if path.exists() and not overwrite:
            raise ResultsError(
                f"{path} exists. Choose another folder, or pass --overwrite (overwrite=True)."
            )
    for path, batches in sources.items():
        with replacing(path) as file:
            for count, batch in enumerate(batches):
                file.write(csv_bytes(batch, header=count == 0))
    return list(sources)
