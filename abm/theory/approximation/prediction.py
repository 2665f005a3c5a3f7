"""The path that a population follows once single steps are small."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from imitari.abm.games import Game
from imitari.abm.recording.probabilities import as_strategies
from imitari.abm.setup import Setup
from imitari.abm.sizes import Sizes
from imitari.abm.theory.approximation.classes import Classes, classes_of
from imitari.abm.theory.approximation.effort import (
    FIRST_SPAN,
    most_kinds,
    most_steps,
    predictable_groups,
)
from imitari.abm.theory.approximation.flows import Block, Dynamics
from imitari.abm.theory.approximation.integrator import Solver, solve
from imitari.abm.theory.approximation.quadrature import Kinds, kinds_of
from imitari.abm.theory.approximation.spreading import Spread
from imitari.abm.theory.sampling import simulated_payoff_kernel
from imitari.agents.initial import Dirichlet
from imitari.agents.learning.cumulative import CumulativeRule
from imitari.agents.observation.exposure import Exposure, Reward
from imitari.agents.payoff_query import PayoffQuery
from imitari.native import Call, Control, bind
from imitari.native.random import root_key


@dataclass(frozen=True)
class Prediction:
    """`strategies` has axes (period, group, position). It stops short where `notes` says why."""

    strategies: np.ndarray
    notes: list[str]


def predict(setup: Setup, periods: np.ndarray, control: Control | None = None) -> Prediction:
    """Solves dA/dt = E[r | p] + noise, for the groups in the order of `setup.group_names`."""
    control, actions = control or Control(), setup.environment.actions
    groups = predictable_groups(setup)
    if not groups:
        why = "There is no prediction: it needs every group to learn by a built-in cumulative rule."
        return Prediction(np.empty((0, len(setup.group_names), actions)), [why])

    classes = classes_of(setup)
    most = most_kinds(setup, len(classes.sizes))
    by_group = [kinds_of(group.traits(), most) for group in groups]
    kinds = [
        by_group[index] if members is None else kinds_of(groups[index].traits(), most, members)
        for index, members in zip(classes.group, classes.members, strict=True)
    ]
    notes = _caveats(setup, groups, kinds, classes)

    parts, stages = [], setup.game.stage_after(periods)
    for stage, game in enumerate(setup.game.stages):
        within = periods[stages == stage] - setup.game.stage_starts[stage]
        if len(within):
            parts.append(_in_game(setup, game, within, groups, kinds, classes, control))
            notes += parts[-1].notes
            if len(parts[-1].strategies) < len(within):
                break
    strategies = np.vstack([part.strategies for part in parts])
    if len(groups) > 1:
        shares = np.array([group.size for group in groups]) / setup.size
        strategies[:, -1] = np.einsum("g,pgk->pk", shares, strategies[:, :-1])
    if len(strategies) < len(periods):
        notes.append(
            f"The prediction stops before period {periods[len(strategies)]}: there the "
            "equations need too many steps, as they do with a very high precision or long forgetting."
        )
    return Prediction(as_strategies(strategies, "prediction"), list(dict.fromkeys(notes)))


def _in_game(
    setup: Setup,
    game: Game,
    periods: np.ndarray,
    groups: list[CumulativeRule],
    kinds: list[Kinds],
    classes: Classes,
    control: Control,
) -> Prediction:
    exact, actions = game.payoff_formula(setup.sizes), setup.environment.actions
    noisy = not exact or any(
        _reward(groups[group], exposure, setup)
        for group, exposure in zip(classes.group, classes.exposures, strict=True)
    )
    notes = [exact.note] if exact and exact.note else []

    @cache
    def expectation(reward: Reward | None, sizes: Sizes) -> Call:
        formula = None if reward else game.payoff_formula(sizes)
        return (
            formula.kernel() if formula else simulated_payoff_kernel(game, sizes, reward, control)
        )

    def solved(key: int) -> np.ndarray:
        blocks = _blocks(setup, groups, kinds, classes, expectation)
        dynamics = _dynamics(setup, blocks, noisy, key)
        solver = Solver(dynamics, noisy, periods, len(setup.group_names))
        cells = sum(len(block.shares) for block in blocks) * min(actions, 10**4)
        solver.update(control=control, most_steps=most_steps(cells, noisy))
        reached = bind(solve, solver)()
        control.check()
        return solver.predicted[:reached]

    if not noisy:
        return Prediction(solved(0), notes)
    one, other = (solved(root_key(0, f"prediction {attempt}")) for attempt in range(2))
    one, other = one[: len(other)], other[: len(one)]
    error = abs(one - other).sum(axis=2).max(initial=0) / 4
    note = f"The prediction uses simulated payoffs; its own error is up to about {error:.1g}."
    return Prediction((one + other) / 2, [*notes, note])


def _caveats(
    setup: Setup, groups: list[CumulativeRule], kinds: list[Kinds], classes: Classes
) -> list[str]:
    notes = []
    for index, name in enumerate(setup.population):
        own = np.flatnonzero(classes.group == index)
        tied = classes.members[own[0]] is not None
        if not all(kinds[each].exact for each in own):
            count = sum(len(kinds[each].shares) for each in (own if tied else own[:1]))
            notes.append(
                f"The prediction approximates the traits of {name} by {count} kinds of agent."
            )
    if any(isinstance(g.initial.shape, Dirichlet) or g.initial.individual for g in groups):
        notes.append("The prediction starts each group at the mean of its initial shapes.")
    return notes


def _reward(group: CumulativeRule, exposure: Exposure, setup: Setup) -> Reward | None:
    """None where every choice that a class learns from is worth its shifted payoff."""
    reward, env = group.reward(setup.environment), setup.environment
    if not env.broadcast or group.unit_reinforcements(env):
        return reward
    # Rounded, so that classes can share their simulated rounds.
    heard = 1 - float(f"{1 - group.rates(exposure).heard:.2g}")
    return (reward or Reward(group.shift(env), False, 0))._replace(heard=heard) if heard else reward


def _blocks(
    setup: Setup,
    groups: list[CumulativeRule],
    kinds: list[Kinds],
    classes: Classes,
    expectation_for: Callable[[Reward | None, Sizes], Call],
) -> list[Block]:
    blocks: list[Block] = []
    flows, players, actions = 0, classes.sizes * classes.chances, setup.environment.actions
    for index, exposure in enumerate(classes.exposures):
        group, each = groups[classes.group[index]], kinds[index]
        own, others, crowding, _ = group.rates(exposure)
        # The others of its class are the whole class less itself. Moving that part to the class's
        # mean leaves nothing of its own to an agent that sees everyone, so its kinds share a flow.
        moved = min(own, others[index] / max(classes.sizes[index] - 1, 1e-9))
        moved = own if own - moved <= 1e-9 * own else moved
        others[index] += moved
        traits = dict(each.traits, window=np.rint(each.traits["window"]))
        decay = -np.log1p(-traits.pop("forgetting"))
        reward = _reward(group, exposure, setup)
        expectation = expectation_for(reward, setup.sizes.tilted(crowding))
        shape = group.initial.mean_shape(setup.environment, classes.members[index])
        block = Block(
            **traits,
            group=classes.group[index],
            group_share=classes.sizes[index] / group.size,
            player_share=players[index] / players.sum(),
            shape=shape,
            logit=group.choice == "logit",
            linear=group.linear,
            target=group.targets_shape,
            least=_least_attractions(group, shape, traits),
            spread=Spread(group.similarity, traits["window"], actions),
            spreads=group.similarity.width(traits["window"].max(), actions) > 1,
            shares=each.shares,
            decay=decay,
            first_flow=flows,
            separate=own > moved or np.ptp(decay) > 0,
            own=own - moved,
            others=others,
            expectation=expectation,
            own_payoffs=bool(blocks) and blocks[-1].expectation is not expectation,
            shift=0 if reward else group.shift(setup.environment),
        )
        flows += len(each.shares) if block.separate else 1
        blocks.append(block)
    return blocks


def _least_attractions(
    group: CumulativeRule, shape: np.ndarray, traits: dict[str, np.ndarray]
) -> np.ndarray:
    if group.choice == "logit":  # which knows only differences, so that no attraction is tiny
        return np.full(len(shape), np.inf)
    precision = traits["precision"].min() if group.targets_shape else 1
    return traits["weight"].min() * shape ** (1 / min(precision or 1, 1))


def _dynamics(setup: Setup, blocks: list[Block], noisy: bool, key: int) -> Dynamics:
    actions, last = setup.environment.actions, blocks[-1]
    flows = last.first_flow + (len(last.shares) if last.separate else 1)
    local = setup.game.unique_rank and not noisy and not any(block.shift for block in blocks)
    query = PayoffQuery(actions)
    query.update(key=key, span=min(actions, FIRST_SPAN) if local else actions)
    return Dynamics(
        blocks=blocks,
        actions=actions,
        query=query,
        strategies=np.zeros((len(blocks), actions)),
        scales=np.zeros(flows),
        fading=np.zeros(flows),
        row=np.zeros(actions),
    )
