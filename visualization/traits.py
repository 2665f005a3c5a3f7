"""Agents' outcomes by their traits."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist

from imitari.agents.spec import suggestion
from imitari.runs import Results, ResultsError
from imitari.runs.studies import AGENT_OUTCOMES, by_trait
from imitari.visualization import canvas
from imitari.visualization.canvas import Sheet, key, plain, title_of
from imitari.visualization.palette import SERIES
from imitari.visualization.selection import Groups, NothingToDraw, Selection, select

MOST_ROWS = 2_000_000
_INDEX = ["point", "replicate", "agent"]


def _trait_columns(results: Results, point: int) -> list[str]:
    """Empty if the point's agents were not recorded."""
    if "agents" not in results.table_names:
        return []
    first = results.arrow("agents", point=point, replicate=0, agent=0)
    hidden = {*_INDEX, "node", *AGENT_OUTCOMES}
    return [name for name in first.column_names if name not in hidden] if len(first) else []


def varying_traits(results: Results, point: int) -> list[str]:
    """Those in which the agents of the first replicate differ."""
    return [
        name
        for name in _trait_columns(results, point)
        if len(results.arrow("agents", [name], point=point, replicate=0)[name].drop_null().unique())
        > 1
    ]


def _read(selection: Selection, trait: str) -> tuple[pd.DataFrame, str]:
    """The agents of as many replicates as fit, and a note if that is not all."""
    results, point = selection.results, selection.series[0].point
    known = _trait_columns(results, point)
    if not known:
        raise NothingToDraw(
            "Outcomes by trait need the agents table. Run with record: {agents: true}, "
            "or --set record.agents=true."
        )
    if trait not in known:
        raise ResultsError(f"Agents have no trait {trait!r}. {suggestion(trait, known)}")
    size = len(results.arrow("agents", ["agent"], point=point, replicate=0))
    count = int(results.table("summary", ["replicates"], point=point).iloc[0, 0])
    kept = min(count, max(2, MOST_ROWS // size))
    columns = list(dict.fromkeys([*_INDEX, "group", trait, *AGENT_OUTCOMES]))
    agents = results.table("agents", columns, point=point, replicate=range(kept))
    return agents, f"From the first {kept:,} of {count:,} replicates" * (kept < count)


def plot_trait(
    results: Results, trait: str, point: int | None = None, group: Groups = None
) -> Sheet:
    """An agent's wins, earnings and final distance from equilibrium by a column of `agents`.

    Intervals are 95%, with the replicate as the unit. A trait with many values is cut into quantile
    ranges. Groups are drawn apart, so that their differences are not taken for the trait's.
    """
    selection = select(results, point, group)
    agents, note = _read(selection, trait)
    numeric, colours = (
        agents[trait].dtype.kind in "if",
        {s.group: s.colour for s in selection.series},
    )
    if group != "all" and (numeric or group):
        agents = agents[agents["group"].isin(list(colours))]
        note = ". ".join(filter(None, [selection.note.removesuffix(", and all"), note]))
    if group == "all" and numeric:
        agents = agents.assign(group="all")
    agents = agents[agents[trait].notna()]
    if agents.empty:
        raise NothingToDraw(f"These agents have no {trait}.")
    outcomes = ["wins", "earnings", "distance_equilibrium"]
    outcomes = [name for name in outcomes if agents[name].notna().any()]
    names = {name: title_of(name) for name in outcomes}
    if agents["earnings"].eq(agents["wins"]).all():
        names["wins"] += " (equal to earnings)"
        del names["earnings"]

    sheet = Sheet(2.8)
    made = canvas.panels(sheet, len(names))
    entries: list[tuple[str, Artist]] = []
    if numeric:
        parts = {
            name: by_trait(each, [trait]) for name, each in agents.groupby("group", sort=False)
        }
        values = np.unique(np.concatenate([rows[trait] for rows in parts.values()]))
        entries = [(name, key(colours[name])) for name in parts if len(parts) > 1]
        for axes, outcome in zip(made, names, strict=True):
            for name, rows in parts.items():
                rows = rows.sort_values(trait)
                canvas.estimates(
                    axes, rows[trait], rows[outcome], rows[f"{outcome}_ci"], colours[name]
                )
            canvas.number_axis(axes, values, log=values[0] > 0 and values[-1] > 30 * values[0])
    else:
        rows = by_trait(agents, [trait]).set_index(trait).loc[agents[trait].unique()]
        for axes, outcome in zip(made, names, strict=True):
            for place, (name, row) in enumerate(rows.iterrows()):
                colour = colours.get(name, SERIES[0]) if trait == "group" else SERIES[0]
                canvas.estimates(axes, place, row[outcome], row[f"{outcome}_ci"], colour)
            canvas.category_axis(axes, list(rows.index))
    for axes, title in zip(made, names.values(), strict=True):
        canvas.name_axes(axes, plain(trait.capitalize()), title)
    canvas.legend(sheet, entries, note)
    return sheet
