"""Reads the data of a fit: one or several sources, whose sessions may each have their own game."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from imitari.abm.games import Game
from imitari.agents.spec import Invalid
from imitari.estimation.data import ChoiceData
from imitari.estimation.history import FitError, History
from imitari.estimation.reading import Layout, read_choices
from imitari.estimation.reading.choices import choices_in
from imitari.estimation.reading.columns import headings_of
from imitari.estimation.reading.files import read_table
from imitari.estimation.reading.table import as_label, listed
from imitari.scenarios import Scenario, load_scenario
from imitari.scenarios.sweep import LABEL


def histories_of(data: Any, game: Any = None, layout: Layout | None = None) -> list[History]:
    sources = list(data) if isinstance(data, list | tuple) else [data]
    games = list(game) if isinstance(game, list | tuple) else [game]
    if not sources or len(games) not in (0, 1, len(sources)):
        raise FitError(
            f"Give one game for all data, or one for each of the {len(sources)} sources."
        )
    games = games if len(games) > 1 else (games or [None]) * len(sources)
    histories = []
    for source, named in zip(sources, games, strict=True):
        if isinstance(source, History | ChoiceData):
            histories.append(source if isinstance(source, History) else History(source))
        else:
            histories += _read(source, named, layout or Layout())
    return histories


def _read(source: Any, game: Any, layout: Layout) -> list[History]:
    name = "The table" if isinstance(source, pd.DataFrame) else os.fspath(source)
    if game is None:
        game = Path(name).expanduser() / "scenario.yaml"
        if not game.is_file():
            raise FitError(f"{name}: say which game was played, with --game.")
    inline = isinstance(game, str) and game.lstrip().startswith("{")
    swept = isinstance(game, dict) and "sweep" in game
    if swept or (isinstance(game, str | Path | Scenario) and not inline):
        scenario = load_scenario(game)
        if any(path.split(".")[0] == "game" for path in scenario.swept):
            try:
                return _by_case(source, scenario, layout)
            except Invalid as error:
                raise FitError(f"{name}: {error}") from None
    return [History(read_choices(source, game, layout))]


def _by_case(source: Any, scenario: Scenario, layout: Layout) -> list[History]:
    """Rows go to a point of the sweep by their column `point`, or else by their session's label."""
    table = read_table(source, layout)
    for test in layout.where:
        table.filter(test)
    points = range(scenario.point_count)
    labels = [as_label(str(scenario.values(point).get(LABEL, point))) for point in points]
    heading, keys = table.find("point"), list(map(str, points))
    if not heading:
        heading, keys = headings_of(table, layout).get("session"), labels
        if not heading or len(set(keys)) < len(keys):
            raise Invalid(
                f"{scenario.name} has several games. Give each of its cases a different label, "
                "and the data a column of sessions that holds those labels."
            )
    found = table.each(heading, str)
    why = f"is none of the cases of {scenario.name}, which are {listed(keys)}."
    table.refuse(~pd.Series(found).isin(keys).to_numpy(), heading, why)
    histories: list[History] = []
    for point, key in enumerate(keys):
        if (found == key).any():
            notes = [] if histories else table.notes
            part = replace(table, cells=table.cells[found == key], notes=notes)
            game: Game = scenario.setup(point).game
            data = choices_in(part, game, layout.model_copy(update={"where": []}))
            histories.append(History(data, labels[point]))
    return histories
