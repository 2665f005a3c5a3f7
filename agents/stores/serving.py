"""Builds the store that a group's demand picks, and binds the cohort's calls to it."""

import numpy as np

from imitari.agents.census import publish_by_inspection
from imitari.agents.cohort import Cohort
from imitari.agents.lessons import Lessons
from imitari.agents.native.arrays import padded_rows
from imitari.agents.native.calls import Control, bind
from imitari.agents.stores import row_calls, shared_urn, short_rows, urns
from imitari.agents.stores.pool import Pool
from imitari.agents.stores.rows import Rows
from imitari.agents.stores.selection import Demand
from imitari.agents.stores.store import Traits
from imitari.agents.stores.urn_draws import Lanes, draw

KEPT_ROWS = 64  # by an urn store: twice the agents usually sampled for dispersion
MOST_KEPT_CELLS = 2**20
MOST_TICKETS = 2**18  # more would leave the cache, and be slower than a search


def serve(
    demand: Demand, cohort: Cohort, lessons: Lessons, traits: Traits, control: Control
) -> None:
    starts = (traits.weight, traits.precision, traits.shapes, cohort.tremble)
    cohort.starts_alike = all(each.shape[1] == 1 for each in starts)
    if demand.uses_rows:
        _serve_rows(demand, cohort, lessons, traits)
    else:
        _serve_urns(demand, cohort, lessons, _urns(demand, traits, control))
    if most := demand.most_changes:
        cohort.update(most_changes=most, changed=np.zeros(most, np.int32))
        cohort.withdrawn = np.zeros(demand.size, np.int32)


def _serve_rows(demand: Demand, cohort: Cohort, lessons: Lessons, traits: Traits) -> None:
    rows = Rows(traits, demand)
    for name in ("begin", "inspect", "average", "publish"):
        setattr(cohort, name, bind(getattr(row_calls, name), rows))
    cohort.choose = bind((short_rows if rows.short else row_calls).choose, rows)
    lessons.absorb = bind((short_rows if len(rows.stamps) else row_calls).absorb, rows)
    cohort.published = rows.weights
    if rows.drifts:  # ageing a row to look at it would change its rounding
        publish_by_inspection(cohort)


def _urns(demand: Demand, traits: Traits, control: Control) -> urns.Urns:
    actions, direct = demand.setting.actions, demand.direct
    count, windows = 1 if demand.common else demand.size, int(traits.window.max()) + 1
    expected = demand.lessons * demand.setting.periods
    sorts = count > 1 and windows * actions < 4 * count * min(2 + expected, actions)
    shapes = traits.shapes.shape[1] if direct and not demand.uniform else 0
    kept = min(demand.kinds, KEPT_ROWS, max(1, MOST_KEPT_CELLS // actions))
    if demand.cached and not direct:
        kept = demand.kinds
    return urns.Urns(
        traits=traits,
        pool=Pool(count, actions, expected, demand.unit and direct and count > 1, control),
        shape_cumulative=np.empty(shapes * actions),
        tickets=np.empty(MOST_TICKETS * (direct and demand.unit and count == 1), np.int32),
        bends=np.zeros(actions),
        by_window=np.zeros((windows * sorts, actions)),
        kept=padded_rows(kept, actions),
        kept_kinds=np.zeros(kept, np.int32),
        kept_counts=np.zeros(kept, np.int32),
        kept_masses=np.zeros(kept),
        pooled=direct and demand.common and demand.one_total,
        window_shares=np.zeros(windows),
        mean_shape=np.zeros(actions),
    )


def _serve_urns(demand: Demand, cohort: Cohort, lessons: Lessons, store: urns.Urns) -> None:
    cohort.update(begin=bind(urns.begin, store), inspect=bind(urns.inspect, store))
    if not demand.direct:
        cohort.choose = bind(urns.choose_from_row, store)
    elif len(store.pool.places) == 1:
        cohort.choose = bind(shared_urn.draw, store)
    else:
        cohort.choose = bind(draw, Lanes(store))
    lessons.absorb = bind(urns.absorb, store)
    publish_by_inspection(cohort)
    if demand.linear:
        cohort.update(publish=bind(urns.publish, store), published=store.kept)
    # A few kinds have their rows formed for dispersion anyway.
    if demand.direct and demand.kinds > len(store.kept):
        cohort.average = bind(urns.average_pooled if store.pooled else urns.average, store)
