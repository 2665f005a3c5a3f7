"""Builds the engine's state for some replicates of a setup, and steps it."""

from functools import cached_property

import numpy as np

from imitari.abm.engine import period
from imitari.abm.engine.fast import poisson_lupi, small_game
from imitari.abm.engine.fast.kinds import kind_of
from imitari.abm.engine.fast.selection import EnginePath, GroupPath, choose_path
from imitari.abm.engine.fast.stores import bind_fast_store
from imitari.abm.engine.matching import Matching
from imitari.abm.engine.settling import blank_outcome
from imitari.abm.engine.world import World, begin, start_next_game
from imitari.abm.networks.wiring import Wiring, Wirings
from imitari.abm.recording.deviations import Exploitability, measure
from imitari.abm.recording.totals import AgentTotals
from imitari.abm.setup import Setup
from imitari.agents.learning.rule import Members
from imitari.agents.state.group import GroupState
from imitari.agents.traits import Draws, largest
from imitari.native import Call, Control, bind
from imitari.native.arrays import apart
from imitari.native.random import root_key


def build_members(path: GroupPath, first: int, draws: Draws, control: Control) -> Members:
    """A group's agents, numbered from `first`, with their traits drawn and their kernels bound."""
    rule, values = path.rule, path.trait_values
    traits = {name: draws.trait(name, trait) for name, trait in rule.traits().items()}
    state = GroupState(first, rule.size, path.env.actions, path.kinds)
    state.kind = kind_of(traits, values) if values else np.arange(rule.size, dtype=np.int32)[None]
    state.update(tremble=traits["tremble"], trembles=largest(rule.tremble) > 0)
    members = rule.members_class(state, traits)
    if path.store == "dense":
        rule.bind_kernels(members, path.env, draws, control)
    else:
        bind_fast_store(path, members, draws, control)
    rule.bind_agents(members, control)
    if not state.has("restart"):
        state.restart = state.begin
    return members


class Simulation:
    """Plays `replicates` one after another; the one being played is at `slot` among them.

    `totals` keeps each agent's rounds, wins and earnings, `choices` every choice, and `last_period`
    what Mesa agents show of the last period. None changes what happens.
    """

    def __init__(
        self,
        setup: Setup,
        replicates: range,
        control: Control | None = None,
        totals: bool = False,
        choices: bool = False,
        last_period: bool = False,
    ) -> None:
        assert setup.seed is not None
        self.setup, self.replicates, self.control = setup, replicates, control or Control()
        env, information = setup.environment, setup.information
        path = choose_path(setup, identified=totals or choices)
        partners = setup.rounds.matching == "partners"
        matching = Matching(setup.sizes, env.rounds, setup.size, partners, path.few_play)
        matching.update(shuffles=path.shuffles, tracks=path.tracks)
        self.outcome = blank_outcome(matching.room, env.rounds, env.lowest_payoff)
        self.outcome.update(
            seat_of=apart(np.full(setup.size * matching.tracks, -1, np.int32)),
            complete=env.complete,
            own_round=information.own_round,
            broadcast=information.broadcast,
        )
        self.members: dict[str, Members] = {}
        first = 0
        for name, group in setup.population.items():
            draws = Draws(setup.seed, name, group.size, replicates)
            members = build_members(path.groups[name], first, draws, self.control)
            seats = np.arange(min(group.size, matching.room) + 1, dtype=np.int32)
            self.members[name], members.state.seats = members, apart(seats)
            first += group.size

        self.totals = AgentTotals()
        if totals:
            self.totals.keep_totals(len(replicates), setup.size)
        if last_period:
            groups = [(each.state.first, each.state.size) for each in self.members.values()]
            self.totals.keep_last_period(groups, env.rounds, env.complete)
        if choices:
            self.totals.keep_choices(matching.room + 2**16, self.control)
        self.world = World(
            outcome=self.outcome,
            groups=[members.state for members in self.members.values()],
            matching=matching,
            payoff_kernel=setup.game.payoff_kernel(self.outcome, self.control),
            winner_takes_all=setup.game.winner_takes_all,
            stage_starts=setup.game.stage_starts,
            totals=self.totals,
            control=self.control,
            root_key=root_key(setup.seed, "play"),
            first_replicate=replicates.start,
        )
        self.begin, self.advance = bind(begin, self.world), self._advance_on(path)
        self.start_next_game = bind(start_next_game, self.world)
        self._wirings, self._connected = Wirings(setup), -1
        if not env.complete:
            self.connect(0)

    def _advance_on(self, path: EnginePath) -> Call:
        plain = bind(period.advance, self.world)
        if path.loop == "Poisson sampler":
            rank, mean = self.setup.game.unique_rank, self.setup.sizes.mean
            sampler = poisson_lupi.PoissonLupiSampler(self.world, rank, mean)
            return bind(poisson_lupi.advance, sampler)
        if path.loop == "small-game loop":
            return bind(small_game.advance, small_game.SmallGameLoop(self.world, plain))
        return plain

    def connect(self, slot: int) -> Wiring:
        """Lays out the network of the replicate at `slot`."""
        if self._connected != slot:
            self._connected, self.wiring = slot, self._wirings[self.replicates[slot]]
            self.outcome.update(watchers=self.wiring.watchers, sources=self.wiring.sources)
        return self.wiring

    def places(self, slot: int) -> tuple[np.ndarray, np.ndarray]:
        """By agent: its node, and how many others it sees through the network."""
        wiring, complete = self.connect(slot), self.setup.information.network == "complete"
        return wiring.node_of, wiring.degrees + complete * (self.setup.size - 1)

    @cached_property
    def gains(self) -> Exploitability:
        return Exploitability(self.setup, self.control)

    def exploitability(self) -> np.ndarray:
        """Now, by group and then for everyone."""
        for each in self.members.values():
            each.mean_strategy()
        bind(measure, self.gains)(self.world)
        self.control.check()
        return self.gains.gains

    def trait(self, name: str) -> np.ndarray:
        """Axes (slot, agent); NaN for agents whose rule has no such trait."""
        return np.hstack([
            np.broadcast_to(each.traits.get(name, np.nan), (len(self.replicates), each.state.size))
            for each in self.members.values()
        ])  # fmt: skip
