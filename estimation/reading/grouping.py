"""Who played with whom."""

import re

import numpy as np
import pandas as pd

from imitari.common.cells import plain
from imitari.estimation.reading.table import Table, as_label


def joint(*codes: np.ndarray) -> np.ndarray:
    """One integer for each row, which sorts as the codes, none negative, do together."""
    key = codes[0].astype(np.int64)
    for each in codes[1:]:
        if (int(key.max()) + 1) * (int(each.max()) + 1) >= 2**63:
            key, each = (pd.factorize(values, sort=True)[0] for values in (key, each))
        key = key * (int(each.max()) + 1) + each
    return key


def _numbered(periods: np.ndarray, *codes: np.ndarray) -> np.ndarray:
    """From 1 in each period."""
    ranks = pd.Series(pd.factorize(joint(periods, *codes), sort=True)[0])
    return (ranks - ranks.groupby(periods).transform("min")).to_numpy() + 1


def by_label(table: Table, heading: str, periods: np.ndarray) -> np.ndarray:
    codes, labels = table.labels(heading)
    if plain(heading).startswith("pair"):
        third = pd.Series(codes).groupby(joint(periods, codes)).cumcount().to_numpy() > 1
        table.refuse(third, heading, "already has two players. Check the column of sessions.")
    return labels.to_numpy()[codes] if labels.dtype.kind == "i" else _numbered(periods, codes)


def _named(cell: str, subjects: set[str]) -> list[str]:
    """The subjects in a cell such as 3, or a list such as [3, 5] or ID3; ID5."""
    cell = cell.strip("[](){} ")
    if cell in subjects:
        return [cell]
    numbers = [str(int(each)) for each in re.findall(r"\d{1,18}", cell)]
    readings = [re.split(r"[,;|]", cell), [cell], cell.split()]
    readings += [numbers] if re.fullmatch(r"([^\W\d]+ ?\d+[,;| ]*)+", cell) else []
    named = ([as_label(each.strip("'\" ")) for each in reading] for reading in readings)
    return next((each for each in named if each and subjects.issuperset(each)), [])


def members(table: Table, partners: str, subjects: str) -> tuple[np.ndarray, np.ndarray]:
    """By row: a code for the set of a subject and those it names, and its size, 1 for nobody."""
    (lists, cells), (own, names) = table.distinct(partners), table.distinct(subjects)
    labels = list(map(as_label, names))
    known = set(labels)
    named = [_named(cell, known) for cell in cells]
    pair_of, pairs = pd.factorize(lists * len(labels) + own)
    sets = [frozenset([labels[pair % len(labels)], *named[pair // len(labels)]]) for pair in pairs]
    return pd.factorize(pd.Series(sets))[0][pair_of], np.array(list(map(len, sets)))[pair_of]


def by_partner(
    table: Table, heading: str, subject: str, periods: np.ndarray, subjects: np.ndarray
) -> np.ndarray:
    sets, sizes = members(table, heading, subject)
    table.refuse(sizes < 2, heading, "does not name other subjects with a choice.")
    together = pd.Series(subjects).groupby(joint(periods, sets))
    why = "names subjects who have no choice in this period, or do not name the same round."
    table.refuse(together.transform("size").to_numpy() != sizes, heading, why)
    return _numbered(periods, together.transform("min").to_numpy())


def by_partner_action(
    table: Table,
    heading: str,
    periods: np.ndarray,
    subjects: np.ndarray,
    actions: np.ndarray,
    others: np.ndarray,
) -> np.ndarray:
    """Where several pairs played alike, any way of matching them gives each the same sight."""
    own, other = np.split(pd.factorize(np.append(actions, others), sort=True)[0], 2)
    kinds, alike = joint(periods, np.minimum(own, other), np.maximum(own, other)), own == other
    turns = pd.Series(subjects).groupby(joint(kinds, own > other)).rank("first").to_numpy(int) - 1
    pairs = joint(kinds, np.where(alike, turns // 2, turns))
    single = ~pd.Series(pairs).duplicated(keep=False).to_numpy()
    table.refuse(single, heading, "matches no other subject's row in this period.")
    return _numbered(periods, pairs)
