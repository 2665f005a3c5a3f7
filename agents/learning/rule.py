"""A group of the population: how many agents, and by which rule they learn."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, Field

from imitari.agents.environment import Environment
from imitari.agents.state.group import GroupState
from imitari.agents.state.mean_strategy import look
from imitari.agents.state.reinforcements import Reinforcements
from imitari.agents.state.stored_traits import Cost
from imitari.agents.traits import Draws, Trait, TraitField, largest, mean_of, support
from imitari.common.distributions import Distribution, Domain, FromFile
from imitari.common.spec import Invalid, Registry, Spec, Whole
from imitari.native import Call, Control, bind

MOST_AGENTS = 10**8

# The least that a rule must observe in order to be that rule.
Need = Literal["own payoff", "winners", "choices", "whole round"]


@dataclass
class Members:
    """A group's agents in some replicates. Each trait has axes (replicate or 1, agent or 1)."""

    state: GroupState
    traits: dict[str, np.ndarray]
    reinforcements: Reinforcements | None = None  # where its rule is cumulative

    @property
    def indices(self) -> range:
        return range(self.state.first, self.state.first + self.state.size)

    def trait_of(self, name: str, agent: int) -> Any:
        values = self.traits[name]
        return values[self.state.slot % len(values), agent % values.shape[1]].item()

    @cached_property
    def _look(self) -> Call:
        return bind(look, self.state)

    def state_of(self, agent: int) -> tuple[np.ndarray, np.ndarray]:
        """An agent's attractions and strategy by position, until the next look."""
        self._look(agent)
        return self.state.attractions, self.state.strategy

    def mean_strategy(self) -> np.ndarray:
        self._look(-1)
        return self.state.mean


class Rule(Spec):
    rule: str
    size: Whole = Field(ge=1, le=MOST_AGENTS, description="The number of agents.")
    placement: Literal["random", "hubs", "periphery", "cluster", "in_order"] = Field(
        "random", description="Where on the network the group sits."
    )
    tremble: Annotated[Trait, TraitField(0, 1, "a probability from 0 to 1")] = Field(
        0.0, description="The chance of playing a uniformly drawn action instead."
    )

    needs: ClassVar[Need] = "own payoff"
    observes_others: ClassVar[bool] = True
    members_class: ClassVar[type[Members]] = Members

    def traits(self) -> dict[str, Trait]:
        """Every trait, by the last key of its path."""
        return self._traits

    @cached_property
    def _traits(self) -> dict[str, Trait]:
        return {path[-1]: value for path, value, field in _parts(self) if field}

    def domains(self) -> dict[tuple[str, ...], Domain]:
        """The values that each trait may take, by its path."""
        return {path: field.domain for path, _, field in _parts(self) if field}

    @cached_property
    def whole_traits(self) -> frozenset[str]:
        return frozenset(path[-1] for path, domain in self.domains().items() if domain.whole)

    def check(self, env: Environment) -> None:
        """Raises `Invalid` if the group cannot learn in this world."""
        supplied, wanted, mend = {
            "own payoff": (True, "", ""),
            "winners": (env.sees_players or env.broadcast, "who wins", ", broadcast"),
            "choices": (env.sees_players, "other players' choices", ""),
            "whole round": (env.sees_round, "every player of its own round", ""),
        }[self.needs]
        if not supplied:
            network = "a complete network" if self.needs == "whole round" else "a network"
            raise Invalid(
                f"{self.rule} must observe {wanted}, and here it cannot. "
                f"Under information, give it {network}{mend} or own_round: true.",
                "rule",
            )
        for path, value, _ in _parts(self):
            if isinstance(value, FromFile) and not value.resample and len(value.rows) != self.size:
                raise Invalid(
                    f"{value.file} has {len(value.rows)} rows, and the group has {self.size} "
                    "agents. Give each agent a row, or add resample: true to draw rows at random.",
                    *path,
                )

    def unused(self, env: Environment) -> list[str]:
        """In words, what was given but has no effect here."""
        return []

    def shift(self, env: Environment) -> float:
        """What it adds to payoffs before it learns from them."""
        return 0.0

    def at_means(self) -> dict[str, Any]:
        """The parameters of the homogeneous twin: every trait at its mean, rounded if whole."""
        twin = self.model_dump()
        for path, value, field in _parts(self):
            if field and isinstance(value, Distribution):
                parent = twin
                for key in path[:-1]:
                    parent = parent[key]
                mean = mean_of(value)
                parent[path[-1]] = int(mean + 0.5 + 1e-9) if field.domain.whole else mean
        return twin

    def members(self, env: Environment, first: int, draws: Draws, control: Control) -> Members:
        traits = {name: draws.trait(name, trait) for name, trait in self.traits().items()}
        group = GroupState(first, self.size, env.actions, self.kinds(env))
        group.kind = self._kind_of(traits, env)
        group.update(tremble=traits["tremble"], trembles=largest(self.tremble) > 0)
        members = self.members_class(group, traits)
        self.bind_kernels(members, env, draws, control)
        if not group.has("restart"):
            group.restart = group.begin
        return members

    def bind_kernels(
        self, members: Members, env: Environment, draws: Draws, control: Control
    ) -> None:
        """Binds the cohort's calls."""
        raise NotImplementedError

    def cost(self, env: Environment) -> Cost:
        raise NotImplementedError

    @property
    def scripted(self) -> bool:
        """Whether it needs its Mesa agents in order to play."""
        return False

    def make_agents(self, members: Members, model: Any, name: str) -> list[Any]:
        from imitari.agents.learner import Learner  # Mesa is slow to import

        return [Learner(model, index, name) for index in members.indices]

    def slowness(self) -> str:
        """Why it runs in Python, if it does."""
        return ""

    def drawn_cells(self, env: Environment) -> int:
        """How many numbers it draws for each replicate, beside its traits."""
        return 0

    def reported(self) -> dict[str, list[Any]]:
        """Columns that describe the inner rules whose weights its cohort reports, if it has any."""
        return {}

    def common(self, env: Environment) -> bool:
        """Whether every agent learns from the same observations."""
        return False

    def alike_if_equal(self, env: Environment) -> bool:
        """Whether agents with equal traits always have one strategy."""
        return self.common(env)

    def needs_seats(self, env: Environment) -> bool:
        """Whether its kernels look up where an agent sits."""
        return not self.common(env)

    def needs_only_winners(self, env: Environment) -> bool:
        """Whether it has one strategy, which it can publish, and learns from winners alone."""
        return False

    def kinds(self, env: Environment) -> int:
        """How many different strategies its agents can have at once."""
        supports = self._supports(env)
        return math.prod(map(len, supports.values())) if supports else self.size

    def _supports(self, env: Environment) -> dict[str, np.ndarray] | None:
        return self._few_values if self.alike_if_equal(env) else None

    @cached_property
    def _few_values(self) -> dict[str, np.ndarray] | None:
        """The values of each trait, if they have no more combinations than there are agents."""
        supports: dict[str, Any] = {name: support(trait) for name, trait in self.traits().items()}
        if any(values is None for values in supports.values()):
            return None
        return supports if math.prod(map(len, supports.values())) <= self.size else None

    def _kind_of(self, drawn: dict[str, np.ndarray], env: Environment) -> np.ndarray:
        supports = self._supports(env)
        if supports is None:
            return np.arange(self.size, dtype=np.int32)[np.newaxis]
        kind = np.zeros((1, 1), np.int32)
        for name, values in supports.items():
            if len(values) > 1:
                steps = (np.diff(values) == 1).all() and values[0].is_integer()
                if steps and abs(values[0]) < 2**30:
                    index = drawn[name].astype(np.int32)
                    index -= int(values[0])
                else:
                    index = np.searchsorted(values, drawn[name]).astype(np.int32)
                kind = kind * len(values) + index if kind.size > 1 or kind.any() else index
        return kind


def _parts(spec: BaseModel, *above: str) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
    """The path and value of every parameter, with its `TraitField` if it is a trait."""
    for name, info in type(spec).__pydantic_fields__.items():
        value = getattr(spec, name)
        field = next((note for note in info.metadata if isinstance(note, TraitField)), None)
        yield (*above, name), value, field
        if isinstance(value, BaseModel) and not field:
            yield from _parts(value, *above, name)


RULES: Registry[Rule] = Registry("rule", key="rule", default="gci")
