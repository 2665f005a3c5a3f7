"""Builds the store that a group's demand picks, and binds the cohort's calls to it."""

import numpy as np

from imitari.agents.state.group import GroupState
from imitari.agents.state.mean_strategy import publish_by_inspection
from imitari.agents.state.reinforcements import Reinforcements
from imitari.agents.state.stored_traits import Traits
from imitari.agents.stores import row_calls, shared_urn, short_rows, urns
from imitari.agents.stores.pool import Pool
from imitari.agents.stores.rows import Rows
from imitari.agents.stores.selection import StoreNeeds
from imitari.agents.stores.urn_draws import Lanes, draw
from imitari.native import Control, bind
from imitari.native.arrays import padded_rows

KEPT_ROWS = 64  # by an urn store: twice the agents usually sampled for dispersion
MOST_KEPT_CELLS = 2**20
MOST_TICKETS = 2**18  # more would leave the cache, and be slower than a search


def serve(
    needs: StoreNeeds,
    group: GroupState,
    reinforcements: Reinforcements,
    traits: Traits,
    control: Control,
) -> None:
    starts = (traits.weight, traits.precision, traits.shapes, group.tremble)
    group.starts_alike = all(each.shape[1] == 1 for each in starts)
    if needs.uses_rows:
        _serve_rows(needs, group, reinforcements, traits)
    else:
        _serve_urns(needs, group, reinforcements, _urns(needs, traits, control))
    if most := needs.most_changes:
        group.update(most_changes=most, changed=np.zeros(most, np.int32))
        group.withdrawn = np.zeros(needs.size, np.int32)


def _serve_rows(
    needs: StoreNeeds, group: GroupState, reinforcements: Reinforcements, traits: Traits
) -> None:
    rows = Rows(traits, needs)
    for name in ("begin", "inspect", "average", "publish"):
        setattr(group, name, bind(getattr(row_calls, name), rows))
    group.choose = bind((short_rows if rows.short else row_calls).choose, rows)
    reinforcements.apply = bind((short_rows if len(rows.stamps) else row_calls).apply, rows)
    group.published = rows.weights
    if rows.drifts:  # ageing a row to look at it would change its rounding
        publish_by_inspection(group)


def _urns(needs: StoreNeeds, traits: Traits, control: Control) -> urns.Urns:
    actions, direct = needs.env.actions, needs.direct
    count, windows = 1 if needs.common else needs.size, int(traits.window.max()) + 1
    expected = needs.reinforcements * needs.env.periods
    sorts = count > 1 and windows * actions < 4 * count * min(2 + expected, actions)
    shapes = traits.shapes.shape[1] if direct and not needs.uniform else 0
    kept = min(needs.kinds, KEPT_ROWS, max(1, MOST_KEPT_CELLS // actions))
    if needs.cached and not direct:
        kept = needs.kinds
    return urns.Urns(
        traits=traits,
        pool=Pool(count, actions, expected, needs.unit and direct and count > 1, control),
        shape_cumulative=np.empty(shapes * actions),
        tickets=np.empty(MOST_TICKETS * (direct and needs.unit and count == 1), np.int32),
        bends=np.zeros(actions),
        by_window=np.zeros((windows * sorts, actions)),
        kept=padded_rows(kept, actions),
        kept_kinds=np.zeros(kept, np.int32),
        kept_counts=np.zeros(kept, np.int32),
        kept_masses=np.zeros(kept),
        pooled=direct and needs.common and needs.one_total,
        window_shares=np.zeros(windows),
        mean_shape=np.zeros(actions),
    )


def _serve_urns(
    needs: StoreNeeds, group: GroupState, reinforcements: Reinforcements, store: urns.Urns
) -> None:
    group.update(begin=bind(urns.begin, store), inspect=bind(urns.inspect, store))
    if not needs.direct:
        group.choose = bind(urns.choose_from_row, store)
    elif len(store.pool.places) == 1:
        group.choose = bind(shared_urn.draw, store)
    else:
        group.choose = bind(draw, Lanes(store))
    reinforcements.apply = bind(urns.apply, store)
    publish_by_inspection(group)
    if needs.linear:
        group.update(publish=bind(urns.publish, store), published=store.kept)
    # A few kinds have their rows formed for dispersion anyway.
    if needs.direct and needs.kinds > len(store.kept):
        group.average = bind(urns.average_pooled if store.pooled else urns.average, store)
