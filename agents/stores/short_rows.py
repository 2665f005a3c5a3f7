"""Short rows, which keep the running sums of their weights so that a draw need only count.

At precision 1 a lesson updates those sums itself, by a stamp: what a lesson of 1 adds to a row, and
then to its running sums. There is one for each window and action.
"""

from imitari.agents.census import withdraw
from imitari.agents.cohort import Cohort
from imitari.agents.feedback import Feedback
from imitari.agents.lessons import Lessons
from imitari.agents.native.arrays import (
    BLOCK,
    LANES,
    Floats,
    Ints,
    accumulate,
    span,
    unsigned,
)
from imitari.agents.native.calls import Method
from imitari.agents.native.jit import inline, routine
from imitari.agents.native.vectors import count_up_to, load, rising, store
from imitari.agents.stores.rows import Rows, aim_lanes, noise_of, refresh
from imitari.agents.window import SHORT_ROW, add_window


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
def stamp(rows: Rows, actions: int, taught: Ints, chosen: Ints, amounts: Floats) -> None:
    """Gives each row of `taught` its lesson."""
    heads, stamps, attractions, running = rows.heads, rows.stamps, rows.attractions, rows.cumulative
    width = attractions.shape[1]
    for i in range(len(taught)):
        head, first, amount = heads[unsigned(taught[i])], taught[i] * width, amounts[i]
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
def choose(rows: Rows, cohort: Cohort, feedback: Feedback) -> int:
    shares, wanted, running = rows.shares, rows.wanted, rows.cumulative
    chosen, actions = feedback.actions, cohort.actions
    for start in range(0, cohort.playing, LANES):
        seats = span(cohort.seats, start, min(LANES, cohort.playing - start))
        needed = aim_lanes(rows, cohort, feedback, seats)
        if not len(rows.stamps):
            refresh(rows, cohort, span(wanted, 0, needed))
        for i in range(len(seats)):
            seat, row = unsigned(seats[i]), unsigned(wanted[i])
            chosen[seat] = action_at(running[row], actions, noise_of(rows, cohort, row), shares[i])
    return 0


@Method
def absorb(rows: Rows, cohort: Cohort, lessons: Lessons) -> int:
    agents = span(lessons.agents, 0, lessons.count)
    chosen, amounts = lessons.actions, lessons.amounts
    if cohort.mends:
        withdraw(cohort, agents)
    if not lessons.common:
        stamp(rows, cohort.actions, agents, chosen, amounts)
    for kind in range(cohort.present_count * lessons.common):
        row = span(cohort.present, kind, 1)
        for i in range(len(agents)):
            stamp(rows, cohort.actions, row, span(chosen, i, 1), span(amounts, i, 1))
    return 0
