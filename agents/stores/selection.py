"""Picks the cheaper store for a group.

The two stores spend their random numbers differently, so the pick depends on nothing that may change
between runs of one history: not the number of periods or replicates, nor what is recorded.
"""

import math
from dataclasses import dataclass

from imitari.agents.environment import Environment
from imitari.agents.state.stored_traits import Cost
from imitari.agents.window import SHORT_ROW

MOST_ROW_BYTES = 2**32  # above this an urn is used wherever it can be, even if slower
USUAL_PERIODS, USUAL_RECORDS = 200, 10  # a ratio between those of short and long runs
LONGEST_SHARED_ROW = 128  # that is searched as fast as an urn is drawn from
CACHED_CELLS = 2**17


def _usual_seconds(cost: Cost) -> float:
    return USUAL_PERIODS * cost.period_seconds + USUAL_RECORDS * cost.record_seconds


@dataclass(frozen=True)
class StoreNeeds:
    """What a group asks of its store."""

    env: Environment
    size: int
    kinds: int
    common: bool
    reinforcements: float  # for each agent in a period
    unit: bool  # every lesson is worth 1
    window: float  # the mean
    widest: float
    linear: bool
    bartlett: bool
    noisy: bool
    forgets: bool
    uniform: bool  # the initial shape
    individual: bool  # each agent has its own
    one_total: bool  # given the same lessons, agents' attractions have the same sum

    @property
    def direct(self) -> bool:
        """Whether an urn can be drawn from without forming a row."""
        return self.linear and self.bartlett

    @property
    def drifts(self) -> bool:
        """Whether rows would have to change without lessons."""
        return self.forgets or (self.noisy and not self.linear)

    @property
    def stamped(self) -> bool:
        """Whether rows could learn from a table of every lesson."""
        small = max(self.env.actions, self.widest) <= SHORT_ROW
        return small and self.linear and not self.drifts

    @property
    def cached(self) -> bool:
        """Whether a row for every kind would stay in a core's cache."""
        return self.kinds * self.env.actions <= CACHED_CELLS

    @property
    def _mendable(self) -> bool:
        """Whether strategies change by an agent's own lessons alone."""
        return not (self.common or self.noisy or self.forgets)

    @property
    def _players(self) -> float:
        return self.env.players_among(self.size)

    @property
    def _width(self) -> float:
        return min(self.env.actions, 2 * self.window)

    @property
    def _cell(self) -> float:
        return 0.2 if self.linear else 1.4

    # Costs are in nanoseconds, from timings of the kernels. Only their order need be right.

    def _recounted(self, periods: int) -> float:
        """The kinds that a record looks at: if the mean is mended, twice those that have learned."""
        return self.kinds * (
            min(1, 2 * self.reinforcements * periods / 50) if self._mendable else 1
        )

    def _rows_cost(self, periods: int) -> Cost:
        actions, kinds, players = self.env.actions, self.kinds, self._players
        updates, drifts = kinds * self.reinforcements, self.drifts
        refreshes = min(players, kinds, math.inf if drifts else updates)
        stale = actions if drifts else min(actions, 8 + self._width * max(1, updates / players))
        period = updates * (6 + self._width / 4) + drifts * min(kinds, updates) * actions / 8
        period += refreshes * (20 + stale * self._cell + actions / 8)
        period += 6 * players * (not self.env.walks)
        memory = kinds * (64 + (actions + 8) * (10 if self.linear else 18))
        record = self._recounted(periods) * (10 + actions * (self._cell if drifts else 0.15))
        return Cost(period * 1e-9, record * 1e-9, memory)

    def _urns_cost(self, periods: int) -> Cost:
        actions, count = self.env.actions, 1 if self.common else self.size
        entries = min(1.5 * actions, 4 + self.reinforcements * periods)
        forming = actions * self._cell + min(entries, 30 + actions / 20) * (8 + self._width / 4)
        period = count * self.reinforcements * (15 if self.unit else 40) + self._players * (
            12 if self.direct else forming
        )
        record = count * entries if self.direct else self._recounted(periods) * forming
        return Cost(period * 1e-9, (actions + record) * 1e-9, count * (32 + 16 * entries))

    @property
    def uses_rows(self) -> bool:
        if self.env.walks or self.forgets:
            return True
        if self.direct and self.common:
            return self.kinds == 1 and self.env.actions <= LONGEST_SHARED_ROW
        if self.direct and self.cached and self.env.actions <= SHORT_ROW:
            return True
        if self.direct and self.unit:
            # Individual shapes take a row each anyway, and are slow to search outside the cache.
            narrow = self.size * self.reinforcements * self._width < 32 * self._players
            return self.individual and narrow and not self.cached
        rows, urns = self._rows_cost(USUAL_PERIODS), self._urns_cost(USUAL_PERIODS)
        return rows.bytes < MOST_ROW_BYTES and _usual_seconds(rows) < _usual_seconds(urns)

    def cost(self) -> Cost:
        return (self._rows_cost if self.uses_rows else self._urns_cost)(self.env.periods)

    @property
    def most_changes(self) -> int:
        """Mending the mean publishes an agent twice, and works out its powers with no other's."""
        if not self._mendable:
            return 0
        row = self.env.actions / 10
        summed = 3 + row * (self.uses_rows or self.individual or not self.direct)
        mended = 2 * (10 + row) + 50 * (self.uses_rows and not self.linear)
        return int(self.size * summed / mended / 1.5)
