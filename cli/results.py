"""`imitari report` and `imitari export`."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from imitari.cli.terminal import notify, say

if TYPE_CHECKING:
    from imitari.runs import Results

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")]


def opened(folder: Path) -> "Results":
    from imitari.runs import IncompleteResults, load

    with warnings.catch_warnings(action="ignore", category=IncompleteResults):
        results = load(folder)
    if results.gaps:
        notify(results.gaps)
    return results


def draw(results: "Results", folder: Path) -> None:
    pass


def report(folder: Folder) -> None:
    """Rebuild report.html from stored results."""
    draw(opened(folder), folder)


def export(
    folder: Folder,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default DIR/csv.")] = None,
    table: Annotated[
        list[str] | None, typer.Option(help="A table to write; all by default.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
) -> None:
    """Write the tables of stored results as CSV."""
    from imitari.runs import export_csv

    for path in export_csv(opened(folder), out or folder / "csv", table, overwrite):
        say(str(path))
