"""Playing a small round period after period, where all share one row and learn from the winner.

Such a period is less work than the engine's steps are to set up. This loop makes the same draws, so
the history is the same, and it serves for the periods whose players nobody asks for.
"""

from imitari.abm.engine import CHOICES, GAME, World
from imitari.abm.setup import Setup
from imitari.agents.cumulative import Cumulative
from imitari.agents.native.arrays import BLOCK, Floats, span
from imitari.agents.native.calls import Call, Method, bind, invoke
from imitari.agents.native.jit import inline
from imitari.agents.native.random import bits, uniform
from imitari.agents.native.vectors import count_up_to, last_of, load, running_sums
from imitari.agents.stores.rows import Rows, noise_of, refresh, reinforce

MOST_PLAYERS, MOST_ACTIONS = 12, 128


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
    return bind(sprint, rows) if isinstance(rows, Rows) and not rows.drifts else None


@inline
def _scan(weights: Floats, target: float) -> int:
    start, running = 0, running_sums(load(weights, 0))
    while last_of(running) <= target and start + BLOCK < len(weights):
        start += BLOCK
        running = running_sums(load(weights, start)) + last_of(running)
    return start + count_up_to(running, target)


@Method
def sprint(rows: Rows, world: World, until: int) -> int:
    cohort, feedback = world.cohorts[0], world.feedback
    actions, weights = span(feedback.actions, 0, world.seating.fixed), rows.weights[0]
    head, last, linear = rows.heads[0], cohort.actions - 1, rows.traits.linear
    for period in range(world.period, until):
        key, cohort.period = bits(world.key, period), period
        choice_key, feedback.game_key = bits(key, CHOICES), bits(key, GAME)
        if not linear:
            refresh(rows, cohort, span(cohort.present, 0, 1))
        noise = noise_of(rows, cohort, 0)
        for seat in range(len(actions)):
            target = uniform(bits(choice_key, seat)) * (head["total"] + noise * cohort.actions)
            past = target - head["total"]
            action = int(past / noise) if noise > 0 and past >= 0 else _scan(weights, target)
            actions[seat] = min(action, last)
        winner = invoke(world.referee, feedback, 0)
        if winner >= 0:
            reinforce(rows, cohort, 0, actions[winner], 1.0)
    world.period = cohort.period = until
    return 0
