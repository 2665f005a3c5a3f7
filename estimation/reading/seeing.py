"""Whose actions and payoffs the subjects saw."""

import pandas as pd

from imitari.abm.setup import Setup
from imitari.common.cells import plain
from imitari.estimation.data import PERIOD, ROUND, Sees, starts_of
from imitari.estimation.likelihood.history import FitError
from imitari.estimation.reading.columns import Headings
from imitari.estimation.reading.layout import Layout
from imitari.estimation.reading.table import Table


def sees_in(setup: Setup) -> Sees:
    information = setup.information
    if information.network == "complete":
        return "everyone"
    if setup.network or information.broadcast or not information.own_round:
        raise FitError(
            "A replay needs to know whom each subject saw: everyone, or their own round. "
            "This scenario's information is neither."
        )
    return "own_round"


def seeing(layout: Layout, setup: Setup) -> Layout:
    """A scenario that limits what its agents see says so of the data too."""
    if layout.sees or setup.information.network == "complete":
        return layout
    try:
        return layout.model_copy(update={"sees": sees_in(setup)})
    except FitError as error:
        raise FitError(f"{error} To read the data as if it were, add --sees.") from None


def _known_sight(table: Table, layout: Layout) -> Sees | None:
    if table.scenario:
        layout = seeing(layout, table.scenario.setup(int(table.cells["point"].iloc[0])))
    return layout.sees


def sees_with(table: Table, headings: Headings, layout: Layout) -> Sees:
    """Where a period has several rounds."""
    # A column named round is imitari's own, where all see all. In a lab's groups they do not.
    usual: Sees = "everyone" if plain(headings.get("round")) == "round" else "own_round"
    return _known_sight(table, layout) or usual


def sees_of(rows: pd.DataFrame, table: Table, headings: Headings, layout: Layout) -> Sees:
    known = _known_sight(table, layout)
    if known or len(starts_of(rows, ROUND)) == len(starts_of(rows, PERIOD)):
        return known or "everyone"
    sees = sees_with(table, headings, layout)
    seen = "everyone in the session" if sees == "everyone" else "their own round only"
    table.notes.append(f"Subjects are taken to have seen {seen}; --sees changes that.")
    return sees
