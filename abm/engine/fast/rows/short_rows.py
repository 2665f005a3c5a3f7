"""Short rows, which keep the running sums of their weights so that a draw need only count.

At precision 1 a reinforcement updates those sums itself. For each window and action a table holds
a stamp: what a reinforcement of 1 adds to a row, and then to its running sums.
"""

from imitari.abm.engine.fast.bartlett import SHORT_ROW, add_window
from imitari.abm.engine.fast.rows.rows import Rows, aim_lanes, noise_of, refresh
from imitari.agents.observation.outcome import PeriodOutcome
from imitari.agents.state.group import GroupState
from imitari.agents.state.reinforcements import Reinforcements
from imitari.native import Floats, Ints, Method, inline, routine
from imitari.native.arrays import BLOCK, LANES, accumulate, span, unsigned
from imitari.native.vectors import count_up_to, load, rising, store


@routine
def begin_stamped(rows: Rows, actions: int, row: int) -> None:
    """For a row whose attractions and window are set."""
    accumulate(rows.cumulative[row], rows.attractions[row])
    window, width = rows.heads[row]["window"], rows.attractions.shape[1]
    if rows.stamps[window * actions, 2 * width - 1] == 0:
        for action in range(actions):
            added = rows.stamps[window * actions + action]
            add_window(span(added, 0, actions), rows.traits.profiles, action, window, 1.0)
            accumulate(span(added, width, width), added)


@inline
def stamp(rows: Rows, actions: int, learners: Ints, chosen: Ints, amounts: Floats) -> None:
    """Gives each row of `learners` its reinforcement."""
    heads, stamps, attractions, running = rows.heads, rows.stamps, rows.attractions, rows.cumulative
    width = attractions.shape[1]
    for i in range(len(learners)):
        head, first, amount = heads[unsigned(learners[i])], learners[i] * width, amounts[i]
        added = stamps[unsigned(head["window"] * actions + chosen[i])]
        head["total"] += amount
        for start in range(0, SHORT_ROW, BLOCK):
            if start < width:
                at = first + start
                store(attractions, at, load(attractions, at) + load(added, start) * amount)
                store(running, at, load(running, at) + load(added, width + start) * amount)


@inline
def action_at(running: Floats, actions: int, noise: float, share: float) -> int:
    target, action = share * (running[unsigned(actions - 1)] + noise * actions), 0
    for start in range(0, SHORT_ROW, BLOCK):
        if start < actions:
            block = load(running, start)
            action += count_up_to(block + rising(start + 1, 1) * noise if noise else block, target)
    return min(action, actions - 1)


@Method
def choose(rows: Rows, group: GroupState, outcome: PeriodOutcome) -> int:
    shares, wanted, running = rows.shares, rows.wanted, rows.cumulative
    chosen, actions = outcome.actions, group.actions
    for start in range(0, group.playing, LANES):
        seats = span(group.seats, start, min(LANES, group.playing - start))
        needed = aim_lanes(rows, group, outcome, seats)
        if not len(rows.stamps):
            refresh(rows, group, span(wanted, 0, needed))
        for i in range(len(seats)):
            seat, row = unsigned(seats[i]), unsigned(wanted[i])
            chosen[seat] = action_at(running[row], actions, noise_of(rows, group, row), shares[i])
    return 0


@Method
def apply(rows: Rows, group: GroupState, pending: Reinforcements) -> int:
    agents = span(pending.agents, 0, pending.count)
    chosen, amounts = pending.actions, pending.amounts
    if not pending.common:
        stamp(rows, group.actions, agents, chosen, amounts)
    for kind in range(group.present_count * pending.common):
        row = span(group.present, kind, 1)
        for i in range(len(agents)):
            stamp(rows, group.actions, row, span(chosen, i, 1), span(amounts, i, 1))
    return 0
