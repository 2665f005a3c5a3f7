"""The Mesa model: one replicate, stepped by the same kernel as a batch run."""

import inspect
import operator
import traceback
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import mesa
import networkx as nx
import numpy as np

from imitari.abm.engine.live import Live, followed
from imitari.abm.engine.simulation import Simulation
from imitari.abm.setup import EVERYONE, Seed, Setup
from imitari.abm.theory.approximation.prediction import Prediction, predict
from imitari.agents.learner import FIXED_POPULATION, Learner
from imitari.common.mesa_clock import skip_steps, skippable_steps
from imitari.common.spec import checked
from imitari.native.random import root_key

CHOICES_PER_CALL = 10**7  # between chances for Ctrl-C


class Play(NamedTuple):
    """The last period, with one entry for each player."""

    agents: np.ndarray
    rounds: np.ndarray
    actions: np.ndarray
    payoffs: np.ndarray
    won: np.ndarray


def _batch_iteration() -> int:
    """Which iteration of `mesa.batch_run` is making a model without a seed; 0 if none is.

    It expects each to draw a seed of its own, and tells the model nothing.
    """
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if frame.f_code.co_name == "_model_run_func" and frame.f_globals["__package__"] == "mesa":
            _, iteration, keywords = frame.f_locals["run"]
            return iteration if keywords.get("rng") is keywords.get("seed") is None else 0
    return 0


def _seeded(setup: Setup, rng: Any) -> Setup:
    assert setup.seed is not None
    if rng is None and (iteration := _batch_iteration()):
        rng = root_key(setup.seed, f"iteration {iteration}") % 2**63
    if rng is None:
        return setup
    if not isinstance(rng, int | np.integer):
        raise TypeError(f"rng takes the place of the seed, so it is a whole number, not {rng!r}")
    return setup.model_copy(update={"seed": checked(Seed, rng)})


class LearningModel(mesa.Model):
    """One replicate as a Mesa model. `running` turns false after its periods; it can go on.

    Args:
        setup: from `Scenario.setup`.
        replicate: which one, counting from 0.
        simulation: for batch runs only: the one that the model is a view of.
        rng: a seed in place of the scenario's.
    """

    def __init__(
        self,
        setup: Setup,
        replicate: int = 0,
        simulation: Simulation | None = None,
        *,
        rng: int | None = None,
    ) -> None:
        if replicate < 0:
            raise ValueError(f"replicates count from 0, so {replicate} is none")
        if simulation is None:
            setup = _seeded(setup, rng)
        assert setup.seed is not None
        self._stepping, self._agents_made, self._agents_gone = False, 0, 0
        self.__dict__["step"] = self._marked_step  # Mesa wraps whatever it finds here
        super().__init__(rng=root_key(setup.seed, f"mesa {replicate}") % 2**63)
        self.setup, self.replicate = setup, replicate
        self.running: bool = True
        self.actions = setup.game.numbers()
        self._positions = np.argsort(setup.environment.order)
        self._live = Live(simulation or followed(setup, int(replicate)), watched=not simulation)
        self.slot = replicate - self.simulation.replicates.start
        self.simulation.begin(self.slot)
        self.learners = [
            agent
            for name, members in self.simulation.members.items()
            for agent in setup.population[name].make_agents(members, self, name)
        ]

    @property
    def simulation(self) -> Simulation:
        return self._live.simulation

    @property
    def period(self) -> int:
        """The number of completed periods."""
        return self.simulation.world.period

    def step(self) -> None:
        """Plays one period."""
        self._play(1)

    def _marked_step(self, *arguments: Any, **keywords: Any) -> None:
        self._stepping = True
        try:
            type(self).step(self, *arguments, **keywords)
        finally:
            self._stepping = False

    def advance(self, periods: int) -> None:
        """The same as so many steps, but plays at once those that nothing in Python takes part in.

        Within a subclass's `step`, it plays the periods as part of that one step.

        Args:
            periods: how many to play.
        """
        if operator.index(periods) < 0:
            raise ValueError(f"a model cannot go back, so it cannot advance by {periods}")
        if self._stepping:
            self._play(periods)
            return
        until, control = self.period + periods, self.simulation.control
        skips = type(self).step is LearningModel.step and not self.setup.scripted
        while (before := self.period) < until:
            if skips and (count := int(min(until - before, skippable_steps(self)))):
                try:
                    self._play(count)
                finally:
                    skip_steps(self, self.period - before)
            else:
                self.step()
            if control.stop:
                break
            if self.period == before:
                raise RuntimeError("step() played no period. It must call super().step().")

    def _play(self, periods: int) -> None:
        if len(self.agents) < self._agents_made - self._agents_gone:  # taken out of the set itself
            raise NotImplementedError(FIXED_POPULATION)
        self._live.refuse_stale_plugins()
        simulation, env = self.simulation, self.setup.environment
        until, stride = self.period + periods, 1 + int(CHOICES_PER_CALL / (env.players + 10))
        while self.period < until and not simulation.control.stop:
            simulation.advance(min(until, self.period + stride))
        simulation.control.check()
        self.running = self.running and until < self.setup.periods

    def start_next_game(self) -> None:
        """If a game of a sequence has just ended, starts the next now and not at the next step."""
        self.simulation.start_next_game()
        self.simulation.control.check()

    def register_agent(self, agent: mesa.Agent) -> None:
        if isinstance(agent, Learner) and hasattr(self, "learners"):
            raise NotImplementedError(FIXED_POPULATION)
        self._agents_made += 1
        # Mesa 3.3 counts in this table, which would keep every model alive.
        if getattr(mesa.Agent, "_ids", {}).pop(self, None):
            agent.unique_id = self._agents_made
        super().register_agent(agent)

    def deregister_agent(self, agent: mesa.Agent) -> None:
        if isinstance(agent, Learner):
            raise NotImplementedError(FIXED_POPULATION)
        super().deregister_agent(agent)
        self._agents_gone += 1

    def reset_rng(self, *seed: Any, **named: Any) -> NoReturn:
        """Refuses: the seed and the replicate decide the whole history."""
        raise NotImplementedError(
            "The seed and the replicate decide the whole history. Make a model with another of either."
        )

    reset_randomizer = reset_rng

    def by_action(self, by_position: np.ndarray) -> np.ndarray:
        """A read-only copy, with its last axis in the order of `actions`."""
        values = by_position[..., self._positions]
        values.flags.writeable = False
        return values

    def action_at(self, position: int) -> int:
        return int(self.actions[self.setup.environment.order[position]])

    def position_of(self, action: Any) -> int:
        index = int(np.searchsorted(self.actions, action))
        if index == len(self.actions) or self.actions[index] != action:
            raise ValueError(f"{action} is not one of the game's actions")
        return int(self._positions[index])

    def strategy(self, group: str = EVERYONE) -> np.ndarray:
        """A mean strategy, over `actions`.

        Args:
            group: a group's name, or `all` for everyone.
        """
        members = self.simulation.members
        if group != EVERYONE:
            return self.by_action(members[group].mean_strategy())
        shares = [
            each.mean_strategy() * (each.state.size / self.setup.size) for each in members.values()
        ]
        return self.by_action(np.sum(shares, axis=0))

    def exploitability(self, group: str = EVERYONE) -> float:
        """What a best reply to the players' mean strategy would gain over that of a group.

        Args:
            group: a group's name, or `all` for everyone.
        """
        names = [*self.setup.population, EVERYONE]
        return float(dict(zip(names, self.simulation.exploitability(), strict=True))[group])

    def rule_weights(self, group: str) -> dict[str, Any]:
        """Columns with a row for each of a group's inner rules, and `weight`. Empty if it has none.

        Args:
            group: a group's name.
        """
        columns = self.setup.population[group].reported()
        state = self.simulation.members[group].state
        if not columns:
            return {}
        state.report(state)
        return {**columns, "weight": state.reported.copy()}

    @property
    def equilibria(self) -> np.ndarray:
        """Of the game being played, one a row; there may be none."""
        stage = self.simulation.world.groups[0].stage
        return self.by_action(self.setup.stage_equilibria[stage].strategies)

    def prediction(self, periods: Any) -> Prediction:
        """The replicator approximation, with axes (period, group, action).

        Args:
            periods: ascending, from 0 or more.
        """
        periods = np.atleast_1d(np.asarray(periods, np.int64))
        if not len(periods) or periods[0] < 0 or (np.diff(periods) < 0).any():
            raise ValueError("periods must ascend from zero or more")
        found = predict(self.setup, periods)
        return Prediction(self.by_action(found.strategies), found.notes)

    @property
    def last_play(self) -> Play:
        """The last period's `agents`, `rounds`, `actions`, `payoffs` and `won`, by player."""
        outcome = self.simulation.totals.last
        count = outcome.starts[-1]
        won = np.zeros(count, bool)
        won[outcome.winners[outcome.winners >= 0]] = True
        actions = self.actions[self.setup.environment.order[outcome.actions[:count]]]
        rounds, payoffs = outcome.round_of[:count] + 1, outcome.payoffs[:count].copy()
        return Play(outcome.players[:count].copy(), rounds, actions, payoffs, won)

    @property
    def winning_actions(self) -> list[int]:
        """One for each round of the last period that had a winner."""
        outcome = self.simulation.totals.last
        return [self.action_at(outcome.actions[seat]) for seat in outcome.winners if seat >= 0]

    @property
    def saw_winner(self) -> np.ndarray:
        """By agent: whether it observed a winner in the last period."""
        seen_in = self.simulation.totals.seen_in
        return np.broadcast_to((seen_in == self.period) & (seen_in > 0), self.setup.size)

    def trait(self, name: str) -> np.ndarray:
        """Every agent's value of a trait, in the order of `learners`; NaN where it has none.

        Args:
            name: such as `window`.
        """
        return self.simulation.trait(name)[self.slot]

    @cached_property
    def nodes(self) -> np.ndarray:
        """By agent: the label of its node."""
        return self.setup.node_labels[self.simulation.places(self.slot)[0]]

    @cached_property
    def degrees(self) -> np.ndarray:
        """By agent: how many it sees through the network."""
        return self.simulation.places(self.slot)[1]

    @property
    def links(self) -> tuple[np.ndarray, np.ndarray]:
        """Agent indices: each of the second sees the first. A complete network lists none."""
        wiring = self.simulation.connect(self.slot)
        return wiring.sources.agents, np.repeat(np.arange(self.setup.size), wiring.degrees)

    def graph(self) -> nx.DiGraph:
        """`links` by node label, as u → v where v sees u. Each node has its `agent`."""
        graph = nx.DiGraph()
        nodes = zip(self.nodes.tolist(), self.learners, strict=True)
        graph.add_nodes_from((node, {"agent": agent}) for node, agent in nodes)
        graph.add_edges_from(zip(*(self.nodes[ends].tolist() for ends in self.links), strict=True))
        return graph
