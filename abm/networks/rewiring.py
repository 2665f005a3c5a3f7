"""Moves the links of a ring at random, as Watts and Strogatz do, at any density."""

import numpy as np

from imitari.native import entry, inline
from imitari.native.random import hash64, randint, uniform

_MOST_TRIES = 64  # expected; beyond it, a free node is found by counting. Seeds depend on it
_FEW_NODES = 256  # among so few, trying is always fast enough


def rewire(seen: np.ndarray, chance: float, directed: bool, key: int) -> None:
    """`seen` has a row for each node, and is changed in place."""
    nodes, each = seen.shape
    # A bit for each pair says at once whether it is linked, where that takes little more memory.
    tabled = nodes <= 2 * _MOST_TRIES * each
    _rewire(seen, np.zeros((nodes * tabled, nodes // 64 + 1), np.uint64), chance, directed, key)


@entry
def _rewire(seen: np.ndarray, free: np.ndarray, chance: float, directed: bool, key: int) -> None:
    nodes, each = seen.shape
    degrees = np.full(nodes, each if directed else 2 * each)
    for node in range(len(free)):
        for ahead in range(1 if directed else 1 + each, nodes - each):
            _flip(free, node, (node + ahead) % nodes)
    for link in range(each):
        for node in range(nodes):
            random, choices = hash64(key, link * nodes + node), nodes - 1 - degrees[node]
            if uniform(random) >= chance or choices == 0:
                continue
            random = hash64(random, 0)
            if len(free) > _FEW_NODES and choices * _MOST_TRIES < nodes:
                other = _nth_free(free, node, randint(random, choices))
            else:
                while not _is_free(seen, free, node, randint(random, nodes), directed):
                    random = hash64(random, 0)
                other = randint(random, nodes)
            if len(free):
                _flip_link(free, node, seen[node, link], directed)
                _flip_link(free, node, other, directed)
            degrees[seen[node, link]] -= not directed
            degrees[other] += not directed
            seen[node, link] = other


@inline
def _bit(other: int) -> np.uint64:
    return np.uint64(1) << np.uint64(other & 63)


@inline
def _flip(free: np.ndarray, node: int, other: int) -> None:
    free[node, other >> 6] ^= _bit(other)


@inline
def _flip_link(free: np.ndarray, node: int, other: int, directed: bool) -> None:
    _flip(free, node, other)
    if not directed:
        _flip(free, other, node)


@inline
def _is_free(seen: np.ndarray, free: np.ndarray, node: int, other: int, directed: bool) -> bool:
    if len(free):
        return bool(free[node, other >> 6] & _bit(other))
    taken = other == node
    for i in range(seen.shape[1]):
        taken |= seen[node, i] == other or (not directed and seen[other, i] == node)
    return not taken


@inline
def _nth_free(free: np.ndarray, node: int, skipped: int) -> int:
    for place in range(free.shape[1]):
        word = free[node, place]
        while word and skipped:
            word, skipped = word & (word - np.uint64(1)), skipped - 1
        if word:
            other = 64 * place
            while not word & _bit(other):
                other += 1
            return other
    return -1
