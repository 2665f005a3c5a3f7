"""The path that a population follows once single steps are small."""

from dataclasses import dataclass

import numpy as np

from imitari.abm.games.game import Quote
from imitari.abm.setup import Setup
from imitari.abm.theory.dynamics import Block, Dynamics
from imitari.abm.theory.exposure import Classes, classes_of
from imitari.abm.theory.integrator import Solver, solve
from imitari.abm.theory.quadrature import Kinds, kinds_of
from imitari.abm.theory.sampling import simulated_valuer
from imitari.agents.cumulative import Cumulative
from imitari.agents.initial import Dirichlet
from imitari.agents.native.calls import Call, Control, bind
from imitari.agents.native.random import root_key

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
    groups = [group for group in setup.population.values() if isinstance(group, Cumulative)]
    if len(groups) < len(setup.population):
        why = "There is no prediction: it needs every group to learn by a cumulative rule."
        return Prediction(np.empty((0, len(setup.group_names), actions)), [why])

    classes = classes_of(setup)
    most = max(FEWEST_KINDS, min(MOST_KINDS, KIND_CELLS // actions) // len(classes.sizes))
    kinds = [kinds_of(group.traits(), most) for group in groups]
    notes = _caveats(setup, groups, kinds)

    def solved(valuer: Call, noisy: bool) -> np.ndarray:
        blocks = _blocks(setup, groups, kinds, classes, valuer)
        solver = Solver(_dynamics(setup, blocks), noisy, periods, len(setup.group_names))
        cells = sum(len(block.shares) for block in blocks) * min(actions, 10**4) + 2000 * noisy
        solver.update(control=control, most_steps=max(5000, MOST_CELL_STEPS // (6 * cells + 1000)))
        reached = bind(solve, solver)()
        control.check()
        return solver.predicted[:reached]

    if exact := setup.game.valuer(setup.sizes):
        strategies = solved(exact[0], noisy=False)
        notes += filter(None, exact[1:])
    else:
        keys = [root_key(0, f"prediction {attempt}") for attempt in range(2)]
        valuers = [simulated_valuer(setup.game, setup.sizes, key, control) for key in keys]
        one, other = (solved(valuer, noisy=True) for valuer in valuers)
        one, other = one[: len(other)], other[: len(one)]
        strategies, error = (one + other) / 2, abs(one - other).sum(axis=2).max() / 4
        notes.append(
            f"The prediction uses simulated payoffs; its own error is up to about {error:.1g}."
        )

    if len(groups) > 1:
        shares = np.array([group.size for group in groups]) / setup.size
        strategies[:, -1] = np.einsum("g,pgk->pk", shares, strategies[:, :-1])
    if len(strategies) < len(periods):
        notes.append(
            f"The prediction stops at period {periods[len(strategies) - 1]}: beyond it the "
            "equations need too many steps, as they do with a very high precision or long forgetting."
        )
    return Prediction(strategies, notes)


def _caveats(setup: Setup, groups: list[Cumulative], kinds: list[Kinds]) -> list[str]:
    named = list(zip(setup.population, groups, kinds, strict=True))
    notes = [
        f"The prediction stands {len(each.shares)} kinds in for the traits of {name}."
        for name, _, each in named
        if not each.exact
    ]
    if any(isinstance(g.initial.shape, Dirichlet) or g.initial.individual for g in groups):
        notes.append("The prediction starts each group at the mean of its initial shapes.")
    return notes


def _blocks(
    setup: Setup, groups: list[Cumulative], kinds: list[Kinds], classes: Classes, valuer: Call
) -> list[Block]:
    blocks, flows, players = [], 0, classes.sizes * classes.chances
    for index, exposure in enumerate(classes.exposures):
        group, each = groups[classes.group[index]], kinds[classes.group[index]]
        own, others = group.rates(exposure)
        # The others of its class are the whole class less itself. Moving that part to the class's
        # mean leaves nothing of its own to an agent that sees everyone, so its kinds share a flow.
        moved = min(own, others[index] / max(classes.sizes[index] - 1, 1e-9))
        moved = own if own - moved <= 1e-9 * own else moved
        others[index] += moved
        traits = dict(each.traits, window=np.rint(each.traits["window"]))
        decay = -np.log1p(-traits.pop("forgetting"))
        block = Block(
            **traits,
            group=classes.group[index],
            group_share=classes.sizes[index] / group.size,
            player_share=players[index] / players.sum(),
            shape=group.initial.mean_shape(setup.setting),
            logit=group.choice == "logit",
            linear=group.linear,
            target=group.initial.shape == "nash" and not group.linear,
            shares=each.shares,
            decay=decay,
            first_flow=flows,
            separate=own > moved or np.ptp(decay) > 0,
            own=own - moved,
            others=others,
            valuer=valuer,
            shift=group.shift(setup.setting),
        )
        flows += len(each.shares) if block.separate else 1
        blocks.append(block)
    return blocks


def _dynamics(setup: Setup, blocks: list[Block]) -> Dynamics:
    actions, last = setup.setting.actions, blocks[-1]
    local = setup.game.local and not any(block.shift for block in blocks)
    strategy, payoffs, row = np.zeros((3, actions))
    return Dynamics(
        blocks=blocks,
        actions=actions,
        quote=Quote(
            strategy=strategy, payoffs=payoffs, span=min(actions, FIRST_SPAN if local else actions)
        ),
        strategies=np.zeros((len(blocks), actions)),
        scales=np.zeros(last.first_flow + (len(last.shares) if last.separate else 1)),
        row=row,
        work=np.empty((2, 3 * actions)),
    )
