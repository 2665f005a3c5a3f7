"""Messages, tables and the progress bar. Users' text is never read as markup or control codes."""

import codecs
import io
import logging
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

EMPTY = "–"
FIRST_LINE_SECONDS = 5.0
# Escaped, a sign would run into its number: ±0.5 would read \xb10.5.
_ASCII = str.maketrans({"–": "-", "−": "-", "±": "+/-", "×": "x", "≤": "<=", "≥": ">=", "…": "..."})


def print_in_any_encoding() -> None:
    """What the output's encoding lacks is spelt in ASCII, and stops no command."""
    codecs.register_error("imitari", _spelt_in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="imitari")


def _spelt_in_ascii(error: Any) -> tuple[str, int]:
    lacking = error.object[error.start : error.end].translate(_ASCII)
    return lacking.encode("ascii", "backslashreplace").decode(), error.end


def _text(words: Any, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", str(words)), style)


def say(words: str = "", style: str = "") -> None:
    Console().print(_text(words, style), soft_wrap=True)


def notify(words: str) -> None:
    Console(stderr=True).print(_text(words), soft_wrap=True)


def complain(words: str) -> None:
    Console(stderr=True).print(_text("Error: ", "bold red"), _text(words), sep="", soft_wrap=True)


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notify(record.getMessage())


def show_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(_text(heading), overflow="fold")
    for row in rows:
        table.add_row(*map(_text, row))
    console = Console()
    # In a file or a pipe there is no width to fit.
    (console if console.is_terminal else Console(width=200)).print(table)


def number(value: float | None, half_width: float | None = None, form: str = ".3f") -> str:
    if value is None or math.isnan(value):
        return EMPTY
    known = half_width is not None and not math.isnan(half_width)
    return f"{value:{form}}" + (f" ±{half_width:{form.lstrip('+')}}" if known else "")


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 0.1):.{0 if seconds >= 10 else 1}f} s"


def size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{max(1, count / 1e6):.0f} MB"


@contextmanager
def progress_bar() -> Iterator[Callable[[float], None]]:
    """Gives a function of the share done. Outside a terminal it prints a line now and then."""
    console = Console(stderr=True)
    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "left")
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    # Older versions of rich end even a hidden bar with an empty line.
    with bar if console.is_terminal else nullcontext():
        task, due = bar.add_task("", total=1, start=False), FIRST_LINE_SECONDS

        def show(share: float) -> None:
            nonlocal due
            bar.start_task(task)
            bar.update(task, completed=share)
            elapsed, left = bar.tasks[0].elapsed or 0, bar.tasks[0].time_remaining
            if not console.is_terminal and elapsed > due and left is not None:
                notify(f"{share:.0%} done, about {duration(left)} left")
                due = elapsed + min(elapsed, 300)

        yield show
