"""A stored sweep as a chart: which axes and measure are chosen, and the marks that they give."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from imitari.runs import Results
from imitari.visualization.app.controls import Row, menu
from imitari.visualization.app.frames import Drawing, colour_scale
from imitari.visualization.app.layout import evenly
from imitari.visualization.palette import SERIES

MOST_MARKS = 5000
MEASURE, GROUP, ACROSS, UP, COLOUR = "Measure", "Group", "Across", "Up", "Colour"
THE_MEASURE, NOTHING = "the measure", "nothing"
_NOT_MEASURES = ("point", "replicates", "within")


class Explorer:
    """The measure runs up, with a line for each colour; or two paths span a map that it colours."""

    def __init__(self, results: Results) -> None:
        self.results, self.points = results, results.points.set_index("point")
        self.summary = results.summary
        if self.points.columns.empty:
            self.points = self.points.assign(point=self.points.index)
        self.changed: Callable[[], None] = lambda: None
        self.selected: int | None = None
        study = results.scenario.study
        self._crossed = [*(study.sweep.grid if study.sweep else ()), *["twin"] * study.twin]
        self._chosen = {MEASURE: "distance_equilibrium"}

    def rows(self) -> list[Row]:
        chosen = self._choices()
        return [
            menu(label, chosen[label], options, partial(self._choose, label))
            for label, options in self._menus(chosen).items()
        ]

    def _choose(self, label: str, option: str) -> None:
        self._chosen[label] = option
        self.changed()

    def _menus(self, chosen: dict[str, str]) -> dict[str, list[str]]:
        """Each menu's options, given the choices in those before it."""
        numbers = self.summary.select_dtypes("number").dropna(axis=1, how="all")
        paths = sorted(self.points, key=lambda path: not _is_numeric(self.points[path]))
        others = [path for path in paths if path != chosen.get(ACROSS)]
        menus = {
            MEASURE: [m for m in numbers if m not in _NOT_MEASURES and not m.endswith("_ci")],
            GROUP: list(self.summary["group"].unique()[::-1]),
            ACROSS: paths,
            UP: [THE_MEASURE, *others],
        }
        if chosen.get(UP) == THE_MEASURE:
            menus[COLOUR] = [*others, NOTHING]
        for path in self._crossed:
            if path not in [chosen.get(axis) for axis in (ACROSS, UP, COLOUR)]:
                menus[f"At {path}"] = list(_labels(self.points[path]).unique())
        return menus

    def _choices(self) -> dict[str, str]:
        chosen: dict[str, str] = {}
        while unmade := [each for each in self._menus(chosen).items() if each[0] not in chosen]:
            label, options = unmade[0]
            chosen[label] = (
                self._chosen[label] if self._chosen.get(label) in options else options[0]
            )
        return chosen

    def answer(self, request: dict[str, Any]) -> Drawing:
        if request.get("clicked") in self.points.index:
            self.selected = request["clicked"]
            self.changed()
        chosen = self._choices()
        measure = chosen[MEASURE]
        rows = self.summary[self.summary["group"] == chosen[GROUP]].set_index("point")
        points = self.points.loc[rows.index]
        for path in self._crossed:
            if f"At {path}" in chosen:
                points = points[_labels(points[path]) == chosen[f"At {path}"]]
        note = f"{MOST_MARKS:,} of {len(points):,} points" * (len(points) > MOST_MARKS)
        points = points.iloc[evenly(len(points), MOST_MARKS)]
        rows = rows.loc[points.index]
        value = {"label": measure, "values": rows[measure].to_numpy(float, na_value=np.nan)}
        mapped, by = chosen[UP] != THE_MEASURE, chosen.get(COLOUR, NOTHING)
        return {
            "points": points.index.to_numpy(),
            "across": _axis(points[chosen[ACROSS]]),
            "up": _axis(points[chosen[UP]]) if mapped else value,
            "colour": value if mapped else None if by == NOTHING else _series(points[by]),
            "margins": None
            if mapped or f"{measure}_ci" not in rows
            else rows[f"{measure}_ci"].to_numpy(float, na_value=np.nan),
            "mapped": mapped,
            "crossed": chosen[ACROSS] in self._crossed,
            "selected": self.selected,
            "note": note,
            "series": SERIES,
            "scale": colour_scale(),
        }

    def details(self) -> tuple[list[tuple[str, str]], str]:
        """The selected point's values and measure, and the verdict on its prediction."""
        chosen = self._choices()
        facts = [
            (path, _labels(self.points[path].loc[[self.selected]]).item()) for path in self.points
        ]
        rows = self.summary[self.summary["point"] == self.selected].set_index("group")
        facts += [
            (f"{chosen[MEASURE]}, {name}", f"{value:.4g}")
            for name, value in rows[chosen[MEASURE]].dropna().items()
        ]
        return facts, next(iter(rows["explanation"].dropna().filter([chosen[GROUP]])), "")


def _is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf"


def _labels(values: pd.Series) -> pd.Series:
    return values.map(lambda value: f"{value:.10g}" if isinstance(value, float) else str(value))


def _axis(values: pd.Series) -> Drawing:
    if _is_numeric(values):
        return {"label": values.name, "values": values.to_numpy(float, na_value=np.nan)}
    return _categories(values)


def _series(values: pd.Series) -> Drawing:
    return _categories(values) if values.nunique() <= len(SERIES) else _axis(values)


def _categories(values: pd.Series) -> Drawing:
    codes, names = pd.factorize(_labels(values))
    return {"label": values.name, "values": codes, "names": list(names)}
