"""From the labels and links that a file lists to a graph on numbered nodes."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from imitari.abm.networks.network import Graph, LabelledGraph, Order
from imitari.common.cells import INTEGER, NUMBER, natural_key
from imitari.common.spec import Invalid

_EXPONENT = r"^-?\d\.\d+[eE]\+(?:0\d|1[0-4])$"
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([.,'’\s][0-9]{3})+")
_MOST_NAMES = 5

WEIGHTS = ("weight", "weights", "w", "value", "strength", "count", "tie", "link")


def labelled(
    ends: Iterable[Any], directed: bool, order: Order, ignored: list[str], hint: str = ""
) -> LabelledGraph:
    """`ends` are two columns of text, in which a row with one label is a node."""
    labels, first, second = _numbered(ends, order)
    linked = (first >= 0) & (second >= 0)
    graph = Graph.simple(first[linked], second[linked], directed)
    loops = np.count_nonzero(linked & (first == second))
    repeats = np.count_nonzero(linked) - loops - len(graph.sources)
    if loops:
        ignored.append(f"Self-loops are dropped ({loops:,}).")
    if repeats:
        reverse = "" if directed else ", in either direction,"
        ignored.append(f"A link listed again{reverse} counts once ({repeats:,} dropped).")
    return LabelledGraph(graph, labels, ignored, hint)


def _numbered(columns: Iterable[Any], order: Order) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The labels in order, and each row's two nodes, with -1 for a blank."""
    ends = pd.concat([pd.Series(column, dtype="string") for column in columns])
    codes, names = pd.factorize(ends.mask(ends == ""))
    # pandas writes 7.0 in a column that has gaps, and NumPy 7.000e+00.
    whole = names.str.removesuffix(".0")
    if whole.str.fullmatch(_EXPONENT).any():
        whole = whole.str.replace(_EXPONENT, lambda found: f"{float(found[0]):.15g}", regex=True)
    integers = whole.str.fullmatch(INTEGER).all()
    numbers, found = pd.factorize(whole.astype("int64") if integers else names, sort=True)
    labels = found.to_numpy()
    if order == "natural" and not integers:
        places = _natural_order(labels.tolist())
        numbers, labels = np.argsort(places)[numbers], labels[places]
    first, second = np.where(codes >= 0, numbers[codes], -1).reshape(2, -1)
    return labels, first, second


def _natural_order(labels: list[str]) -> list[int]:
    """Distinct numbers go by value, and so does each run of digits in other labels. Ties stay put."""
    others = [label for label in labels if not label.isdecimal()]
    if 0 < len(others) < len(labels) and all(map(_THOUSANDS.fullmatch, others)):
        raise Invalid(
            f"the label {others[0]!r} has no clear place among whole numbers. Write numbers "
            "without a thousands separator, or add order: text."
        )
    numbers = all(re.fullmatch(NUMBER, label) and "," not in label for label in labels)
    keys: list[Any] = list(map(float, labels)) if numbers else []
    if len(set(keys)) < len(labels):
        keys = list(map(natural_key, labels))
    return sorted(range(len(labels)), key=keys.__getitem__)


def not_used(what: str, names: Iterable[str]) -> list[str]:
    """A sentence that names them, unless there are none."""
    names = list(dict.fromkeys(names))
    shown = ", ".join(name[:40] for name in names[:_MOST_NAMES])
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return [f"{what} are not used: {shown}{more}."] if names else []


def weights_not_used(zeros: int = 0) -> str:
    also = f", even one of weight zero ({zeros:,})" if zeros else ""
    return f"Weights are not used: every link counts the same{also}."
