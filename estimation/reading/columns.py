"""Which column holds what, and the actions among them."""

import numpy as np

from imitari.abm.games import Game
from imitari.agents.spec import Invalid
from imitari.agents.tables import plain
from imitari.estimation.data import counted
from imitari.estimation.reading.layout import ABSENT, PAIRINGS, ROLES, Layout
from imitari.estimation.reading.table import MISSING, Table, as_label, listed

_GROUPS = ("group", "group_id", "match", "match_id", "matching_group", "opponent")
_TREATMENTS = ("point", "treatment")

Headings = dict[str, str]  # by role


def headings_of(table: Table, layout: Layout) -> Headings:
    absent = {role for role, name in layout.columns.items() if name.casefold() == ABSENT}
    found = {
        role: table.heading(name) for role, name in layout.columns.items() if role not in absent
    }
    for role, names in ROLES.items():
        if role in layout.columns or (role in PAIRINGS and found.keys() & PAIRINGS):
            continue
        known = [table.usual[role], *names] if role in table.usual else names
        free = [each for each in map(table.find, known) if each and each not in found.values()]
        if role == "action" and len(free) > 1 and plain(free[0]) != "action":
            raise Invalid(
                f"has the columns {listed(free)}. Say which, as in --column action={free[0]}."
            )
        if free and not (role == "payoff" and table.usual):
            found[role] = free[0]
    _check_enough(table, found, absent)
    return found


def _check_enough(table: Table, found: Headings, absent: set[str]) -> None:
    unused = [each for each in table.cells.columns if each and each not in found.values()]
    for role in ("action",) if "count" in found else ("action", "period", "subject"):
        if role not in found and (role not in absent or role == "action"):
            raise Invalid(
                f"has no column {role!r}. Name it with --column {role}=HEADING; "
                f"the columns are {listed(filter(None, table.cells.columns))}."
            )
    if not (found.keys() & PAIRINGS or absent.intersection(PAIRINGS)):
        for heading in filter(lambda each: each in unused, map(table.find, _GROUPS)):
            raise Invalid(
                f"has a column {heading!r}. If it tells who played together, add --column "
                f"round={heading}; if all in a session did, --column round={ABSENT}."
            )
    for heading in filter(lambda each: each in unused, map(table.find, _TREATMENTS)):
        values = table.distinct(str(heading))[1]
        if len(values) > 1:
            if heading == "point":
                raise Invalid("holds several points of a sweep. Choose one, as in --where point=0.")
            table.notes.append(f"The treatments {listed(values)} are pooled; --where picks one.")
    renamed = [
        f"{role} from {name!r}" for role, name in found.items() if plain(name) != plain(role)
    ]
    if renamed:
        table.notes.append(f"Took {', '.join(renamed)}.")
    if "session" not in found and "session" not in absent:
        if likely := [each for each in unused if "session" in plain(each)]:
            raise Invalid(
                f"has no column 'session'. Name it, as in --column session={likely[0]}, "
                f"or write --column session={ABSENT}."
            )
        others = f" Not used: {listed(unused)}." * bool(unused)
        table.notes.append(f"There is no session column, so all is one session.{others}")


def actions_as_written(table: Table, heading: str, game: Game, layout: Layout) -> np.ndarray:
    """As numbers, NaN where missing."""
    numbers, labels = game.numbers(), layout.labels or game.action_names
    if labels is None:
        try:
            return table.numbers(heading)
        except Invalid as error:
            mend = ". If it is a label, list them all, as in --labels r,p,s."
            raise Invalid(f"{error}{mend * str(error).endswith('number')}") from None
    if not isinstance(labels, dict):
        if not len(set(labels)) == len(labels) == len(numbers):
            raise Invalid(f"--labels needs {len(numbers):,} different labels, one for each action")
        labels = dict(zip(labels, numbers.tolist(), strict=True))
    meanings = dict.fromkeys(MISSING, np.nan)
    if not layout.labels and not any(label.isdigit() for label in labels):
        meanings |= {str(number): number for number in numbers}
    meanings |= {label.casefold(): number for label, number in labels.items()}
    meanings |= {as_label(label): number for label, number in labels.items()}
    actions = table.each(
        heading, lambda text: float(meanings.get(text, meanings.get(text.casefold(), np.inf)))
    )
    why = f"is none of the labels {listed(labels)}. Give the file's own with --labels."
    table.refuse(np.isinf(actions), heading, why)
    return actions


def game_actions(
    table: Table, heading: str, written: np.ndarray, game: Game, rounding: bool
) -> np.ndarray:
    numbers = game.numbers()
    low, high, slack = numbers[0], numbers[-1], 0.5 * rounding
    table.refuse(
        (written < low - slack) | (written > high + slack),
        heading,
        f"is outside the game's actions, {low} to {high}. Change the game, or leave such rows "
        "out with --where.",
    )
    actions = numbers[np.searchsorted((numbers[1:] + numbers[:-1]) / 2, written, "right")]
    changed = actions != written
    if not rounding:
        table.refuse(
            changed, heading, "is not one of the game's actions; --round takes the nearest."
        )
    elif changed.any():
        table.notes.append(
            f"Rounded {counted(int(changed.sum()), 'value')} of {heading!r} to the nearest action, "
            "halves upwards."
        )
    return actions
