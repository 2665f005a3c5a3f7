"""Stands a few weighted kinds of agent in for a group's distribution of traits."""

import heapq
from dataclasses import dataclass

import numpy as np

from imitari.agents.distributions import Column, Distribution
from imitari.agents.traits import Trait

MOST_VALUES = 32  # of one trait


@dataclass(frozen=True)
class Kinds:
    traits: dict[str, np.ndarray]
    shares: np.ndarray
    exact: bool


def kinds_of(traits: dict[str, Trait], most: int) -> Kinds:
    """Every combination of the traits' values, or of the means of their quantile ranges."""
    factors = sorted(_factors(traits), key=lambda factor: len(factor[2]))
    columns = {
        n: np.array([float(t)]) for n, t in traits.items() if not isinstance(t, Distribution)
    }
    shares, exact = np.ones(1), True
    for done, (names, points, weights) in enumerate(factors):
        room = int((most / len(shares)) ** (1 / (len(factors) - done)) + 1e-9)
        room = max(2, min(room, MOST_VALUES * len(names)))
        if len(points) > room:
            (points, weights), exact = _merged(points, weights, room), False
        columns = {name: np.repeat(values, len(points)) for name, values in columns.items()}
        columns |= {name: np.tile(points[:, i], len(shares)) for i, name in enumerate(names)}
        shares = np.outer(shares, weights).ravel()
    return Kinds(columns, shares, exact)


def _factors(traits: dict[str, Trait]) -> list[tuple[list[str], np.ndarray, np.ndarray]]:
    """Independent sets of traits, each with its weighted points. Columns of files go by row."""
    factors = []
    for name, trait in traits.items():
        if isinstance(trait, Distribution) and not isinstance(trait, Column):
            values, weights = trait.points()
            factors.append(([name], values[:, np.newaxis], weights))
    for resample in (False, True):
        read = {
            n: t.rows for n, t in traits.items() if isinstance(t, Column) and t.resample == resample
        }
        if read:
            count = max(map(len, read.values()))
            rows = np.hstack(
                [each[np.arange(count) * len(each) // count] for each in read.values()]
            )
            points, repeats = np.unique(rows, axis=0, return_counts=True)
            factors.append((list(read), points, repeats / count))
    return factors


def _merged(points: np.ndarray, weights: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """Halves the heaviest cell along its widest trait, until there are enough cells."""
    spread = np.ptp(points, axis=0) + 1e-300
    heap = [(-1.0, 0, np.arange(len(points)))]
    while len(heap) < cells:
        cell = heapq.heappop(heap)[2]
        cell = cell[np.argsort(points[cell, np.argmax(np.ptp(points[cell], axis=0) / spread)])]
        mass = np.cumsum(weights[cell])
        for half in np.split(cell, [1 + np.argmin(abs(mass[:-1] - mass[-1] / 2))]):
            heapq.heappush(heap, (-weights[half].sum() * (len(half) > 1), int(half[0]), half))
    masses = np.array([weights[cell].sum() for *_, cell in heap])
    return np.array([weights[cell] @ points[cell] for *_, cell in heap]) / masses[:, None], masses
