"""Networks from an edge list, a GraphML file or a networkx graph."""

import csv
import hashlib
import io
import unicodedata
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from imitari.abm.networks.network import NETWORKS, Graph, Network
from imitari.agents.files import Files, files_of
from imitari.agents.spec import Invalid

_INTEGER = r"0|-?[1-9]\d{0,17}"
_EXPONENT = r"^-?\d\.\d+[eE]\+(?:0\d|1[0-4])$"

Position = Annotated[int, Field(ge=1)]


@dataclass(frozen=True)
class Labelled:
    """Nodes are numbered in the order of their labels, so the order of a file's rows is immaterial."""

    graph: Graph
    labels: np.ndarray
    hint: str = ""  # what may explain a wrong number of nodes


@NETWORKS.add
class FromFile(Network):
    """An edge list (a row u, v means that v sees u; a lone label is a node), or GraphML."""

    type: Literal["file"] = "file"
    path: str = Field(description="Relative to the scenario. GraphML ends in .graphml or .xml.")
    directed: bool | None = Field(None, description="By default false, or as the GraphML says.")
    header: bool | None = Field(None, description="Whether the first row names the columns.")
    columns: tuple[str, str] | tuple[Position, Position] | None = Field(
        None, description="The two columns of an edge list, by heading or by number from 1."
    )
    _read: Labelled = PrivateAttr()

    @model_validator(mode="after")
    def _load(self, info: ValidationInfo) -> Self:
        files = files_of(info.context)
        try:
            if self.path.lower().endswith((".graphml", ".xml")):
                self._read = files.parsed(self.path, _read_graphml, self.directed)
            else:
                options = bool(self.directed), self.header, self.columns
                self._read = files.parsed(self.path, _read_edges, *options)
        except Invalid as error:
            raise Invalid(str(error), "path") from None
        return self

    def check(self, nodes: int) -> None:
        found = len(self._read.labels)
        if found != nodes:
            mend = " List a node without links alone on a row."
            if found > nodes:
                mend = _suspects(self._read.labels) + self._read.hint
            raise Invalid(
                f"{self.path} has {found} nodes, and the population has {nodes} agents. "
                f"They must be equal.{mend}",
                "path",
            )

    def mean_degree(self, nodes: int) -> float:
        return len(self._read.graph.sources) * (1 if self._read.graph.directed else 2) / nodes

    def graph(self, nodes: int, key: int) -> Graph:
        return self._read.graph

    def labels(self, nodes: int) -> np.ndarray:
        return self._read.labels


def _suspects(labels: np.ndarray) -> str:
    """Names labels that look like slips of the pen."""
    if labels.dtype.kind == "i":
        return ""
    words = [label for label in labels if not label.isdecimal()]
    if 0 < len(words) <= 2 < len(labels) - len(words):
        return f" Is {words[0]!r} meant to be a node?"
    seen: dict[str, str] = {}
    for label in labels:
        other = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().strip("."), label)
        if other != label:
            return f" Are {other!r} and {label!r} meant to be one node?"
    return ""


def carry(graph: Any, files: Files) -> dict[str, Any]:
    """Adds a networkx graph to a scenario's files, and returns the parameters that name it."""
    names = {node: " ".join(str(node).splitlines()).strip() for node in graph}
    if len(set(names.values()) - {""}) < len(names):
        raise Invalid("the graph's node labels must be distinct and not blank when written as text")
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(["source", "target"])
    writer.writerows((name, "") for name in names.values())
    writer.writerows((names[u], names[v]) for u, v in graph.edges())
    content = text.getvalue().encode()
    path = f"graph-{hashlib.sha256(content).hexdigest()[:12]}.csv"
    files.contents[path] = content
    return {"type": "file", "path": path, "directed": graph.is_directed(), "header": True}


def _labelled(sources: Any, targets: Any, directed: bool, hint: str = "") -> Labelled:
    """From two columns of text, in which a row with one label is a node."""
    import pandas as pd

    ends = pd.concat([pd.Series(sources, dtype="string"), pd.Series(targets, dtype="string")])
    codes, names = pd.factorize(ends.mask(ends == ""))
    # pandas writes 7.0 in a column that has gaps, and NumPy 7.000e+00.
    whole = names.str.removesuffix(".0")
    if whole.str.fullmatch(_EXPONENT).any():
        whole = whole.str.replace(_EXPONENT, lambda found: f"{float(found[0]):.15g}", regex=True)
    if whole.str.fullmatch(_INTEGER).all():
        names = whole.astype("int64")
    numbers, labels = pd.factorize(names, sort=True)
    first, second = np.where(codes >= 0, numbers[codes], -1).reshape(2, -1)
    linked = (first >= 0) & (second >= 0)
    return Labelled(Graph.simple(first[linked], second[linked], directed), labels.to_numpy(), hint)


def _read_graphml(content: bytes, directed: bool | None) -> Labelled:
    import networkx as nx

    try:
        graph = nx.read_graphml(io.BytesIO(content))
    except (SyntaxError, ValueError, LookupError, nx.NetworkXError) as error:
        raise Invalid(f"is not valid GraphML: {error}") from None
    if not graph:
        raise Invalid("has no nodes")
    one_way = graph.is_directed() and directed is not False
    rows = [*graph.edges(), *((node, "") for node in graph)]
    return _labelled([u for u, _ in rows], [v for _, v in rows], one_way)


def _read_edges(content: bytes, directed: bool, header: bool | None, columns: Any) -> Labelled:
    from imitari.abm.networks.edge_list import read_links  # pandas is slow to import

    sources, targets, hint = read_links(content, header, columns)
    return _labelled(sources, targets, directed, hint)
