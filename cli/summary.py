"""The table that ends a run."""

import textwrap
from typing import TYPE_CHECKING, Any

from imitari.cli.terminal import EMPTY, number, say, show_table

if TYPE_CHECKING:
    from imitari.runs import Results

MOST_POINTS = 24
MOST_SENTENCES = 12


def show_sentences(sentences: list[str]) -> None:
    for sentence in sentences[:MOST_SENTENCES]:
        say(textwrap.fill(sentence, 96))
    if len(sentences) > MOST_SENTENCES:
        say(f"And {len(sentences) - MOST_SENTENCES} more, in the report and the summary's notes.")


def show_summary(results: "Results") -> None:
    points = {row.pop("point"): row for row in results.arrow("points")[:MOST_POINTS].to_pylist()}
    rows = results.arrow("summary", point=list(points)).to_pylist()
    if not rows:
        return
    swept = list(points[0])
    say("\nAt the last period (distances are total variation, ± a 95% interval)", "bold")
    headings = [
        "mean\naction",
        "from\nequilibrium",
        "exploit-\nability",
        "from\nprediction",
        "mean run\nfrom\nprediction",
        "sampling\nerror",
    ]
    show_table(
        [*map(_short, swept), "group", *headings, "verdict"],
        (
            [
                *map(_value, points[row["point"]].values()),
                row["group"],
                number(row["mean_action"], form=".2f"),
                number(row["distance_equilibrium"], row["distance_equilibrium_ci"]),
                number(row["exploitability"], form="#.3g"),
                number(row["distance_prediction"], row["distance_prediction_ci"]),
                number(row["mean_from_prediction"]),
                number(row["sampling_error"]),
                row["verdict"] or EMPTY,
            ]
            for row in rows
        ),
    )
    if results.manifest["points"] > MOST_POINTS:
        say(f"These are the first {MOST_POINTS} points; summary.parquet has them all.")
    if "twin" in swept and results.complete:
        _show_twin(results, points)
    explanations = [rows[-1]["explanation"]] if len(points) == 1 else []
    notes = dict.fromkeys(note for row in rows for note in row["notes"].splitlines())
    said = results.manifest["in_words"][:MOST_SENTENCES]
    for sentences in (filter(None, explanations), (note for note in notes if note not in said)):
        if listed := list(sentences):
            say()
            show_sentences(listed)


def _show_twin(results: "Results", points: dict[int, dict[str, Any]]) -> None:
    rows = results.difference(points=list(points)).to_dict("records")
    others, measures = list(points[0])[:-1], ("distance_equilibrium", "mean_action", "dispersion")
    say("\nThe population less its homogeneous twin (paired, ± a 95% interval)", "bold")
    show_table(
        [*map(_short, others), "group", "from equilibrium", "mean action", "dispersion"],
        (
            [
                *(_value(points[row["point"]][path]) for path in others),
                row["group"],
                *(number(row[name], row[f"{name}_ci"], "+.4f") for name in measures),
            ]
            for row in rows
        ),
    )


def _short(path: str) -> str:
    return path.removeprefix("population.").removeprefix("information.")


def _value(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else EMPTY if value is None else str(value)
