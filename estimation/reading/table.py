"""A file's rows under their headings, and what their cells mean."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from imitari.common.cells import INTEGER, find_heading, natural_key, no_column, numbers_of
from imitari.common.spec import Invalid
from imitari.estimation.data import counted
from imitari.scenarios import Scenario

MISSING = ("", "-", ".", "na", "n/a", "#n/a", "nan", "null")
SPREADSHEET_ERRORS = ("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!")
NAME_ENCODING = "Name its encoding, such as --encoding cp1252 or utf-16."


def as_label(text: str) -> str:
    """A column with gaps is often saved with 7.0 for 7."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    return re.sub(r"^(-?\d+)[.,]00?$", r"\1", text)


@dataclass
class Table:
    """The index of `cells` is what messages call each row. Methods take a column's heading."""

    cells: pd.DataFrame
    place: str = "row"
    separator: str = ","
    usual: dict[str, str] = field(default_factory=dict)  # headings by role, as the format has them
    scenario: Scenario | None = None  # of a results folder
    notes: list[str] = field(default_factory=list)
    unfiltered: pd.DataFrame | None = None  # the cells before any filter, if there was one
    scored: np.ndarray | None = None  # by row, if a filter chose whose choices are
    value_labels: dict[str, dict[float, str]] = field(default_factory=dict)  # Stata's, by heading
    labelled: set[str] = field(default_factory=set)  # where every value has a label of its own

    def find(self, name: str) -> str | None:
        return find_heading(self.cells.columns, name, f"player.{name}")

    def heading(self, name: str) -> str:
        return self.find(name) or no_column(name, self.cells.columns)

    def at(self, position: Any) -> str:
        return f"{self.place} {self.cells.index[position]}"

    def refuse(self, wrong: np.ndarray, heading: str, why: str) -> None:
        """If any row is wrong. `why` follows the first such cell."""
        if wrong.any():
            first, others = wrong.argmax(), int(wrong.sum()) - 1
            cell = self.cells[heading].iloc[first]
            shown = "the cell" if pd.isna(cell) or cell == "" else repr(str(cell))
            more = f" The same goes for {counted(others, f'more {self.place}')}." * (others > 0)
            raise Invalid(f"{self.at(first)}, column {heading!r}: {shown} {why}{more}")

    def keep(self, kept: np.ndarray, why: str) -> None:
        if not kept.any():
            raise Invalid(f"has no rows left without those {why}")
        if not kept.all():
            left_out = counted(int((~kept).sum()), "row")
            self.notes.append(f"Left out {left_out} {why} (first at {self.at(kept.argmin())}).")
            self.cells = self.cells[kept]
            self.scored = None if self.scored is None else self.scored[kept]

    def distinct(self, heading: str) -> tuple[np.ndarray, pd.Series]:
        """Each row's place among the column's distinct texts, which are indexed as their first rows."""
        codes, values = pd.factorize(self.cells[heading], use_na_sentinel=False)
        first = np.empty(len(values), np.int64)
        first[codes[::-1]] = np.arange(len(codes))[::-1]
        texts = pd.Series(values, self.cells.index[first])
        if heading in self.labelled:
            texts = texts.map(self.value_labels[heading])
        return codes, texts.astype("string[pyarrow]").fillna("").str.strip()

    def shown(self, heading: str) -> list[str]:
        """The distinct texts that are not empty, for a message."""
        return list(dict.fromkeys(filter(None, map(as_label, self.distinct(heading)[1]))))

    def _checked(self, heading: str) -> tuple[np.ndarray, pd.Series]:
        """As `distinct`, for a column that is used."""
        codes, texts = self.distinct(heading)
        garbled = texts.str.contains("\ufffd", regex=False).to_numpy(bool)
        self.refuse(garbled[codes], heading, f"is in another encoding. {NAME_ENCODING}")
        broken = texts.isin(SPREADSHEET_ERRORS).to_numpy()
        self.refuse(broken[codes], heading, "is a spreadsheet's error.")
        return codes, texts

    def codes(self, heading: str) -> np.ndarray:
        """Equal for rows whose cells mean the same. Nothing is refused."""
        codes, texts = self.distinct(heading)
        return pd.factorize(texts.map(as_label))[0][codes]

    def each(self, heading: str, meaning: Callable[[str], Any]) -> np.ndarray:
        codes, texts = self._checked(heading)
        return np.array([meaning(as_label(text)) for text in texts])[codes]

    def numbers(self, heading: str) -> np.ndarray:
        """NaN where missing."""
        column = self.cells[heading]
        if pd.api.types.is_numeric_dtype(column):
            numbers = column.to_numpy(float, na_value=np.nan)
            self.refuse(np.isinf(numbers), heading, "is not a number.")
            return numbers
        codes, texts = self._checked(heading)
        there, numbers = ~texts.str.lower().isin(MISSING).to_numpy(), np.full(len(texts), np.nan)
        numbers[there] = numbers_of(texts[there], heading, self.separator, self.place)
        return numbers[codes]

    def whole_numbers(self, heading: str) -> np.ndarray:
        numbers = self.numbers(heading)
        self.refuse(np.isnan(numbers), heading, "is missing.")
        self.refuse(
            (numbers != numbers.round()) | (abs(numbers) > 2**53), heading, "is not a whole number."
        )
        return numbers.astype(np.int64)

    def labels(self, heading: str) -> tuple[np.ndarray, pd.Index]:
        """Each row's place among the sorted labels, which are integers if they all can be."""
        codes, texts = self._checked(heading)
        self.refuse(texts.str.lower().isin(MISSING).to_numpy()[codes], heading, "is missing.")
        names: list[Any] = list(map(as_label, texts))
        spellings: dict[str, str] = {}
        for place, name in enumerate(names):
            if (other := spellings.setdefault(name.casefold().rstrip(".,;"), name)) != name:
                why = f"is nearly {other!r}. Spell them alike, or make them clearly different."
                self.refuse(codes == place, heading, why)
        if all(re.fullmatch(INTEGER, name) for name in names):
            names = list(map(int, names))
            labels = pd.Index(np.unique(names))
        else:
            labels = pd.Index(sorted(sorted(set(names)), key=natural_key))
        return labels.get_indexer(names)[codes], labels
