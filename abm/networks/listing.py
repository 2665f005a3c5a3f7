"""From the labels and links that a file lists to a graph on numbered nodes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from imitari.abm.networks.network import Graph
from imitari.common.spec import Invalid

_INTEGER = r"0|-?[1-9]\d{0,17}"
_EXPONENT = r"^-?\d\.\d+[eE]\+(?:0\d|1[0-4])$"
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([.,'’\s][0-9]{3})+")
_DIGITS = re.compile(r"0*([0-9]+)")
_MOST_NAMES = 5

WEIGHTS = ("weight", "weights", "w", "value", "strength", "count", "tie", "link")

Order = Literal["natural", "text"]


@dataclass(frozen=True)
class Listing:
    """What a reader found: two columns of text, in which a row with one label is a node."""

    sources: Any  # a pandas Series, indexed by line
    targets: Any
    directed: bool
    ignored: Sequence[str] = ()
    hint: str = ""  # what may explain a wrong number of nodes


@dataclass(frozen=True)
class Labelled:
    """Nodes are numbered in the order of their labels, so the order of a file's rows is immaterial."""

    graph: Graph
    labels: np.ndarray
    ignored: list[str]
    hint: str


def labelled(listing: Listing, order: Order) -> Labelled:
    labels, first, second = _numbered(listing, order)
    linked = (first >= 0) & (second >= 0)
    graph = Graph.simple(first[linked], second[linked], listing.directed)
    loops = np.count_nonzero(linked & (first == second))
    repeats = np.count_nonzero(linked) - loops - len(graph.sources)
    ignored = list(listing.ignored)
    if loops:
        ignored.append(f"Self-loops are dropped ({loops:,}).")
    if repeats:
        reverse = "" if listing.directed else ", in either direction,"
        ignored.append(f"A link listed again{reverse} counts once ({repeats:,} dropped).")
    return Labelled(graph, labels, ignored, listing.hint)


def _numbered(listing: Listing, order: Order) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The labels in order, and each row's two nodes, with -1 for a blank."""
    import pandas as pd

    ends = pd.concat([pd.Series(end, dtype="string") for end in (listing.sources, listing.targets)])
    codes, names = pd.factorize(ends.mask(ends == ""))
    # pandas writes 7.0 in a column that has gaps, and NumPy 7.000e+00.
    whole = names.str.removesuffix(".0")
    if whole.str.fullmatch(_EXPONENT).any():
        whole = whole.str.replace(_EXPONENT, lambda found: f"{float(found[0]):.15g}", regex=True)
    integers = whole.str.fullmatch(_INTEGER).all()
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
    keys: list[Any] = list(map(float, labels)) if all(map(_NUMBER.fullmatch, labels)) else []
    if len(set(keys)) < len(labels):
        # Behind its length, a run of digits compares as its number does.
        keys = [_DIGITS.sub(lambda run: f"0{len(run[1]):09}{run[1]}", label) for label in labels]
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
