"""What the groups play, beside the prediction and the equilibrium."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Patch

from imitari.runs import Results, ResultsError
from imitari.scenarios import ScenarioError
from imitari.visualization import canvas
from imitari.visualization.canvas import Sheet, key, plain
from imitari.visualization.figures.series import Groups, NothingToDraw, Selection, select
from imitari.visualization.figures.zoom import binned, busy_range
from imitari.visualization.palette import EQUILIBRIUM, EVERYONE, PREDICTION, SERIES, series_colour

MOST_BARS = 40
MOST_BINS = 200
FEW_ACTIONS = 10
_CURVES = ["probability", "predicted", "equilibrium"]
_LINES: dict[str, dict[str, Any]] = {
    "equilibrium": {"color": EQUILIBRIUM, "linewidth": 2.6},
    "predicted": {"color": PREDICTION, "linewidth": 1.2, "linestyle": "--"},
}
_MARKS: dict[str, dict[str, Any]] = {
    "equilibrium": {"color": EQUILIBRIUM, "marker": "_", "markersize": 14, "mew": 3, "ls": ""},
    "predicted": {"color": PREDICTION, "marker": "D", "markersize": 4, "ls": ""},
}


def _action_names(results: Results, point: int, numbers: np.ndarray) -> list[str]:
    try:
        names = results.scenario.setup(point).game.action_names
    except ScenarioError:  # its game or rule comes from a plugin that is not loaded
        names = None
    return list(names or map(str, numbers))


def _recorded(selection: Selection, period: int | None) -> int:
    periods = next(selection.read("comparison", ["period"]))[1]["period"].to_numpy()
    if period is not None and period not in periods:
        nearest = periods[abs(periods - period).argmin()]
        raise ResultsError(f"Period {period} was not recorded. The nearest is {nearest}.")
    return int(periods[-1]) if period is None else period


def _draw_strategy(axes: Axes, rows: pd.DataFrame, colour: str, styles: dict[str, Any]) -> None:
    action, mean, sd = (rows[name].to_numpy() for name in ("action", "probability", "sd"))
    low = np.maximum(mean - sd, 0)
    if len(rows) <= MOST_BARS:
        axes.bar(action, mean, 0.8, color=colour, alpha=0.45, linewidth=0)
        axes.vlines(action, low, mean + sd, color=colour, linewidth=1)
        axes.set_xlim(action[0] - 0.7, action[-1] + 0.7)
    else:
        axes.fill_between(action, mean, color=colour, alpha=0.45, linewidth=0)
        axes.fill_between(action, low, mean + sd, color=colour, alpha=0.25, linewidth=0)
        axes.margins(x=0)
    for column, style in styles.items():
        axes.plot(action, rows[column], **style)


def draw_strategies(
    figure: Figure | SubFigure, selection: Selection, period: int | None = None
) -> None:
    period = _recorded(selection, period)
    read = list(selection.read("strategies", ["action", "sd", *_CURVES], period=period))
    shown = busy_range(np.vstack([rows[_CURVES].to_numpy(float).T for _, rows in read]))
    first = read[0][1]
    few = len(first) <= FEW_ACTIONS
    styles = {c: s for c, s in (_MARKS if few else _LINES).items() if first[c].notna().any()}
    made = canvas.panels(figure, len(read), share_y=True)
    for axes, (series, rows) in zip(made, read, strict=True):
        visible = rows.iloc[shown]
        bins = pd.DataFrame(binned(visible.to_numpy(float).T, MOST_BINS).T, columns=rows.columns)
        if few:
            bins["action"] = range(len(bins))
        _draw_strategy(axes, bins, series.colour, styles)
        outside = 1 - visible["probability"].sum()
        label = f"Action ({outside:.0%} of play is out of view)" if outside >= 0.005 else "Action"
        canvas.name_axes(axes, label, "Probability", plain(series.label, 28))
        if few:
            names = _action_names(selection.results, series.point, rows["action"].to_numpy())
            canvas.category_axis(axes, names)
        else:
            canvas.number_axis(axes, visible["action"].to_numpy(), log=False)
    canvas.unit_axis(made[0])
    tallest = max(rows["probability"].max() for _, rows in read)
    if not few and first["equilibrium"].max() > 8 * tallest:  # a spike would flatten all the rest
        made[0].set_ylim(0, 3 * tallest)
    spread = " ± sd of runs" * bool(first["sd"].notna().any())
    colour = read[0][0].colour if len(read) == 1 else EVERYONE
    entries: dict[str, Any] = {f"period {period:,}{spread}": Patch(color=colour, alpha=0.45, lw=0)}
    for column, style in styles.items():
        sample = {name: value for name, value in style.items() if name != "color"}
        entries[column.replace("predicted", "prediction")] = key(style["color"], **sample)
    canvas.legend(figure, entries, selection.note)


def strategies_height(selection: Selection) -> float:
    return 1.0 + 2.0 * canvas.grid_shape(len(selection.series))[0]


def plot_strategies(
    results: Results, point: int | None = None, group: Groups = None, period: int | None = None
) -> Sheet:
    """Each group's mean strategy, beside the prediction and the equilibrium.

    Args:
        results: what `run` or `load` gave.
        point: by default, the first that finished.
        group: a name or several; by default, every group.
        period: a recorded one; by default, the last.
    """
    selection = select(results, point, group)
    sheet = Sheet(strategies_height(selection))
    draw_strategies(sheet, selection, period)
    return sheet


def action_count(results: Results, point: int) -> int:
    return len(results.arrow("strategies", ["action"], point=point, period=0)["action"].unique())


def plot_probabilities(results: Results, point: int | None = None, group: Groups = None) -> Sheet:
    """The probability of each action over time, for a game of up to ten actions.

    Args:
        results: what `run` or `load` gave.
        point: by default, the first that finished.
        group: a name or several; by default, every group.
    """
    selection = select(results, point, group)
    if action_count(results, selection.series[0].point) > FEW_ACTIONS:
        raise NothingToDraw(f"Probabilities over time are drawn for up to {FEW_ACTIONS} actions.")
    sheet, made = canvas.sheet_of(len(selection.series), share_y=True)
    entries: dict[str, Any] = {}
    read = selection.read("strategies", ["period", "action", "sd", *_CURVES])
    for axes, (series, rows) in zip(made, read, strict=True):
        names = _action_names(results, series.point, rows["action"].unique())
        last = int(rows["period"].max())
        for index, (_, path) in enumerate(rows.groupby("action")):
            colour, marker = series_colour(index), "x" * (index >= len(SERIES))
            periods, mean = path["period"], path["probability"]
            canvas.band(axes, periods, mean, path["sd"], colour, marker=marker, markevery=0.1)
            axes.plot(periods, path["predicted"], "--", color=colour, linewidth=1)
            axes.plot(last, path["equilibrium"].iloc[-1], "<", color=colour, clip_on=False)
            entries[names[index]] = key(colour, marker=marker)
        canvas.period_axis(axes, rows["period"])
        canvas.name_axes(axes, "Period", "Probability", plain(series.label, 28))
        if rows["predicted"].notna().any():
            entries["prediction"] = key(PREDICTION, linestyle="--", linewidth=1)
        if rows["equilibrium"].notna().any():
            entries["equilibrium"] = key(EQUILIBRIUM, marker="<", linestyle="")
    canvas.unit_axis(made[0])
    canvas.legend(sheet, entries, selection.note)
    return sheet
