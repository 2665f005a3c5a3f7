"""A scenario: a setup, and the sweep and twin that make several points of it."""

import hashlib
import itertools
import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, ValidationError

from imitari.abm.in_words import describe
from imitari.abm.setup import Setup
from imitari.common.input_files import Files
from imitari.common.plugins.definition import DEFINITIONS, Definition
from imitari.common.plugins.sharing import load_installed_plugins
from imitari.common.spec import Invalid, Spec
from imitari.scenarios.defaults import Defaults, entries_for, filled, left_out, outline
from imitari.scenarios.error_messages import Origin, ScenarioError, dotted, first_problem
from imitari.scenarios.paths import value_at, with_value
from imitari.scenarios.sweep import LABEL, Sweep
from imitari.scenarios.yaml_text import write_yaml

if TYPE_CHECKING:
    from imitari.abm.model import LearningModel

TWIN = "twin"
DESCRIBED = 8  # points along each factor of a sweep
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


class Study(Spec):
    name: str | None = Field(None, max_length=200, description="By default, the file's name.")
    description: str = Field("", description="What the scenario is for.")
    sweep: Sweep | None = Field(None, description="Values to vary, by dotted path.")
    twin: bool = Field(False, description="Also run the population with every trait at its mean.")
    defaults: list[Defaults] = Field(
        [], description="Values for keys that some points leave out. The first that applies counts."
    )


class Document(Study, Setup):
    """An imitari scenario."""


def json_schema() -> dict[str, Any]:
    """For editors. It includes the games and rules registered so far."""
    load_installed_plugins()
    Document.model_rebuild(force=True)
    schema = _with_standard_bounds(Document.model_json_schema())
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _with_standard_bounds(schema: Any) -> Any:
    """Pydantic leaves its own names on the bounds of a number that has a validator."""
    if isinstance(schema, list):
        return [_with_standard_bounds(each) for each in schema]
    if isinstance(schema, dict):
        return {_BOUNDS.get(key, key): _with_standard_bounds(each) for key, each in schema.items()}
    return schema


@dataclass(frozen=True)
class Scenario:
    """`data` is the scenario as written, with overrides applied and a seed."""

    data: dict[str, Any]
    files: Files
    origin: Origin
    seed_drawn: bool = False

    def __repr__(self) -> str:
        return f"<Scenario {self.name!r}, {self.point_count} point(s), seed {self.seed}>"

    @cached_property
    def study(self) -> Study:
        try:
            return Study.model_validate(
                {k: v for k, v in self.data.items() if k in Study.model_fields}
            )
        except ValidationError as error:
            raise self.origin.error(*first_problem(error)) from None

    @property
    def name(self) -> str:
        return self.study.name or PurePath(self.origin.source).stem or "scenario"

    @property
    def seed(self) -> int:
        return self.data["seed"]

    def with_seed(self, seed: int) -> "Scenario":
        return replace(self, data=self.data | {"seed": seed}, seed_drawn=False)

    @cached_property
    def _factors(self) -> list[list[dict[str, Any]]]:
        factors = self.study.sweep.factors(self.seed) if self.study.sweep else []
        return factors + [[{TWIN: False}, {TWIN: True}]] * self.study.twin

    @property
    def point_count(self) -> int:
        return math.prod(map(len, self._factors))

    @property
    def swept(self) -> list[str]:
        """The columns of the points table, after `point`."""
        return [*(self.study.sweep.paths if self.study.sweep else ()), *[TWIN] * self.study.twin]

    def values(self, point: int) -> dict[str, Any]:
        """What the sweep sets at a point."""
        if not 0 <= point < self.point_count:
            raise IndexError(f"the scenario has points 0 to {self.point_count - 1}, not {point}")
        values: dict[str, Any] = {}
        for factor in reversed(self._factors):
            point, index = divmod(point, len(factor))
            values = factor[index] | values
        return values

    def telling_points(self, count: int) -> list[int]:
        """Where a fault in a large sweep is likely to show: along each factor, from both corners."""
        last, stride, points = self.point_count - 1, 1, set()
        for factor in reversed(self._factors):
            for index in np.linspace(0, len(factor) - 1, min(len(factor), count)).round():
                points |= {int(index) * stride, last - int(index) * stride}
            stride *= len(factor)
        return sorted(points)

    def point_data(self, point: int) -> dict[str, Any]:
        """The scenario of one point alone, without a sweep."""
        values = self.values(point)
        data = {k: v for k, v in self.data.items() if k not in ("sweep", TWIN, "defaults")}
        # Outer paths first, so that `network` does not undo `network.degree`.
        for path in sorted(
            values.keys() - {TWIN, LABEL}, key=lambda p: (p.count("."), "*" not in p, p)
        ):
            data = with_value(data, path, values[path])
        for each in self.study.defaults:
            if each.applies(dict.fromkeys(self.swept) | values, data):
                data = filled(data, each.values)
        if data["seed"] is None:
            raise Invalid("needs a whole number; found nothing", "seed")
        if values.get(TWIN):
            groups = Document.model_validate(data, context=self.files).population
            data["population"] = {name: group.at_means() for name, group in groups.items()}
        return data

    def setup(self, point: int = 0) -> Setup:
        """One point, checked and with defaults filled in."""
        try:
            return Document.model_validate(self.point_data(point), context=self.files)
        except ValidationError as error:
            reason, path = first_problem(error)
        except Invalid as error:
            reason, path = str(error), error.path
        values, sweep = self.values(point), self.study.sweep
        place = sweep.place_of(values, dotted(path)) if sweep else None
        if values and (place or point):
            reason += f" (at sweep point {point}, {write_yaml(values, inline=True)[:200]})"
        if not place:
            raise self.origin.error(reason, path)
        if "whole number" in reason and isinstance(values.get(str(place[-1])), float):
            reason += ". A range gives whole numbers with integer: true."
        line = self.origin.line_of(("sweep", *place))
        raise ScenarioError(reason, dotted(path), self.origin.source, line)

    def row(self, point: int, setup: Setup) -> dict[str, Any]:
        """`values`, completed with what a case leaves as it is."""
        values = self.values(point)
        if len(values) < len(self.swept):
            original = self.setup(point - 1) if values.get(TWIN) else setup
            resolved = original.model_dump(mode="json", exclude_none=True)
            return {path: values.get(path, value_at(resolved, path)) for path in self.swept}
        return values

    def model(self, replicate: int = 0, point: int = 0) -> "LearningModel":
        """A Mesa model whose steps give the history that `run` gives for that replicate."""
        from imitari.abm.model import LearningModel  # Mesa is slow to import

        return LearningModel(self.setup(point), replicate)

    @property
    def in_words(self) -> list[str]:
        """Its game, what agents see, and what else shapes the results, at some points of a sweep."""
        setups = map(self.setup, self.telling_points(DESCRIBED) or [0])
        by_place = itertools.zip_longest(*map(describe, setups))
        idle = [
            f"defaults.{index} names {path}, which the scenario does not have."
            for index, each in enumerate(self.study.defaults)
            for path in each.lacking(self.swept, self.data)
        ]
        return list(dict.fromkeys(filter(None, itertools.chain(*by_place, idle))))

    def resolved(self) -> dict[str, Any]:
        """With every default written out: in place, or for a sweep under `defaults`."""
        about, sweep = {"name": self.name, "description": self.study.description}, self.study.sweep
        if not sweep:
            return about | self.setup().written_out() | {TWIN: self.study.twin}
        alone = replace(self, data=self.data | {TWIN: False}) if self.study.twin else self

        def missing(point: int) -> Any:
            return left_out(alone.setup(point).written_out(), alone.point_data(point))

        design = sweep.model_dump(mode="json", exclude_none=True)
        return about | self.data | about | {
            "sweep": {key: value for key, value in design.items() if value},
            TWIN: self.study.twin,
            "defaults": [*self.data.get("defaults", ()), *alone.defaults_for(missing)],
        }  # fmt: skip

    def defaults_for(self, missing: Callable[[int], Any]) -> list[dict[str, Any]]:
        """Entries for `defaults`, from what a point leaves out.

        That may depend only on which keys and kinds are given.
        """
        named = {path for each in self.study.defaults for path in each.where}
        paths, points = [], [0]
        for factor in self._factors:
            telling = [
                path
                for path in dict.fromkeys(path for values in factor for path in values)
                if path in named or len({outline(values.get(path), path) for values in factor}) > 1
            ]
            distinct = {repr([*map(values.get, telling)]): i for i, values in enumerate(factor)}
            points = [point * len(factor) + i for point in points for i in distinct.values()]
            paths += telling
        swept = ({path: values.get(path) for path in paths} for values in map(self.values, points))
        return entries_for(list(zip(swept, map(missing, points), strict=True)))

    def file_digest(self, path: str) -> str:
        return hashlib.sha256(self.files.contents[path]).hexdigest()[:16]

    def renaming_files(self, data: Any, rename: Callable[[str], str]) -> Any:
        """`data` with the name of each of its files replaced."""

        def renamed(value: Any, key: str) -> Any:
            if isinstance(value, dict):
                return {name: renamed(each, name) for name, each in value.items()}
            if isinstance(value, list):
                return [renamed(each, key) for each in value]
            names_file = isinstance(value, str) and key.rpartition(".")[2] in ("path", "file")
            with suppress(Invalid):  # a sweep may replace it at every point
                if names_file and self.files.read(value):
                    return rename(value)
            return value

        return renamed(data, "")

    @property
    def definitions(self) -> list[Definition]:
        """The users' own games, rules and shapes that it names."""
        written = json.dumps(self.data) if DEFINITIONS else ""
        return [each for _, each in sorted(DEFINITIONS.items()) if json.dumps(each.name) in written]

    def fingerprint(self) -> str:
        """Equal for scenarios that give the same tables from the same seed."""
        data = {
            k: v for k, v in self.resolved().items() if k not in ("name", "description", "seed")
        }
        code = [each.digest for each in self.definitions]
        written = json.dumps([*sorted(self.renaming_files(data, self.file_digest).items()), *code])
        return hashlib.sha256(written.encode()).hexdigest()

    def to_yaml(self) -> str:
        return write_yaml(self.data)
