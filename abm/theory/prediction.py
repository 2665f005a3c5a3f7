"""The path that a population follows once single steps are small."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from imitari.abm.games import Game
from imitari.abm.setup import Setup
from imitari.abm.sizes import Sizes
from imitari.abm.theory.exposure import Classes, classes_of
from imitari.abm.theory.flows import Block, Dynamics
from imitari.abm.theory.integrator import Solver, solve
from imitari.abm.theory.quadrature import Kinds, kinds_of
from imitari.abm.theory.sampling import simulated_valuer
from imitari.agents.cumulative import Cumulative
from imitari.agents.initial import Dirichlet
from imitari.agents.native.calls import Call, Control, bind
from imitari.agents.native.random import root_key
from imitari.agents.observation import Exposure, Reward
from imitari.agents.quote import Quote

MOST_KINDS, FEWEST_KINDS, KIND_CELLS = 320, 8, 800_000  # kinds × actions stays near the last
MOST_CELL_STEPS = 2 * 10**8  # the work after which a prediction is given up
FIRST_SPAN = 256


@dataclass(frozen=True)
class Prediction:
    """`strategies` has axes (period, group, position). It stops short where `notes` says why."""

    strategies: np.ndarray
    notes: list[str]


def predict(setup: Setup, periods: np.ndarray, control: Control | None = None) -> Prediction:
    """Solves dA/dt = E[r | p] + noise, for the groups in the order of `setup.group_names`."""
    control, actions = control or Control(), setup.setting.actions
    groups = [g for g in setup.population.values() if isinstance(g, Cumulative) and g.predictable]
    if len(groups) < len(setup.population):
        why = "There is no prediction: it needs every group to learn by a built-in cumulative rule."
        return Prediction(np.empty((0, len(setup.group_names), actions)), [why])

    classes = classes_of(setup)
    most = max(FEWEST_KINDS, min(MOST_KINDS, KIND_CELLS // actions) // len(classes.sizes))
    kinds = [kinds_of(group.traits(), most) for group in groups]
    notes = _caveats(setup, groups, kinds)

    parts, stages = [], setup.game.stage_at(periods)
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
    return Prediction(strategies, list(dict.fromkeys(notes)))


def _in_game(
    setup: Setup,
    game: Game,
    periods: np.ndarray,
    groups: list[Cumulative],
    kinds: list[Kinds],
    classes: Classes,
    control: Control,
) -> Prediction:
    exact, actions = game.valuer(setup.sizes), setup.setting.actions
    noisy = not exact or any(
        _reward(groups[group], exposure, setup)
        for group, exposure in zip(classes.group, classes.exposures, strict=True)
    )
    notes = list(filter(None, exact[1:] if exact else ()))

    @cache
    def valuer(reward: Reward | None, sizes: Sizes) -> Call:
        formula = None if reward else game.valuer(sizes)
        return formula[0] if formula else simulated_valuer(game, sizes, reward, control)

    def solved(key: int) -> np.ndarray:
        blocks = _blocks(setup, groups, kinds, classes, valuer)
        solver = Solver(
            _dynamics(setup, blocks, noisy, key), noisy, periods, len(setup.group_names)
        )
        cells = sum(len(block.shares) for block in blocks) * min(actions, 10**4) + 2000 * noisy
        solver.update(control=control, most_steps=max(5000, MOST_CELL_STEPS // (6 * cells + 1000)))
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


def _caveats(setup: Setup, groups: list[Cumulative], kinds: list[Kinds]) -> list[str]:
    named = list(zip(setup.population, groups, kinds, strict=True))
    notes = [
        f"The prediction approximates the traits of {name} by {len(each.shares)} kinds of agent."
        for name, _, each in named
        if not each.exact
    ]
    if any(isinstance(g.initial.shape, Dirichlet) or g.initial.individual for g in groups):
        notes.append("The prediction starts each group at the mean of its initial shapes.")
    return notes


def _reward(group: Cumulative, exposure: Exposure, setup: Setup) -> Reward | None:
    """None where every choice that a class learns from is worth its shifted payoff."""
    reward, setting = group.reward(setup.setting), setup.setting
    if not setting.broadcast or group.unit_lessons(setting):
        return reward
    # Rounded, so that classes can share their simulated rounds.
    heard = 1 - float(f"{1 - group.rates(exposure).heard:.2g}")
    return (
        (reward or Reward(group.shift(setting), False, 0))._replace(heard=heard)
        if heard
        else reward
    )


def _blocks(
    setup: Setup,
    groups: list[Cumulative],
    kinds: list[Kinds],
    classes: Classes,
    valuer_for: Callable[[Reward | None, Sizes], Call],
) -> list[Block]:
    blocks: list[Block] = []
    flows, players = 0, classes.sizes * classes.chances
    for index, exposure in enumerate(classes.exposures):
        group, each = groups[classes.group[index]], kinds[classes.group[index]]
        own, others, crowding, _ = group.rates(exposure)
        # The others of its class are the whole class less itself. Moving that part to the class's
        # mean leaves nothing of its own to an agent that sees everyone, so its kinds share a flow.
        moved = min(own, others[index] / max(classes.sizes[index] - 1, 1e-9))
        moved = own if own - moved <= 1e-9 * own else moved
        others[index] += moved
        traits = dict(each.traits, window=np.rint(each.traits["window"]))
        decay = -np.log1p(-traits.pop("forgetting"))
        reward = _reward(group, exposure, setup)
        valuer = valuer_for(reward, setup.sizes.tilted(crowding))
        block = Block(
            **traits,
            group=classes.group[index],
            group_share=classes.sizes[index] / group.size,
            player_share=players[index] / players.sum(),
            shape=group.initial.mean_shape(setup.setting),
            logit=group.choice == "logit",
            linear=group.linear,
            target=group.targets_shape,
            profiles=group.similarity.profiles(traits["window"], setup.setting.actions),
            shares=each.shares,
            decay=decay,
            first_flow=flows,
            separate=own > moved or np.ptp(decay) > 0,
            own=own - moved,
            others=others,
            valuer=valuer,
            revalues=bool(blocks) and blocks[-1].valuer is not valuer,
            shift=0 if reward else group.shift(setup.setting),
        )
        flows += len(each.shares) if block.separate else 1
        blocks.append(block)
    return blocks


def _dynamics(setup: Setup, blocks: list[Block], noisy: bool, key: int) -> Dynamics:
    actions, last = setup.setting.actions, blocks[-1]
    local = setup.game.local and not noisy and not any(block.shift for block in blocks)
    quote = Quote(actions)
    quote.update(key=key, span=min(actions, FIRST_SPAN) if local else actions)
    return Dynamics(
        blocks=blocks,
        actions=actions,
        quote=quote,
        strategies=np.zeros((len(blocks), actions)),
        scales=np.zeros(last.first_flow + (len(last.shares) if last.separate else 1)),
        row=np.zeros(actions),
        work=np.empty((2, 3 * actions)),
    )
