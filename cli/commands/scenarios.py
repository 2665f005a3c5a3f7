"""`imitari scenarios` and `imitari schema`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from imitari.cli.options import Plugins, expanded
from imitari.cli.terminal import say, show_table


def scenarios(
    name: Annotated[str | None, typer.Argument(help="A scenario to copy; none lists them.")] = None,
    to: Annotated[
        Path, typer.Argument(callback=expanded, help="The file or folder to copy it to.")
    ] = Path(),
) -> None:
    """List the bundled scenarios, or copy one to edit."""
    from imitari.scenarios import bundle

    if name is None:
        show_table(["name", "description"], bundle.descriptions().items())
        say("\nRun one with: imitari run NAME. Copy one with: imitari scenarios NAME.")
    else:
        say(f"Copied to {bundle.copy(name, to)}")


def schema(plugins: Plugins = None) -> None:
    """Print the JSON Schema of scenario files, for editors."""
    from imitari.scenarios import json_schema

    print(json.dumps(json_schema(), indent=2))
