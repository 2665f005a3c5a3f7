"""Traits that a file gives, a row for each agent."""

from typing import Any, Self

import numpy as np
from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from imitari.common.distributions.distribution import Distribution, tally
from imitari.common.input_files import files_of
from imitari.common.spec import Invalid, Spec, as_typed


class FromFile(Spec):
    """Row i of the file belongs to agent i, so that traits from one file stay together."""

    file: str = Field(description="A CSV file with a header, relative to the scenario.")
    resample: bool = Field(False, description="Give each agent a row drawn with replacement.")
    _rows: Any = PrivateAttr()

    def _load(self, info: ValidationInfo, columns: tuple[str, ...]) -> None:
        from imitari.common.delimited import read_columns  # pandas is slow to import

        self._rows = files_of(info.context).parsed(self.file, read_columns, columns)

    @property
    def rows(self) -> np.ndarray:
        return self._rows.to_numpy()

    def refuse(self, bad: Any, complaint: str) -> None:
        """Names the first row that is flagged."""
        if bad.any():
            raise Invalid(f"{self.file}: line {self._rows.index[bad.argmax()]}: {complaint}")


class Column(Distribution, FromFile):
    column: str = Field(description="The heading of the column.")

    @model_validator(mode="after")
    def _read(self, info: ValidationInfo) -> Self:
        self._load(info, (self.column,))
        return self

    def _stated(self) -> Any:
        values = self.rows[:, 0]
        bad = ~self._domain.holds(values)
        self.refuse(bad, f"{as_typed(values[bad.argmax()])} is not {self._domain.wording}")
        return ()

    def _tabulate(self) -> tuple[np.ndarray, np.ndarray]:
        return tally(self.rows[:, 0])
