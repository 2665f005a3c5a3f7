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


def _columns() -> dict[str, tuple[str, str | None, str]]:
    """Each one's heading, the column of its interval if that is shown, and its format."""
    from imitari.abm.recording.metrics import METRICS, headlines

    shown = sorted(headlines().items(), key=lambda pair: pair[0] != "mean_action")
    return {
        name: (headline.heading, f"{name}_ci" if METRICS[name].is_share else None, headline.form)
        for name, headline in shown
    } | {
        "mean_from_prediction": ("mean run\nfrom\nprediction", None, ".3f"),
        "sampling_error": ("sampling\nerror", None, ".3f"),
    }


def show_summary(results: "Results") -> None:
    points = {row.pop("point"): row for row in results.arrow("points")[:MOST_POINTS].to_pylist()}
    rows = results.arrow("summary", point=list(points)).to_pylist()
    if not rows:
        return
    swept, columns = list(points[0]), _columns()
    say("\nAt the last period (distances are total variation, ± a 95% interval)", "bold")
    show_table(
        [*map(_short, swept), "group", *(heading for heading, *_ in columns.values()), "verdict"],
        (
            [
                *map(_value, points[row["point"]].values()),
                row["group"],
                *(number(row[n], row.get(half), form) for n, (_, half, form) in columns.items()),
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
