"""The arguments of the commands that read an experiment's data."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from imitari.estimation.reading import Layout


def _option(name: str, metavar: str | None, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Reading the data")


Columns = Annotated[
    list[str] | None,
    _option(
        "--column",
        "ROLE=HEADING",
        "Such as action=x. Roles: session, period, round, subject, action, payoff, count, "
        "partner, partner_action. subject=none says that the file has no such column.",
    ),
]
Where = Annotated[
    list[str] | None,
    _option("--where", "TEST", "Score only rows such as sex=f or 'period<=14'. Rounds stay whole."),
]
Only = Annotated[
    list[str] | None,
    _option("--only", "TEST", "Read only such rows, as if the file had no others."),
]
Labels = Annotated[
    str | None, _option("--labels", "LIST", "The actions' labels: r,p,s or r=1,p=2,s=3.")
]
Rounding = Annotated[bool, _option("--round", None, "Round actions to the nearest of the game's.")]
Payoffs = Annotated[
    str,
    _option(
        "--payoffs",
        "SOURCE",
        "checked (the file's, in the game's units), file (as they are) or game (worked out).",
    ),
]
Sees = Annotated[str | None, _option("--sees", "WHOM", "What subjects saw: everyone or own_round.")]
Sheet = Annotated[str | None, _option("--sheet", "NAME", "The sheet of an Excel workbook.")]
Treatment = Annotated[int | None, _option("--treatment", "N", "The treatment of a z-Tree file.")]
Table = Annotated[str, _option("--table", "NAME", "The table of a z-Tree file.")]
App = Annotated[str | None, _option("--app", "NAME", "The app of a wide oTree export.")]
Encoding = Annotated[
    str | None, _option("--encoding", "NAME", "Of text that is not UTF-8, such as cp1252.")
]


def with_layout(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options for reading data, and passes it their `Layout` as `layout`."""
    options = inspect.signature(_layout).parameters
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "layout"]

    @wraps(command)
    def reading(**given: Any) -> None:
        layout = _layout(**{name: given.pop(name) for name in options})
        command(layout=layout, **given)

    parameters = [*own, *options.values()]
    annotations = {each.name: each.annotation for each in parameters}
    vars(reading)["__signature__"], reading.__annotations__ = (
        inspect.Signature(parameters),
        annotations,
    )
    return reading


def _layout(
    columns: Columns = None,
    where: Where = None,
    only: Only = None,
    labels: Labels = None,
    rounding: Rounding = False,
    payoffs: Payoffs = "checked",
    sees: Sees = None,
    sheet: Sheet = None,
    treatment: Treatment = None,
    table: Table = "subjects",
    app: App = None,
    encoding: Encoding = None,
) -> "Layout":
    from pydantic import ValidationError

    from imitari.common.spec import Invalid
    from imitari.estimation.reading import Layout
    from imitari.scenarios.error_messages import first_problem

    def pairs(entries: list[str], option: str, example: str) -> dict[str, Any]:
        found = {}
        for entry in entries:
            key, _, value = map(str.strip, entry.partition("="))
            if not (key and value) or key in found:
                raise Invalid(f"{option} {entry}: write each once, in the form {example}")
            found[key] = value
        return found

    names: Any = [name.strip() for name in labels.split(",")] if labels else None
    try:
        return Layout(
            columns=pairs(columns or [], "--column", "action=x"),
            where=where or [],
            only=only or [],
            labels=pairs(names, "--labels", "r=1,p=2") if "=" in (labels or "") else names,
            rounding=rounding,
            payoffs=payoffs,
            sees=sees,
            sheet=sheet,
            treatment=treatment,
            table=table,
            app=app,
            encoding=encoding,
        )
    except ValidationError as error:
        reason, path = first_problem(error)
        if path[0] == "labels":
            reason = "each label needs a whole number, as in r=1,p=2"
        raise Invalid(f"--{'column' if path[0] == 'columns' else path[0]}: {reason}") from None
