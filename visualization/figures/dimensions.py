"""The dimensions of a sweep, as axes of a figure: its cases, sampled paths and grid paths."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from imitari.runs import Results
from imitari.scenarios.scenario import TWIN
from imitari.scenarios.sweep import LABEL


@dataclass(frozen=True)
class Dimension:
    """`codes` gives each point's place in `levels`. Levels that are numbers are sorted."""

    path: str
    title: str
    levels: np.ndarray
    codes: np.ndarray
    sampled: bool = False
    declared_log: bool = False

    @property
    def numeric(self) -> bool:
        return self.levels.dtype.kind in "if"

    @property
    def log(self) -> bool:
        """Also for listed values, such as 1, 10, 100, that lie more evenly on a log scale."""
        if not self.numeric or self.sampled or self.levels[0] <= 0 or len(self.levels) < 3:
            return self.declared_log
        linear, log = (np.diff(each) for each in (self.levels, np.log(self.levels)))
        evener = log.max() / log.sum() < linear.max() / linear.sum()
        return self.declared_log or (evener and self.levels[-1] >= 8 * self.levels[0])

    def phrase(self, code: int) -> str:
        """A level in words that stand alone."""
        name = written(self.levels[code])
        bare = self.numeric or name in ("True", "False")
        return f"{self.title} {name}" if bare else name


def written(value: Any) -> str:
    return (
        "not set" if pd.isna(value) else f"{value:.4g}" if isinstance(value, float) else str(value)
    )


def _short(path: str, among: Sequence[str]) -> str:
    """Without the part that no reader needs, such as the group's name if only one is swept."""
    groups = {each.split(".")[1] for each in among if each.startswith("population.")}
    if path.count(".") > 1 and path.startswith("population.") and len(groups) == 1:
        return path.split(".", 2)[2]
    return path.removeprefix("population.").removeprefix("information.").removeprefix("rounds.")


def _dimension(path: str, title: str, values: pd.Series, **flags: bool) -> Dimension:
    numeric = values.dtype.kind in "if" and bool(values.notna().all())
    codes, levels = pd.factorize(values, sort=numeric, use_na_sentinel=False)
    return Dimension(path, title, np.asarray(levels, None if numeric else object), codes, **flags)


def _cases(points: pd.DataFrame, cases: list[dict[str, Any]], titles: dict[str, str]) -> Dimension:
    """By label; or by a number that tells them apart; or by what they set."""
    each = len(points) // len(cases)
    paths = list(dict.fromkeys(path for case in cases for path in case))
    rows = points[paths].iloc[::each].reset_index(drop=True)
    varying = [path for path in paths if rows[path].nunique(dropna=False) > 1]
    path, title = LABEL, "case"
    if LABEL in paths:
        values = rows[LABEL]
    elif len(varying) == 1 or (varying and all(rows[p].dtype.kind in "if" for p in varying)):
        path, *others = varying
        values = rows[path]
        title = titles[path] + f" (with {', '.join(titles[p] for p in others)})" * bool(others)
    else:
        values = pd.Series([None] * len(rows))
    if not values.is_unique or values.isna().any():
        path, title = LABEL, "case"
        values = pd.Series([
            ", ".join(
                written(row[p]) if p == LABEL else f"{titles[p]} {written(row[p])}"
                for p in varying
                if p in case
            ) or "as written"
            for row, case in zip(rows.to_dict("records"), cases, strict=True)
        ])  # fmt: skip
    return _dimension(path, title, values.repeat(each))


def dimensions(results: Results) -> list[Dimension]:
    """Those that vary, without the twin."""
    sweep, points = results.manifest["scenario"].get("sweep") or {}, results.points
    titles = {path: _short(path, list(points.columns)) for path in points.columns}
    found = [_cases(points, sweep["cases"], titles)] if sweep.get("cases") else []
    sampled = (sweep.get("sample") or {}).get("ranges", {})
    for path, axis in (sampled | (sweep.get("grid") or {})).items():
        log = isinstance(axis, dict) and axis.get("scale") == "log"
        found.append(
            _dimension(path, titles[path], points[path], sampled=path in sampled, declared_log=log)
        )
    return [each for each in found if len(each.levels) > 1]


def twins(results: Results) -> np.ndarray:
    """For each point, whether it is a homogeneous twin."""
    points = results.points
    return points[TWIN].to_numpy() if TWIN in points else np.zeros(len(points), bool)


def is_sweep(results: Results) -> bool:
    return bool(dimensions(results) or twins(results).any())


def point_names(results: Results, points: Sequence[int]) -> list[str]:
    found, twin = dimensions(results), twins(results)
    return [
        ", ".join(
            [*(each.phrase(each.codes[point]) for each in found), *["twin"] * int(twin[point])]
        )
        or "population"
        for point in points
    ]
