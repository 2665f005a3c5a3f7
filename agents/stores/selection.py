"""Picks the cheaper store for a group.

The two stores spend their random numbers differently, so the pick depends on nothing that may change
between runs of one history: not the number of periods or replicates, nor what is recorded.
"""

import math
from dataclasses import dataclass

import numpy as np

from imitari.agents.census import publish_by_inspection
from imitari.agents.cohort import Cohort
from imitari.agents.lessons import Lessons
from imitari.agents.native.arrays import padded_rows
from imitari.agents.native.calls import Control, bind
from imitari.agents.setting import Setting
from imitari.agents.stores import row_calls, urns
from imitari.agents.stores.pool import Pool
from imitari.agents.stores.rows import Rows
from imitari.agents.stores.store import Cost, Traits
from imitari.agents.stores.urn_draws import Lanes, draw

MOST_ROW_BYTES = 2**32  # above this an urn is used wherever it can be, even if slower
USUAL_PERIODS = 200
CACHED_CELLS = 2**17  # about what a core keeps at hand
KEPT_ROWS, MOST_KEPT_CELLS = 64, 2**22  # of an urn store; twice the agents sampled for dispersion


@dataclass(frozen=True)
class Demand:
    """What a group asks of its store."""

    setting: Setting
    size: int
    kinds: int
    common: bool
    lessons: float  # for each agent in a period
    unit: bool  # every lesson is worth 1
    window: float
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
    def _players(self) -> float:
        return self.setting.players_among(self.size)

    @property
    def _width(self) -> float:
        return min(self.setting.actions, 2 * self.window)

    @property
    def _cell(self) -> float:
        return 0.2 if self.linear else 1.4

    # Costs are in nanoseconds, from timings of the kernels. Only their order need be right.

    def _rows_cost(self) -> Cost:
        actions, kinds, players = self.setting.actions, self.kinds, self._players
        updates, drifts = kinds * self.lessons, self.noisy or self.forgets
        refreshes = min(players, kinds, math.inf if drifts else updates)
        stale = actions if drifts else min(actions, 8 + self._width * max(1, updates / players))
        period = updates * (6 + self._width / 4) + drifts * min(kinds, updates) * actions / 8
        period += refreshes * (20 + stale * self._cell + actions / 8)
        period += 6 * players * (not self.setting.walks)
        memory = kinds * (64 + (actions + 8) * (10 if self.linear else 18))
        return Cost(period * 1e-9, kinds * (10 + actions * self._cell) * 1e-9, memory)

    def _urns_cost(self, periods: int) -> Cost:
        actions, count = self.setting.actions, 1 if self.common else self.size
        entries = min(1.5 * actions, 4 + self.lessons * periods)
        forming = actions * self._cell + min(entries, 30 + actions / 20) * (8 + self._width / 4)
        period = count * self.lessons * (15 if self.unit else 40) + self._players * (
            12 if self.direct else forming
        )
        record = count * entries if self.direct else self.kinds * forming
        return Cost(period * 1e-9, (actions + record) * 1e-9, count * (32 + 16 * entries))

    @property
    def uses_rows(self) -> bool:
        import os

        if os.environ.get("ST") and not (self.setting.walks or self.forgets):
            return os.environ["ST"] == "r"
        if self.setting.walks or self.forgets:
            return True
        if self.direct and self.common:
            return self.kinds == 1
        if self.direct and self.unit:
            # Individual shapes take a row each anyway, and one that is out of the cache is slow to search.
            large = self.individual and self.size * self.setting.actions > CACHED_CELLS
            return large and self.size * self.lessons * self._width < 32 * self._players
        rows = self._rows_cost()
        return rows.bytes < MOST_ROW_BYTES and rows < self._urns_cost(USUAL_PERIODS)

    def cost(self) -> Cost:
        return self._rows_cost() if self.uses_rows else self._urns_cost(self.setting.periods)

    @property
    def _most_changes(self) -> int:
        """Mending the mean publishes an agent twice."""
        if self.common or self.noisy or self.forgets:
            return 0
        if self.uses_rows or not self.direct or self.individual:
            return self.size // 3
        return int(self.size / (12 + self.setting.actions / 10))

    def serve(self, cohort: Cohort, lessons: Lessons, traits: Traits, control: Control) -> None:
        starts = (traits.weight, traits.precision, traits.shapes, cohort.tremble)
        cohort.starts_alike = all(each.shape[1] == 1 for each in starts)
        if self.uses_rows:
            rows = Rows(traits, self.kinds, self.setting.actions, self.noisy, self.forgets)
            row_calls.serve(rows, cohort, lessons)
        else:
            self._serve_urns(cohort, lessons, traits, control)
        if most := self._most_changes:
            cohort.update(most_changes=most, changed=np.zeros(most, np.int32))
            cohort.withdrawn = np.zeros(self.size, np.int32)

    def _serve_urns(
        self, cohort: Cohort, lessons: Lessons, traits: Traits, control: Control
    ) -> None:
        actions = self.setting.actions
        count, windows = 1 if self.common else self.size, int(traits.window.max()) + 1
        expected = self.lessons * self.setting.periods
        unit = self.unit and self.direct and count > 1
        shapes = traits.shapes.shape[1] if self.direct and not self.uniform else 0
        kept = min(self.kinds, max(1, min(KEPT_ROWS, MOST_KEPT_CELLS // actions)))
        if not self.direct and self.kinds * actions <= CACHED_CELLS:
            kept = self.kinds
        store = urns.Urns(
            traits=traits,
            pool=Pool(count, actions, expected, unit, control),
            shape_cumulative=np.empty(shapes * actions),
            bends=np.zeros(actions),
            by_window=np.zeros((windows * (windows * actions < 8 * count), actions)),
            kept=padded_rows(kept, actions),
            kept_kinds=np.zeros(kept, np.int32),
            kept_counts=np.zeros(kept, np.int32),
            kept_masses=np.zeros(kept),
            pooled=self.direct and self.common and self.one_total,
            window_shares=np.zeros(windows),
            mean_shape=np.zeros(actions),
        )
        cohort.update(
            begin=bind(urns.begin, store),
            choose=bind(draw, Lanes(store)) if self.direct else bind(urns.choose_from_row, store),
            inspect=bind(urns.inspect, store),
        )
        publish_by_inspection(cohort)
        if self.linear:
            cohort.update(publish=bind(urns.publish, store), published=store.kept)
        if self.direct and self.kinds > min(kept, 32 if self.common else 0):
            cohort.average = bind(urns.average_pooled if store.pooled else urns.average, store)
        lessons.absorb = bind(urns.absorb, store)
