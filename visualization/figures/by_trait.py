"""Agents' outcomes by their traits."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from imitari.common.spec import suggestion
from imitari.runs import Results, ResultsError
from imitari.runs.studies import AGENT_OUTCOMES, by_trait
from imitari.visualization import canvas
from imitari.visualization.canvas import Sheet, key, plain
from imitari.visualization.figures.measures import title_of
from imitari.visualization.figures.series import Groups, NothingToDraw, Selection, select
from imitari.visualization.palette import EVERYONE, group_colours

MOST_ROWS = 2_000_000
FEWEST_REPLICATES = 3
_INDEX = ["point", "replicate", "agent"]

Colours = dict[str, str]


def _trait_columns(results: Results, point: int) -> list[str]:
    """Empty if the point's agents were not recorded."""
    if "agents" not in results.table_names:
        return []
    first = results.arrow("agents", point=point, replicate=0, agent=0)
    hidden = {*_INDEX, "node", *AGENT_OUTCOMES}
    return [name for name in first.column_names if name not in hidden] if len(first) else []


def varying_traits(results: Results, point: int) -> list[str]:
    """Those in which the agents of the first replicate differ."""
    names = _trait_columns(results, point)
    first = results.arrow("agents", names, point=point, replicate=0)
    return [name for name in names if len(first[name].drop_null().unique()) > 1]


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


def _titles(agents: pd.DataFrame) -> dict[str, str]:
    """Of the outcomes worth a panel."""
    titles = {name: title_of(name) for name in ("wins", "earnings", "distance_equilibrium")}
    if agents["earnings"].eq(agents["wins"]).all():
        titles["wins"] += " (equal to earnings)"
        del titles["earnings"]
    return {name: title for name, title in titles.items() if agents[name].notna().any()}


def _by_number(made: dict[str, Axes], agents: pd.DataFrame, trait: str, colours: Colours) -> str:
    """Returns a note if values were left out, as too rare for a useful interval."""
    parts = [by_trait(each, [trait]).assign(line=name) for name, each in agents.groupby("group")]
    every = pd.concat(parts).sort_values(trait)
    kept = every[every["replicates"] >= min(FEWEST_REPLICATES, every["replicates"].max())]
    values = np.unique(kept[trait])
    for outcome, axes in made.items():
        for name, rows in kept.groupby("line"):
            canvas.estimates(axes, rows[trait], rows[outcome], rows[f"{outcome}_ci"], colours[name])
        canvas.number_axis(axes, values, log=canvas.wide_ranging(values))
    return "Values that few replicates have are left out" * (len(kept) < len(every))


def _by_name(made: dict[str, Axes], agents: pd.DataFrame, trait: str) -> None:
    names = list(agents[trait].unique())
    rows = by_trait(agents, [trait]).set_index(trait)
    colours = group_colours(names) if trait == "group" else {}
    for outcome, axes in made.items():
        for place, name in enumerate(names):
            mean, half = rows.loc[name, [outcome, f"{outcome}_ci"]]
            canvas.estimates(axes, place, mean, half, colours.get(name, EVERYONE))
        canvas.category_axis(axes, names)


def plot_trait(
    results: Results, trait: str, point: int | None = None, group: Groups = None
) -> Sheet:
    """An agent's wins, earnings and final distance from equilibrium, by one of its traits.

    Intervals are 95%, with the replicate as the unit. A trait with many values is cut into quantile
    ranges. Groups are drawn apart, so that their differences are not taken for the trait's.

    Args:
        results: what `run` or `load` gave.
        trait: a column of `agents`.
        point: by default, the first that finished.
        group: a name or several; "all" pools them.
    """
    selection = select(results, point, group)
    agents, note = _read(selection, trait)
    notes, colours = [note], {each.group: each.colour for each in selection.series}
    numeric = agents[trait].dtype.kind in "if"
    if list(colours) == ["all"]:
        agents = agents.assign(group="all") if numeric else agents
    elif numeric or group:
        agents = agents[agents["group"].isin(list(colours))]
        notes.append(selection.note.removesuffix(", and all"))
    agents = agents[agents[trait].notna()]
    if agents.empty:
        raise NothingToDraw(f"These agents have no {trait}.")

    sheet, titles, lines = Sheet(2.6), _titles(agents), []
    made = dict(zip(titles, canvas.panels(sheet, len(titles)), strict=True))
    if numeric:
        notes.append(_by_number(made, agents, trait, colours))
        lines = [(name, key(colours[name])) for name in agents["group"].unique()]
    else:
        _by_name(made, agents, trait)
    for outcome, axes in made.items():
        canvas.name_axes(axes, plain(trait.capitalize()), titles[outcome])
    canvas.legend(sheet, lines if len(lines) > 1 else [], ". ".join(filter(None, notes)))
    return sheet
