"""Learners who add reinforcements to their attractions: A += r + noise."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from imitari.agents.environment import Environment
from imitari.agents.learning.attraction import AttractionRule, Forgetting
from imitari.agents.learning.rule import Members
from imitari.agents.observation.exposure import Exposure, Rates, Reward
from imitari.agents.similarity import SIMILARITY, Bartlett, Similarity
from imitari.agents.state.reinforcements import Reinforcements
from imitari.agents.state.stored_traits import Cost
from imitari.agents.stores.selection import StoreNeeds
from imitari.agents.stores.serving import serve
from imitari.agents.traits import Draws, Trait, TraitField, largest, mean_of, varies
from imitari.common.distributions import Distribution
from imitari.common.spec import Invalid, Real, as_typed
from imitari.native import Call, Control


class CumulativeRule(AttractionRule):
    window: Annotated[Trait, TraitField(1, 10**6, "a whole number from 1 to 1,000,000", True)] = (
        Field(1, description="The similarity window W; 1 reinforces an action alone.")
    )
    similarity: Annotated[Similarity, SIMILARITY] = Field(
        default_factory=Bartlett, description="The shape of the window."
    )
    noise: Annotated[Trait, TraitField(0, 1e100, "from 0 to 1e100")] = Field(
        0.0, description="Added to every attraction in every period."
    )
    forgetting: Forgetting = Field(
        0.0, description="The share of every attraction that is lost in every period."
    )
    payoff_shift: Real | None = Field(
        None,
        le=1e100,
        description="Added to payoffs; by default the least that leaves none negative.",
    )

    predictable: ClassVar[bool] = True  # `rates` and `reward` say all that it does

    def learning_kernel(self, reinforcements: Reinforcements, first: int, env: Environment) -> Call:
        """The rule's kernel, which turns a period's feedback into `reinforcements`."""
        raise NotImplementedError

    def rates(self, exposure: Exposure) -> Rates:
        """The rule's theory: whose payoffs an agent can expect to reinforce."""
        raise NotImplementedError

    def reward(self, env: Environment) -> Reward | None:
        """What an observed choice is worth to the rule, if not its shifted payoff."""
        return None

    def reinforcement_count(self, env: Environment) -> float:
        """About how many lessons an agent gets in a period."""
        raise NotImplementedError

    def shift(self, env: Environment) -> float:
        return env.least_shift if self.payoff_shift is None else self.payoff_shift

    def unused(self, env: Environment) -> list[str]:
        shaped = not isinstance(self.similarity, Bartlett)
        idle = shaped and self.similarity.width(largest(self.window), env.actions) == 1
        return super().unused(env) + ["similarity reaches no other action"] * idle

    def only_winners_reinforce(self, env: Environment) -> bool:
        return env.winner_takes_all and self.shift(env) == 0

    def unit_reinforcements(self, env: Environment) -> bool:
        return self.only_winners_reinforce(env) and self.reward(env) is None

    def step_size(self, env: Environment) -> float:
        """About how large a lesson is beside the initial attractions."""
        return (1 + self.shift(env)) / mean_of(self.initial.weight)

    def rewarded_share(self, env: Environment) -> float:
        """About what share of players earn a shifted payoff above zero."""
        return min(1.0, env.rounds / env.players) if self.only_winners_reinforce(env) else 1

    def check(self, env: Environment) -> None:
        super().check(env)
        if self.shift(env) < -env.lowest_payoff:
            raise Invalid(
                f"would leave negative payoffs. Use at least {as_typed(0 - env.lowest_payoff)}.",
                "payoff_shift",
            )
        windows = self.window.points()[0] if isinstance(self.window, Distribution) else self.window
        try:
            self.similarity.check(np.atleast_1d(windows), self.size, env.actions)
        except Invalid as error:
            raise Invalid(str(error), "similarity") from None

    def needs_only_winners(self, env: Environment) -> bool:
        return self.kinds(env) == 1 and self.common(env) and self.shift(env) == 0

    def store_needs(self, env: Environment) -> StoreNeeds:
        totals = (self.initial.weight, self.noise, self.tremble)
        return StoreNeeds(
            env=env,
            size=self.size,
            kinds=self.kinds(env),
            common=self.common(env),
            reinforcements=self.reinforcement_count(env),
            unit=self.unit_reinforcements(env),
            window=mean_of(self.window),
            widest=largest(self.window),
            linear=self.linear,
            bartlett=isinstance(self.similarity, Bartlett),
            noisy=largest(self.noise) > 0,
            forgets=largest(self.forgetting) > 0,
            uniform=self.initial.shape == "uniform",
            individual=self.initial.individual,
            one_total=not any(map(varies, totals)),
        )

    def cost(self, env: Environment) -> Cost:
        return self.store_needs(env).cost()

    def bind_kernels(
        self, members: Members, env: Environment, draws: Draws, control: Control
    ) -> None:
        group, traits = members.state, self.stored_traits(members, env, draws)
        traits.profiles = self.similarity.profiles(traits.window, env.actions)
        reinforcements = Reinforcements(self.shift(env), self.common(env))
        serve(self.store_needs(env), group, reinforcements, traits, control)
        group.learn = self.learning_kernel(reinforcements, group.first, env)
        members.reinforcements = reinforcements
