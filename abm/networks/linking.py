"""The kernels that lay out the links of generated networks.

A random network is drawn for every replicate, and networkx takes longer to build a graph than the
engine takes to run on it.
"""

import numpy as np

from imitari.abm.networks.network import Graph
from imitari.native import entry
from imitari.native.random import geometric, geometric_scale, hash64, randint


def block_graph(
    sizes: np.ndarray, within: float, between: float, directed: bool, key: int
) -> Graph:
    ends = np.empty((2, 0), np.int32)
    arguments = (np.cumsum(sizes), within, between, directed, key)
    ends = np.empty((2, _link_blocks(ends, *arguments)), np.int32)
    _link_blocks(ends, *arguments)
    return Graph(ends[0], ends[1], directed)


@entry
def _link_blocks(
    ends: np.ndarray, stops: np.ndarray, within: float, between: float, directed: bool, key: int
) -> int:
    """Counts the links, and stores those that `ends` has room for. It skips from link to link."""
    count = start = 0
    for stop in stops:
        for node in range(start, stop):
            for part in range(4 if directed else 2):
                low, high = ((0, start), (start, node), (node + 1, stop), (stop, stops[-1]))[part]
                chance = within if 0 < part < 3 else between
                if chance > 0 and low < high:
                    part_key, scale = hash64(key, 4 * node + part), geometric_scale(chance)
                    other = low - 1 + geometric(hash64(part_key, -1), scale)
                    while other < high:
                        if count < ends.shape[1]:
                            ends[0, count], ends[1, count] = other, node
                        count += 1
                        other += geometric(hash64(part_key, other), scale)
        start = stop
    return count


@entry
def link_ring(seen: np.ndarray, watchers: np.ndarray, nodes: int, each: int) -> None:
    for node in range(nodes):
        for link in range(each):
            other = node - 1 - link
            seen[node * each + link] = other if other >= 0 else other + nodes
            watchers[node * each + link] = node


@entry
def attach(ends: np.ndarray, each: int, chosen_by: np.ndarray, key: int) -> None:
    """Starts from a star. A random end of a random link is a node drawn by its number of links."""
    for link in range(len(ends)):
        node, older, random = each + link // each, link // each * each, hash64(key, link)
        other = link
        while older:
            end = randint(random, 2 * older)
            other, random = ends[end >> 1, end & 1], hash64(random, 0)
            if chosen_by[other] != node:
                break
        ends[link, 0], ends[link, 1], chosen_by[other] = other, node, node
