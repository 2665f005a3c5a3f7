"""Which figures a report holds, in which sections, and with which captions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from imitari.runs import Results
from imitari.visualization.canvas import Sheet
from imitari.visualization.figures import by_trait, strategies, sweeps, trajectories
from imitari.visualization.figures.dimensions import dimensions, point_names, twins
from imitari.visualization.figures.measures import held_headlines, title_of
from imitari.visualization.figures.overview import plot_overview
from imitari.visualization.figures.rule_weights import plot_rule_weights, rule_learners
from imitari.visualization.figures.series import MOST_SERIES, checked_points, finished_points

MOST_DETAILED = 3
_INTERVALS = "Bars and bands are 95% intervals over replicates."


@dataclass(frozen=True)
class CaptionedFigure:
    """A figure still to be drawn. `name` is fit for a file."""

    name: str
    caption: str
    draw: Callable[[], Sheet]


@dataclass(frozen=True)
class Section:
    title: str
    figures: list[CaptionedFigure]
    remark: str = ""


def _spread(points: list[int], most: int) -> list[int]:
    places = np.linspace(0, len(points) - 1, min(most, len(points))).round().astype(int)
    return [points[place] for place in places]


def _over_time(results: Results, points: list[int]) -> list[CaptionedFigure]:
    return [
        CaptionedFigure(name, caption, partial(plot, results, points))
        for name, plot, caption in (
            (
                "trajectories",
                trajectories.plot_trajectories,
                f"The path of play, averaged over runs. {_INTERVALS}",
            ),
            (
                "arrivals",
                trajectories.plot_arrivals,
                "The time to come near equilibrium, as seen at the recorded periods. Runs that "
                "never do stay in the count.",
            ),
            (
                "dispersion",
                trajectories.plot_dispersion,
                "How much agents differ: their mean distance from their group's strategy.",
            ),
        )
    ]


def _of_point(results: Results, point: int, prefix: str) -> Iterator[CaptionedFigure]:
    if strategies.action_count(results, point) <= strategies.FEW_ACTIONS:
        caption = "The probability of each action. Bands are ± one standard deviation of runs."
        draw = partial(strategies.plot_probabilities, results, point)
        yield CaptionedFigure(f"{prefix}probabilities", caption, draw)
    for index, group in enumerate(rule_learners(results, point)[:MOST_DETAILED]):
        draw = partial(plot_rule_weights, results, point, group)
        yield CaptionedFigure(
            f"{prefix}rule-weights-{index}", "Which rules gain and lose weight.", draw
        )
    yield CaptionedFigure(
        f"{prefix}approximation",
        "The distance from the prediction. Where the mean of runs stays near the grey area, "
        "sampling error explains its gap.",
        partial(trajectories.plot_approximation, results, point),
    )


def _by_trait(results: Results, point: int, prefix: str) -> list[CaptionedFigure]:
    caption = (
        "Each agent's totals and final distance, by {}. Bars are 95% intervals over replicates."
    )
    # Without the table, a figure that cannot be drawn says how to record it.
    names = (
        by_trait.varying_traits(results, point) if "agents" in results.table_names else ["group"]
    )
    return [
        CaptionedFigure(
            f"{prefix}by-{name}",
            caption.format(name),
            partial(by_trait.plot_trait, results, name, point),
        )
        for name in names
    ]


def _overview(results: Results, point: int, prefix: str) -> CaptionedFigure:
    caption = "Where each group ends, beside the prediction and the equilibrium."
    return CaptionedFigure(f"{prefix}overview", caption, partial(plot_overview, results, point))


def _single(results: Results, point: int) -> list[Section]:
    by_trait = _by_trait(results, point, "")
    return [
        Section("Where play ends", [_overview(results, point, "")]),
        Section("Over time", [*_over_time(results, [point]), *_of_point(results, point, "")]),
        Section("By trait", by_trait, "The agents differ in no trait." * (not by_trait)),
    ]


def _across(results: Results) -> Iterator[Section]:
    main, found = sweeps.main_outcome(results), dimensions(results)
    others = [name for name in held_headlines(results, "summary") if name != "distance_equilibrium"]
    outcomes = dict.fromkeys([main, *others])
    figures = [
        CaptionedFigure(
            f"sweep-{name}",
            f"{title_of(name)} at the last period.",
            partial(sweeps.plot_sweep, results, name),
        )
        for name in outcomes
    ]
    if main == "distance_equilibrium":
        caption = "The period by which half of all runs had come near equilibrium."
        figures.append(
            CaptionedFigure("sweep-time", caption, partial(sweeps.plot_sweep, results, sweeps.TIME))
        )
    sizes = sorted(len(each.levels) for each in found)
    if len(found) > 1 and 3 <= sizes[-2] <= MOST_SERIES and not any(d.sampled for d in found):
        draw = partial(sweeps.plot_sweep, results, main, kind="map")
        figures.insert(1, CaptionedFigure("sweep-map", f"{title_of(main)} as a heat map.", draw))
    yield Section("Across the points", figures, _INTERVALS)
    if twins(results).any():
        figures = [
            CaptionedFigure(
                f"twin-{name}",
                f"{title_of(name)}, less the twin's.",
                partial(sweeps.plot_twin, results, name),
            )
            for name in dict.fromkeys([main, "mean_action"])
        ]
        remark = (
            "The twin has every trait at its group's mean and runs on the same random streams. "
            "These are paired differences at the last period; an interval that misses zero is an "
            "effect of heterogeneity."
        )
        yield Section("Against the homogeneous twin", figures, remark)


def sections(results: Results, points: Sequence[int] = ()) -> list[Section]:
    """`points` are those to show in detail; by default, a few from across the sweep."""
    done = finished_points(results)
    chosen = checked_points(results, list(dict.fromkeys(points))) if points else []
    if not dimensions(results) and not twins(results).any():
        return _single(results, done[0])
    compared = chosen[:MOST_SERIES] if len(chosen) > 1 else _spread(done, MOST_SERIES)
    remark = f"The whole population at {len(compared)} of {len(done):,} points."
    found = [*_across(results), Section("Over time", _over_time(results, compared), remark)]
    detailed = chosen or _spread(done, MOST_DETAILED)
    remark = (
        f"{len(detailed)} of {len(done):,} points are shown in detail. Choose others with "
        "imitari report DIR --point N."
    ) * (len(detailed) < len(done))
    for point, name in zip(detailed, point_names(results, detailed), strict=True):
        prefix = f"point-{point}-"
        figures = [_overview(results, point, prefix), *_of_point(results, point, prefix)]
        found.append(
            Section(f"Point {point}: {name}", figures + _by_trait(results, point, prefix), remark)
        )
        remark = ""
    return found
