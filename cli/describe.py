"""`imitari describe`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from imitari.cli import data_options as options
from imitari.cli.options import Json, Plugins
from imitari.cli.terminal import EMPTY, notify, number, say, show_table

if TYPE_CHECKING:
    from imitari.estimation.descriptive import Description

SHOWN_REACH = 5


def describe(
    source: options.DataFile,
    game: options.GameOption,
    columns: options.Columns = None,
    where: options.Where = None,
    labels: options.Labels = None,
    rounding: options.Rounding = False,
    payoffs: options.Payoffs = "checked",
    sees: options.Sees = None,
    sheet: options.Sheet = None,
    treatment: options.Treatment = None,
    table: options.Table = "subjects",
    app: options.App = None,
    encoding: options.Encoding = None,
    block: Annotated[int | None, typer.Option(min=1, help="Periods in each column.")] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the figures in this folder.")
    ] = None,
    as_json: Json = False,
    plugins: Plugins = None,
) -> None:
    """Read an experiment's choices, and show how they move and whether they follow the winners."""
    from imitari.estimation.descriptive import Description
    from imitari.estimation.reading import read_choices

    layout = options.layout_from(
        columns, where, labels, rounding, payoffs, sees, sheet, treatment, table, app, encoding
    )
    data = read_choices(source, game, layout)
    description = Description(data, block)
    if as_json:
        read = data.totals | {"sees": data.sees, "notes": data.notes}
        print(json.dumps({"data": read, **description.as_dict()}))
    else:
        say(data.describe(), "bold")
        for note in data.notes:
            say(note)
        show_description(description)
    if figures:
        _save(description, figures)


def show_description(description: "Description") -> None:
    from imitari.estimation.descriptive import STATISTICS

    say("\nPlay by period", "bold")
    table = description.table
    show_table(
        ["periods", *STATISTICS.values()],
        ([name, *(number(value, form=",.2f") for value in table[name])] for name in table),
    )
    if description.factors:
        _show_factors(description)
    if description.regressions:
        _show_regressions(description)
    say()
    for note in description.notes:
        say(note)


def _show_factors(description: "Description") -> None:
    from imitari.estimation.descriptive import periods_named

    say("\nImplied reinforcement around the winning action", "bold")
    offsets = [each for each in description.factors["all"]["offset"] if abs(each) <= SHOWN_REACH]
    columns = {}
    for name, table in description.factors.items():
        table = table.set_index("offset").reindex(offsets)
        columns[periods_named(name)] = map(number, table["factor"])
        columns[f"placebo, {name}"] = map(number, table["placebo"])
    show_table(["steps", *columns], zip(offsets, *columns.values(), strict=True))
    say("The placebo is equilibrium play: what it shows comes from chance, not from learning.")


def _show_regressions(description: "Description") -> None:
    from imitari.estimation.descriptive import periods_named

    found = description.regressions
    what = "a subject's" if description.data.individual else "the mean"
    say(f"\nChange in {what} action, regressed on changes in the winning action", "bold")
    cells = [
        {lag: f"{row.estimate:.3f} ({row.error:.3f})" for lag, row in each.coefficients.iterrows()}
        for each in found.values()
    ]
    lags = [
        [f"t-{lag} minus t-{lag + 1}", *(each.get(lag, EMPTY) for each in cells)]
        for lag in max(cells, key=len)
    ]
    observations = ["Observations", *(f"{each.observations:,}" for each in found.values())]
    fits = ["R²", *(number(each.r_squared) for each in found.values())]
    show_table(["", *map(periods_named, found)], [*lags, observations, fits])
    say(f"Standard errors, in parentheses, are {next(iter(found.values())).errors}.")


def _save(description: "Description", folder: Path) -> None:
    from imitari.visualization.descriptive import FIGURES
    from imitari.visualization.selection import NothingToDraw

    folder.mkdir(parents=True, exist_ok=True)
    for name, draw in FIGURES.items():
        try:
            sheet = draw(description)
        except NothingToDraw as reason:
            notify(str(reason))
            continue
        for format in ("pdf", "png"):
            (folder / f"{name}.{format}").write_bytes(sheet.rendered(format))
        notify(f"Saved {folder / name}.pdf and .png")
