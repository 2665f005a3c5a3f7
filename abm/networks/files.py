"""Networks from an edge list, a GraphML file or a networkx graph."""

import csv
import hashlib
import io
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from imitari.abm.networks.network import NETWORKS, Graph, Network
from imitari.agents.files import Files, files_of
from imitari.agents.spec import Invalid

HEADINGS = [
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("sender", "receiver"),
    ("ego", "alter"),
    ("node1", "node2"),
    ("nodea", "nodeb"),
    ("id1", "id2"),
    ("fromnodeid", "tonodeid"),
    ("sourceid", "targetid"),
]
_INTEGER = r"0|-?[1-9]\d{0,17}"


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
    _read: Labelled = PrivateAttr()

    @model_validator(mode="after")
    def _load(self, info: ValidationInfo) -> Self:
        files = files_of(info.context)
        try:
            if self.path.lower().endswith((".graphml", ".xml")):
                self._read = files.parsed(self.path, _read_graphml, self.directed)
            else:
                self._read = files.parsed(self.path, _read_edges, bool(self.directed), self.header)
        except Invalid as error:
            raise Invalid(str(error), "path") from None
        return self

    def check(self, nodes: int) -> None:
        found = len(self._read.labels)
        if found != nodes:
            lone = (
                " List a node without links alone on a row." if found < nodes else self._read.hint
            )
            raise Invalid(
                f"{self.path} has {found} nodes, and the population has {nodes} agents. "
                f"They must be equal.{lone}",
                "path",
            )

    def mean_degree(self, nodes: int) -> float:
        return len(self._read.graph.sources) * (1 if self._read.graph.directed else 2) / nodes

    def graph(self, nodes: int, key: int) -> Graph:
        return self._read.graph

    def labels(self, nodes: int) -> np.ndarray:
        return self._read.labels


def carry(graph: Any, files: Files) -> dict[str, Any]:
    """Adds a networkx graph to a scenario's files, and returns the parameters that name it."""
    names = {node: str(node).strip() for node in graph}
    if len(set(names.values()) - {""}) < len(names):
        raise Invalid("the graph's node labels must be distinct and not blank when written as text")
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow(HEADINGS[0])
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
    whole = names.str.removesuffix(".0")  # as pandas writes a column that has gaps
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


def _read_edges(content: bytes, directed: bool, header: bool | None) -> Labelled:
    from imitari.agents.tables import HEADER_ROWS, plain, read_cells

    cells = read_cells(content, spaces=True)
    if cells.shape[1] == 1:
        raise Invalid("has one column. Separate the two ends of a link by a comma or a space.")
    columns, start = list(cells.columns[:2]), None
    for line, row in cells.head(HEADER_ROWS if header is not False else 0).map(plain).iterrows():
        named = next((pair for pair in HEADINGS if set(pair) <= set(row)), None)
        if named:
            columns, start = [row.index[row == name][0] for name in named], int(str(line)) + 1
            break
    hint = ""
    if start is None:
        numeric = cells[columns].apply(lambda c: c.str.fullmatch(r"(-?\d+(\.0)?)?")).all(axis=1)
        start = cells.index[int(bool(header))] if len(cells) > 1 else cells.index[0]
        # Words above rows that are all numbers are a header or a title.
        if header is not False and numeric.any() and numeric.loc[numeric.idxmax() :].all():
            above = cells.loc[: numeric.idxmax() - 1, columns]
            if not above.isin(set(cells.loc[numeric, columns].to_numpy().ravel()) - {""}).any(
                axis=None
            ):
                start = max(start, numeric.idxmax())
        if header is None and start == cells.index[0]:
            hint = f" If line {start} is a header, add header: true."
    body = cells.loc[start:]
    if body.empty:
        raise Invalid("has no rows under its header")
    _refuse_other_layouts(body, columns, headed=start > cells.index[0])
    return _labelled(body[columns[0]], body[columns[1]], directed, hint)


def _refuse_other_layouts(body: Any, columns: list[int], headed: bool) -> None:
    """Further columns are ignored, which would misread an adjacency list or a matrix."""
    rest = body.drop(columns=columns)
    if rest.empty or (headed and len(rest.columns) < len(body) - 2):
        return
    widths = (rest != "").sum(axis=1)
    attributes = rest.iloc[:, 0].str.startswith("{")  # as networkx writes them
    linked = widths[(body[columns[1]] != "") & ~attributes]
    if linked.nunique() > 1 or (linked >= max(2, len(body) - 2)).any():
        raise Invalid(
            f"line {linked.idxmax()} looks like an adjacency list or matrix, or has a label with a "
            "space. Give one link a row, with commas, under the header source,target."
        )
