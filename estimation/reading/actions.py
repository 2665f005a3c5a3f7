"""From what a file calls the actions to the game's numbers."""

import numpy as np

from imitari.abm.games import Game
from imitari.common.cells import as_number, listed
from imitari.common.spec import Invalid
from imitari.estimation.data import counted
from imitari.estimation.reading.columns import (
    Headings,
    action_is_guessed,
    doubt_on_action,
    unused_in,
)
from imitari.estimation.reading.layout import Layout
from imitari.estimation.reading.otree import OTREE, TIME_OUT
from imitari.estimation.reading.table import MISSING, Table, as_label

_LIST_THEM = "list them all, as in --labels r,p,s."


def actions_as_written(table: Table, heading: str, game: Game, layout: Layout) -> np.ndarray:
    """On the scale of the game's numbers, but not yet rounded. NaN where missing."""
    numbers, labels = game.numbers(), layout.labels or game.action_names
    if labels is None:
        return _unlabelled(table, heading)
    if not isinstance(labels, dict):
        if not len(set(labels)) == len(labels) == len(numbers):
            raise Invalid(f"--labels needs {len(numbers):,} different labels, one for each action")
        labels = dict(zip(labels, numbers.tolist(), strict=True))
    values = np.array(list(map(as_number, labels)), float)
    if layout.labels and np.isfinite(values).all() and len(set(values)) == len(values) > 1:
        return _by_value(table, heading, values, labels, game, layout.rounding)
    meanings = dict.fromkeys(MISSING, np.nan)
    meanings |= {label.casefold(): number for label, number in labels.items()}
    meanings |= {as_label(label): number for label, number in labels.items()}
    # A game's names leave its numbers usable, unless Stata's own labels say what those mean.
    numbered = not layout.labels and np.isnan(values).all() and heading not in table.labelled

    def meaning(text: str) -> float:
        number = as_number(text) if numbered else None
        unknown = np.inf if number is None else number
        return float(meanings.get(text, meanings.get(text.casefold(), unknown)))

    actions = table.each(heading, meaning)
    for code, label in table.value_labels.get(heading, {}).items():
        if np.isfinite(number := meanings.get(as_label(label).casefold(), np.nan)):
            actions[(table.numbers(heading) == code) & (heading not in table.labelled)] = number
    table.refuse(np.isinf(actions), heading, _none_of(labels))
    return actions


def _none_of(labels: dict[str, int]) -> str:
    return f"is none of the labels {listed(labels)}. Give the file's own with --labels."


def _unlabelled(table: Table, heading: str) -> np.ndarray:
    if heading in table.labelled:  # Stata's encode numbers them by the alphabet, not as the game
        raise Invalid(
            f"column {heading!r} holds the labels {listed(table.shown(heading))}. "
            f"To say which action each is, {_LIST_THEM}"
        )
    try:
        return table.numbers(heading)
    except Invalid as error:
        mend = f". If it is a label, {_LIST_THEM}" * str(error).endswith("number")
        raise Invalid(f"{error}{mend}") from None


def _by_value(
    table: Table,
    heading: str,
    values: np.ndarray,
    labels: dict[str, int],
    game: Game,
    rounding: bool,
) -> np.ndarray:
    """Where the labels are numbers, such as bids in dollars."""
    order, given = np.argsort(values), table.numbers(heading)
    values, numbers = values[order], np.array(list(labels.values()), float)[order]
    there = ~np.isnan(given)
    low, high = values[[0, -1]] + (values[[0, -1]] - values[[1, -2]]) / 2
    outside = (given < low) | (given > high)
    table.refuse(outside, heading, _none_of(labels))
    if not rounding:
        why = f"is none of the labels {listed(labels)}; --round takes the nearest."
        table.refuse(there & ~np.isin(given, values), heading, why)
    places = np.interp(given, values, np.arange(len(values))).round(9)
    if np.array_equal(numbers, game.numbers()):
        return np.interp(places, np.arange(len(values)), numbers)
    _note_rounded(table, heading, there & (places != places.round()))
    return np.where(there, numbers[np.nan_to_num(places + 0.5).astype(int)], np.nan)


def game_actions(
    table: Table, headings: Headings, written: np.ndarray, game: Game, layout: Layout
) -> np.ndarray:
    numbers, heading = game.numbers(), headings["action"]
    guessed = action_is_guessed(heading, layout)
    doubt = doubt_on_action(table, headings, layout)
    low, high, slack = numbers[0], numbers[-1], 0.5 * layout.rounding
    outside = (written < low - slack) | (written > high + slack)
    timed_out = table.usual == OTREE and (written[outside][:1] == 0).any()
    table.refuse(
        outside,
        heading,
        f"is outside the game's actions, {low} to {high}{f'; {TIME_OUT}' * int(timed_out)}. "
        f"Change the game, or leave such rows out with --only.{doubt}",
    )
    actions = numbers[np.searchsorted((numbers[1:] + numbers[:-1]) / 2, written, "right")]
    changed = actions != written
    if guessed and not layout.labels and changed.mean() > 0.5:
        rivals = [each for each in unused_in(table, headings) if _within(table, each, low, high)]
        if rivals:
            raise Invalid(
                f"column {heading!r} was taken for the actions by its name alone, and most of its "
                f"values are not the game's (as at {table.at(changed.argmax())}). They could be in "
                f"{listed(rivals)}: say which, as in --column action={rivals[0]}, or else add "
                f"--column action={heading} --round."
            )
    if not layout.rounding:
        why = f"is not one of the game's actions; --round takes the nearest.{doubt}"
        table.refuse(changed, heading, why)
    _note_rounded(table, heading, changed)
    return actions


def _within(table: Table, heading: str, low: float, high: float) -> bool:
    """Whether a column varies, and mostly holds numbers in this range."""
    numbers = np.array(list(map(as_number, table.shown(table.heading(heading)))), float)
    return len(numbers) > 1 and bool(((numbers >= low) & (numbers <= high)).mean() > 0.5)


def _note_rounded(table: Table, heading: str, changed: np.ndarray) -> None:
    if changed.any():
        table.notes.append(
            f"Rounded {counted(int(changed.sum()), 'value')} of {heading!r} to the nearest action, "
            "halves upwards."
        )
