"""A user's rule as a subclass of the Mesa agent. What it does not override, it does as GCI does."""

import random
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from imitari.agents.census import publish_by_inspection
from imitari.agents.group import Members
from imitari.agents.native.calls import Call, Control, bind
from imitari.agents.plugins.definition import Definition
from imitari.agents.rules.gci import Gci
from imitari.agents.setting import Setting
from imitari.agents.sight import Sight, describe
from imitari.agents.spec import Invalid
from imitari.agents.stores.store import Cost
from imitari.agents.traits import Draws

LOOKS = 16  # calls of `choose` that estimate the strategy of an agent who returns actions
CALL_SECONDS = 2e-5


@dataclass
class ScriptedMembers(Members):
    """Runs the overridden methods of `agents`, which the model that makes them sets."""

    agents: list[Any] = field(default_factory=list)
    rule: Any = None
    plain_inspect: Call | None = None
    choosing: bool = False
    learns_itself: bool = False

    def state_of(self, agent: int) -> tuple[np.ndarray, np.ndarray]:
        if not self.choosing:
            return super().state_of(agent)
        assert self.plain_inspect
        # Within `choose`, the strategy is the one that it would have had.
        self.plain_inspect(self.cohort, agent)
        return self.cohort.attractions, self.cohort.strategy

    def reinforce(self, agent: int, position: int, amount: float) -> None:
        lessons = self.lessons
        assert lessons
        if not self.learns_itself:  # its store was picked for the lessons of GCI
            raise ValueError("reinforce can be called only by an agent that overrides learn")
        lessons.agents[0], lessons.actions[0] = agent, position
        lessons.amounts[0], lessons.count = amount, 1
        lessons.absorb(self.cohort, lessons)
        lessons.count = 0

    def _answer(self, agent: Any) -> Any:
        """A position, or probabilities by position."""
        definition, model, self.choosing = self.rule.definition, agent.model, True
        try:
            with definition.blamed():
                answer = np.asarray(agent.choose(), float)
        finally:
            self.choosing = False
        if answer.ndim == 0 and answer in model.actions:
            return model.position_of(answer)
        if answer.shape == model.actions.shape and answer.min() >= 0 and 0 < answer.sum() < np.inf:
            return answer[model.setup.setting.order] / answer.sum()
        raise definition.error(
            f"must choose one of the game's numbers, or give a probability for each; it gave {answer}"
        )

    def choose(self, cohort: int, feedback: int) -> int:
        played = self.agents[0].model.simulation.feedback
        for seat in self.cohort.seats[: self.cohort.playing]:
            agent = self.agents[played.players[seat] - self.cohort.first]
            answer = self._answer(agent)
            played.actions[seat] = (
                agent.rng.choice(len(answer), p=answer) if np.ndim(answer) else answer
            )
        return 0

    def inspect(self, cohort: int, index: int) -> int:
        """Asks `choose` with other random numbers, and undoes what it assigns, so the run is unchanged."""
        agent, strategy = self.agents[index], np.zeros(self.cohort.actions)
        model = agent.model
        before = dict(vars(agent))
        seed = agent.model.period * 2**32 + agent.index
        generators = model.random, model.rng
        model.random, model.rng = random.Random(seed), np.random.default_rng(seed)
        try:
            for _ in range(LOOKS):
                answer = self._answer(agent)
                vars(agent).clear()
                vars(agent).update(before)
                if np.ndim(answer):
                    strategy = np.asarray(answer)
                    break
                strategy[answer] += 1 / LOOKS
        finally:
            model.random, model.rng = generators
        assert self.plain_inspect
        self.plain_inspect(self.cohort, index)
        self.cohort.strategy[:] = strategy
        return 0


class AgentRule(Gci):
    definition: ClassVar[Definition]
    members_class: ClassVar[type[Members]] = ScriptedMembers
    own_parameters: ClassVar[tuple[str, ...]]
    predictable: ClassVar[bool] = False

    def overrides(self, method: str) -> bool:
        owner = next(each for each in self.definition.target.__mro__ if method in vars(each))
        return owner.__module__ != "imitari.agents.learner"

    @property
    def scripted(self) -> bool:
        return True

    def make_agents(self, members: Members, model: Any, name: str) -> list[Any]:
        assert isinstance(members, ScriptedMembers)
        with self.definition.blamed():
            members.agents = [
                self.definition.target(model, index, name) for index in members.indices
            ]
        return members.agents

    def check(self, setting: Setting) -> None:
        super().check(setting)
        if self.variant != "pfd" and self.overrides("learn"):
            raise Invalid("has no effect on an agent that overrides learn", "variant")

    def slowness(self) -> str:
        return f"The rule {self.rule} runs in Python, which is slow, because it is a subclass of the agent."

    def common(self, setting: Setting) -> bool:
        return super().common(setting) and not self.overrides("learn")

    def alike_if_equal(self, setting: Setting) -> bool:
        return False

    def needs_only_winners(self, setting: Setting) -> bool:
        return False

    def unit_lessons(self, setting: Setting) -> bool:
        return super().unit_lessons(setting) and not self.overrides("learn")

    def cost(self, setting: Setting) -> Cost:
        cost, players = super().cost(setting), setting.players_among(self.size)
        calls = self.size * self.overrides("learn") + players * self.overrides("choose")
        looks = self.size * self.overrides("choose") * 4
        return Cost(calls * CALL_SECONDS, looks * CALL_SECONDS, cost.bytes + 500 * self.size)

    def equip(self, members: Members, setting: Setting, draws: Draws, control: Control) -> None:
        super().equip(members, setting, draws, control)
        assert isinstance(members, ScriptedMembers)
        cohort, members.rule, members.plain_inspect = members.cohort, self, members.cohort.inspect
        cohort.starts_alike = False  # a subclass may set its agents apart as it makes them
        if self.overrides("choose"):
            cohort.choose = control.python_call(members.choose, 2)
            cohort.inspect = control.python_call(members.inspect, 2)
            publish_by_inspection(cohort)
        if self.overrides("learn"):
            sight, members.learns_itself = Sight(cohort.first, setting), True
            look = bind(describe, sight)

            def learn(cohort: int, feedback: int) -> int:
                for index, agent in enumerate(members.agents):
                    seen = sight.seen(look(feedback, index), agent.model.period)
                    with self.definition.blamed():
                        agent.learn(seen._replace(places=setting.order[seen.places]))
                return 0

            cohort.learn = control.python_call(learn, 2)
