"""Which agents the network view shows, and where."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csgraph

from imitari.abm.model import LearningModel

MOST_NODES = 1000
MOST_LINKS = 6000
PIVOTS = 30
RELAXATIONS = 30
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class NetworkLayout(NamedTuple):
    agents: np.ndarray
    places: np.ndarray  # (node, 2), between -1 and 1
    links: np.ndarray  # (link, 2), as indices into `agents`
    note: str


def evenly(count: int, most: int) -> np.ndarray:
    """At most `most` indices, spread over `range(count)`."""
    shown = min(count, most)
    return (2 * np.arange(shown) + 1) * count // (2 * shown)


def lay_out(model: LearningModel) -> NetworkLayout:
    size, network = model.setup.size, model.setup.information.network
    sources, targets = model.links if model.setup.network else ((), ())
    sampled = f"{MOST_NODES:,} of {size:,} agents" * (size > MOST_NODES)
    if not len(sources):
        agents = evenly(size, MOST_NODES)
        seen = "everyone sees everyone" if network == "complete" else "no links"
        return NetworkLayout(
            agents, _disc(len(agents)), np.empty((0, 2), int), _said(seen, sampled)
        )

    graph = coo_array((np.ones(len(sources), np.int8), (sources, targets)), (size, size)).tocsr()
    agents = _patch(graph) if sampled else np.arange(size)
    graph = graph[agents][:, agents]
    links = np.unique(np.sort(np.column_stack(graph.nonzero()), axis=1), axis=0)
    thinned = f"{MOST_LINKS:,} of {len(links):,} links" * (len(links) > MOST_LINKS)
    note = _said(sampled and f"a neighbourhood of {sampled}", thinned)
    return NetworkLayout(agents, _stress_layout(graph), links[evenly(len(links), MOST_LINKS)], note)


def _said(*parts: str) -> str:
    return "; ".join(filter(None, parts))


def _disc(count: int) -> np.ndarray:
    """A sunflower, filled from left to right so that each group stays together."""
    index = np.arange(count)
    points = np.sqrt((index + 0.5) / count) * np.exp(1j * GOLDEN_ANGLE * index)
    points = np.sort_complex(points)
    return np.column_stack([points.real, points.imag])


def _patch(graph: object) -> np.ndarray:
    """The agents nearest to one of the largest component, then others if those are too few."""
    component = csgraph.connected_components(graph, directed=False)[1]
    inside = component == np.bincount(component).argmax()
    near = csgraph.breadth_first_order(graph, inside.argmax(), directed=False)[0]
    others = np.flatnonzero(~inside)
    return np.concatenate([near, others[np.argsort(component[others])]])[:MOST_NODES]


def _stress_layout(graph: object) -> np.ndarray:
    """Places nodes about as far apart as they are in the graph, starting from pivot scaling."""
    hops = csgraph.shortest_path(graph, "D", directed=False, unweighted=True).astype(np.float32)
    hops = np.minimum(hops, hops[np.isfinite(hops)].max() + 1)
    squares = hops[:, evenly(len(hops), PIVOTS)] ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    start = np.linalg.svd(centred, full_matrices=False)[0][:, :2] @ [1, 1j]
    jitter = np.random.default_rng(0).normal(size=(len(hops), 2)) @ [0.3, 0.3j]
    points = (start * hops.mean() * np.sqrt(len(hops)) / 2 + jitter).astype(np.complex64)

    np.fill_diagonal(hops, np.inf)
    pushes = 1 / hops
    weights = pushes**2
    pulls, total = weights.astype(np.complex64), weights.sum(axis=1)
    for _ in range(RELAXATIONS):
        apart = points[:, np.newaxis] - points
        pushed = (apart * (pushes / (np.abs(apart) + 1e-6))).sum(axis=1)
        points = (points + 3 * (pulls @ points + pushed) / total) / 4
    places = np.column_stack([points.real, points.imag])
    places -= (places.max(axis=0) + places.min(axis=0)) / 2
    return places / np.abs(places).max()
