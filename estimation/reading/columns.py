"""Which column holds what."""

import re

import numpy as np

from imitari.common.cells import listed, plain
from imitari.common.spec import Invalid
from imitari.estimation.reading.grouping import joint
from imitari.estimation.reading.layout import ABSENT, PAIRINGS, ROLES, Layout
from imitari.estimation.reading.table import Table

_GROUPS = ("group", "group_id", "match", "match_id", "matching_group", "opponent")
# These two match headings as `plain` gives them.
_TREATMENT = re.compile(
    r"(player|participant|group|subsession|session|sessionconfig)?treatment(name|id)?"
    r"|sessionconfigname"
)
_EARNINGS = re.compile(
    r"(my|own|player|period|round)*(earnings?|earned|payoffs?|payout|profits?|points)"
    r"(in)?(ecus?|points|tokens|cents|dollars|usd|euros?|eur|pounds|gbp)?"
)

Headings = dict[str, str]  # by role


def is_treatment(heading: str) -> bool:
    return bool(_TREATMENT.fullmatch(plain(heading)))


def roles_in(table: Table, layout: Layout) -> Headings:
    """`earnings` is a column that may hold the game's payoffs, where none surely does."""
    found = {
        role: table.heading(name)
        for role, name in layout.columns.items()
        if name.casefold() != ABSENT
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
        if free:
            found[role] = free[0]
    if "payoff" not in layout.columns:
        _find_earnings(table, found)
    return found


def _find_earnings(table: Table, found: Headings) -> None:
    own = table.find(table.usual["earnings"]) if table.usual else None
    named = [each for each in unused_in(table, found) if _EARNINGS.fullmatch(plain(each))]
    if heading := found.pop("payoff", None) or own or next(iter(named), None):
        # A file made from z-Tree's keeps its Profit, with whatever else the subject was paid.
        found["earnings" if heading == own or plain(heading) == "profit" else "payoff"] = heading


def unused_in(table: Table, found: Headings) -> list[str]:
    return [each for each in table.cells.columns if each and each not in found.values()]


def action_is_guessed(heading: str, layout: Layout) -> bool:
    return "action" not in layout.columns and plain(heading) not in ("action", "playeraction")


def doubt_on_action(table: Table, found: Headings, layout: Layout) -> str:
    """To end a message, if another column could hold the actions."""
    heading, others = found["action"], unused_in(table, found)
    return (
        f" Column {heading!r} was taken for the actions by its name alone; --column "
        f"action=HEADING names another of {listed(others)}."
    ) * bool(others and action_is_guessed(heading, layout))


def headings_of(table: Table, layout: Layout) -> Headings:
    found = roles_in(table, layout)
    absent, unused = layout.columns.keys() - found.keys(), unused_in(table, found)
    _check_enough(table, found, absent)
    if not (found.keys() & PAIRINGS or absent.intersection(PAIRINGS)):
        for heading in filter(lambda each: each in unused, map(table.find, _GROUPS)):
            raise Invalid(
                f"has a column {heading!r}. If it tells who played together, add --column "
                f"round={heading}; if all in a session did, --column round={ABSENT}."
            )
    _note_pooling(table, unused)
    renamed = [
        f"{role} from {name!r}"
        for role, name in found.items()
        if plain(name) != plain(role) and role != "earnings"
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
    return found


def _check_enough(table: Table, found: Headings, absent: set[str]) -> None:
    roles = ("action",) if "count" in found else ("action", "period", "subject")
    lacking = [r for r in roles if r not in found and (r not in absent or r == "action")]
    if lacking == ["subject"] and not _tells_rows_apart(table, found):
        table.notes.append("No column tells the subjects apart, so the choices are read as counts.")
    elif lacking:
        optional = " ".join(f"--column {role}={ABSENT}" for role in lacking if role != "action")
        raise Invalid(
            f"has no column {' or '.join(map(repr, lacking))}. Name "
            f"{'each' if lacking[1:] else 'it'} with --column {lacking[0]}=HEADING; "
            f"the columns are {listed(filter(None, table.cells.columns))}."
            + f" If the file does not record that, add {optional}."
            * bool(optional)
        )


def _tells_rows_apart(table: Table, found: Headings) -> bool:
    """Whether a column without a role varies within a period, as one of subjects would."""
    codes = [table.codes(found[role]) for role in ("session", "period") if role in found]
    moments = joint(np.zeros(len(table.cells), np.int64), *codes)
    others = table.cells.loc[:, ~table.cells.columns.isin(found.values())]
    return bool((others.groupby(moments).nunique() > 1).any(axis=None))


def _note_pooling(table: Table, unused: list[str]) -> None:
    for heading in unused:
        point, configured = plain(heading) == "point", plain(heading).startswith("sessionconfig")
        if not (point or configured or is_treatment(heading)):
            continue
        values = table.shown(table.heading(heading))
        if len(values) > 1 and point:
            raise Invalid("holds several points of a sweep. Choose one, as in --where point=0.")
        if len(values) > 1:
            what = "treatments" if is_treatment(heading) else "settings"
            table.notes.append(
                f"The {what} {listed(values)} of {heading!r} are pooled; --where picks one."
            )
