"""Who played with whom."""

import numpy as np
import pandas as pd

from imitari.agents.tables import plain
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


def by_partner(
    table: Table, heading: str, periods: np.ndarray, subjects: np.ndarray, labels: pd.Index
) -> np.ndarray:
    places = {as_label(str(label)): place for place, label in enumerate(labels)}
    partners = table.each(heading, lambda text: places.get(text, len(labels)))
    own, named = np.split(joint(np.tile(periods, 2), np.append(subjects, partners)), 2)
    rows = pd.Index(own).get_indexer(named)
    table.refuse(rows < 0, heading, "is not a subject with a choice in this period.")
    wrong = (partners[rows] != subjects) | (partners == subjects)
    table.refuse(wrong, heading, "is not another subject who names this one as partner.")
    return _numbered(periods, np.minimum(subjects, partners))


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
