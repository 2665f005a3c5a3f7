"""Playing a small round period after period, where all share one row and learn from the winner.

Such a period is less work than the engine's steps are to set up. This loop makes the same draws, so
the history is the same, and it serves for the periods whose players nobody asks for.
"""

import numpy as np

from imitari.abm.engine import CHOICES, GAME, World
from imitari.abm.setup import Setup
from imitari.agents.cohort import Cohort
from imitari.agents.cumulative import Cumulative
from imitari.agents.native.arrays import BLOCK, Floats, Ints, padded_rows, span, unsigned
from imitari.agents.native.calls import Call, Method, bind, invoke
from imitari.agents.native.elementary import SMALLEST_NORMAL
from imitari.agents.native.jit import inline, spliced
from imitari.agents.native.random import bits, uniform
from imitari.agents.native.struct import Struct
from imitari.agents.native.vectors import (
    accumulate_blocks,
    block_sum,
    count_up_to,
    if_less,
    last_of,
    load,
    rising,
    running_sums,
    store,
)
from imitari.agents.stores.rows import Rows, noise_of, refresh, reinforce
from imitari.agents.stores.short_rows import action_at, stamp

MOST_PLAYERS, MOST_ACTIONS = 12, 128
_LEAST_ODDS = 32  # of the total to the slack, for old weights to be worth a try


class Sprint(Struct):
    rows: Rows
    weighed: Floats  # the attractions when their powers were last taken
    running: Floats  # the running sums of those powers
    one: Floats  # the amount of every lesson


def sprint_for(setup: Setup, world: World) -> Call | None:
    (group, *others), setting, game = setup.population.values(), setup.setting, setup.game
    one_round = setting.rounds == 1 and 0 < world.seating.fixed <= MOST_PLAYERS
    plain_game = setting.actions <= MOST_ACTIONS and len(game.stages) == 1
    if others or not (one_round and plain_game and isinstance(group, Cumulative)):
        return None
    cohort = world.cohorts[0]
    if cohort.trembles or not (group.needs_only_winners(setting) and group.unit_lessons(setting)):
        return None
    rows = cohort.choose.owner
    if not isinstance(rows, Rows) or rows.drifts:
        return None
    if rows.short and group.linear and not len(rows.stamps):
        return None
    weighed, running = padded_rows(2, setting.actions)
    return bind(sprint, Sprint(rows=rows, weighed=weighed, running=running, one=np.ones(1)))


@inline
def _scan(weights: Floats, target: float) -> int:
    start, running = 0, running_sums(load(weights, 0))
    while last_of(running) <= target and start + BLOCK < len(weights):
        start += BLOCK
        running = running_sums(load(weights, start)) + last_of(running)
    return start + count_up_to(running, target)


@inline
def _slack(rows: Rows, weighed: Floats) -> float:
    """A bound on how much the power rule's weights have grown since attractions were `weighed`.

    (1 + x) ** precision - 1 is under 2 * precision * x, while precision * x is under 1.
    """
    head, slack = rows.heads[0], rising(0, 0)
    for start in range(head["low"] & -BLOCK, head["high"], BLOCK):
        before = load(weighed, start)
        growth = (load(rows.attractions, start) - before) * head["precision"]
        growth = growth / (before + SMALLEST_NORMAL)
        slack = slack + if_less(growth, 1.0, load(rows.weights, start) * growth, np.inf)
    return 2 * block_sum(slack)


@inline
def _draw_within(running: Floats, actions: Ints, last: int, key: int, slack: float) -> bool:
    """Whether these are the draws of any weights up to `slack` greater in all."""
    total, sure = running[unsigned(last)], True
    for seat in range(len(actions)):
        target, start = uniform(bits(key, seat)) * total, 0
        while start + BLOCK <= last and running[unsigned(start + BLOCK - 1)] <= target - slack:
            start += BLOCK
        action = min(start + count_up_to(load(running, start), target - slack), last)
        actions[seat] = action
        sure &= (action == last) | (target + slack < running[unsigned(action)])
    return sure


@spliced
def _weigh(state: Sprint, cohort: Cohort) -> None:
    rows = state.rows
    refresh(rows, cohort, span(cohort.present, 0, 1))
    accumulate_blocks(state.running, rows.weights[0])
    for start in range(0, len(state.weighed), BLOCK):
        store(state.weighed, start, load(rows.attractions, start))


@spliced
def _draw_by_power(state: Sprint, cohort: Cohort, actions: Ints, key: int) -> None:
    """Powers are taken afresh only if a draw could depend on them, which gets ever rarer."""
    rows, last = state.rows, cohort.actions - 1
    slack = np.inf if rows.traits.logit else _slack(rows, state.weighed)
    hopeful = slack * _LEAST_ODDS < rows.heads[0]["total"]
    if not (hopeful and _draw_within(state.running, actions, last, key, slack)):
        _weigh(state, cohort)
        _draw_within(state.running, actions, last, key, 0.0)


@inline
def _draw_in_proportion(rows: Rows, cohort: Cohort, actions: Ints, key: int) -> None:
    noise, total = noise_of(rows, cohort, 0), rows.heads[0]["total"]
    for seat in range(len(actions)):
        share = uniform(bits(key, seat))
        if len(rows.stamps):
            actions[seat] = action_at(rows.cumulative[0], cohort.actions, noise, share)
        else:
            target = share * (total + noise * cohort.actions)
            on_noise = noise > 0 and target >= total
            action = int((target - total) / noise) if on_noise else _scan(rows.weights[0], target)
            actions[seat] = min(action, cohort.actions - 1)


@Method
def sprint(state: Sprint, world: World, until: int) -> int:
    cohort, feedback, rows = world.cohorts[0], world.feedback, state.rows
    actions, linear = span(feedback.actions, 0, world.seating.fixed), rows.traits.linear
    only_row = span(cohort.present, 0, 1)
    if not linear:
        _weigh(state, cohort)
    for period in range(world.period, until):
        key, cohort.period = bits(world.key, period), period
        feedback.game_key = bits(key, GAME)
        if linear:
            _draw_in_proportion(rows, cohort, actions, bits(key, CHOICES))
        else:
            _draw_by_power(state, cohort, actions, bits(key, CHOICES))
        winner = invoke(world.referee, feedback, 0)
        if winner >= 0 and len(rows.stamps):
            stamp(rows, cohort.actions, only_row, span(actions, winner, 1), state.one)
        elif winner >= 0:
            reinforce(rows, cohort, 0, actions[winner], 1.0)
    world.period = cohort.period = until
    return 0
