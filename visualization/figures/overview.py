"""The one figure that sums up a run."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure, SubFigure

from imitari.runs import Results
from imitari.visualization import canvas
from imitari.visualization.canvas import Sheet, key
from imitari.visualization.figures.dimensions import is_sweep
from imitari.visualization.figures.measures import title_of
from imitari.visualization.figures.series import Selection, select
from imitari.visualization.figures.strategies import draw_strategies, strategies_height
from imitari.visualization.figures.sweeps import plot_sweep
from imitari.visualization.palette import EQUILIBRIUM, EVERYONE, PREDICTION

# For each distance, the columns marked on its bars: name in the legend, marker and colour.
_MARKED = {
    "distance_equilibrium": {"prediction_from_equilibrium": ("prediction", "D", PREDICTION)},
    "distance_prediction": {
        "mean_from_prediction": ("mean of runs", "o", PREDICTION),
        "sampling_error": ("sampling error of the mean", "X", EQUILIBRIUM),
    },
}


def _draw_distances(figure: Figure | SubFigure, selection: Selection, rows: pd.DataFrame) -> None:
    measures = [measure for measure in _MARKED if rows[measure].notna().any()]
    places, colours = np.arange(len(rows)), [each.colour for each in selection.series]
    several = rows["replicates"].max() > 1
    runs = "single runs, with a 95% interval" if several else "the run"
    entries: dict[str, Artist] = {runs: key(EVERYONE, alpha=0.45, linewidth=6)}
    made = canvas.panels(figure, len(measures), share_y=True)
    for axes, measure in zip(made, measures, strict=True):
        mean, half = rows[measure].to_numpy(), rows[f"{measure}_ci"].to_numpy(float)
        axes.barh(places, mean, 0.65, color=colours, alpha=0.45)
        axes.hlines(places, mean - half, mean + half, colors=colours, linewidth=1.5)
        for column, (name, marker, colour) in _MARKED[measure].items():
            if rows[column].notna().any() and (several or measure == "distance_equilibrium"):
                axes.plot(rows[column], places, marker, color=colour, markersize=5, clip_on=False)
                entries[name] = key(colour, marker=marker, markersize=5, linestyle="")
        axes.grid(False)
        axes.set_xlim(left=0)
        canvas.category_axis(axes, [each.label for each in selection.series], "y")
        canvas.name_axes(axes, f"{title_of(measure)} at the end", "")
    made[0].set_ylim(len(rows) - 0.4, -0.6)
    canvas.legend(figure, entries)


def plot_overview(results: Results, point: int | None = None) -> Sheet:
    """For one point, each group's final distances and strategy; for a sweep, its main outcome.

    Args:
        results: what `run` or `load` gave.
        point: one point of a sweep, to draw in place of the whole.
    """
    if point is None and is_sweep(results):
        return plot_sweep(results)
    selection = select(results, point, None)
    groups = [each.group for each in selection.series]
    rows = results.table("summary", point=selection.series[0].point, group=groups)
    heights = [1.0 + 0.28 * len(rows), strategies_height(selection)]
    if rows[list(_MARKED)].isna().all(axis=None):
        sheet = Sheet(heights[1])
        draw_strategies(sheet, selection)
        return sheet
    sheet = Sheet(sum(heights))
    top, bottom = sheet.subfigures(2, 1, height_ratios=heights, squeeze=False).ravel()
    _draw_distances(top, selection, rows)
    draw_strategies(bottom, selection)
    return sheet
