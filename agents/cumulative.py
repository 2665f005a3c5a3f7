"""Learners who add reinforcements to their attractions: A += r + noise."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from imitari.agents.chooser import Chooser, Forgetting
from imitari.agents.distributions import Distribution
from imitari.agents.group import Members
from imitari.agents.lessons import Lessons
from imitari.agents.native.calls import Call, Control
from imitari.agents.observation import Exposure, Rates, Reward
from imitari.agents.setting import Setting
from imitari.agents.similarity import SIMILARITY, Bartlett, Similarity
from imitari.agents.spec import Invalid, Real, as_typed
from imitari.agents.stores.selection import Demand
from imitari.agents.stores.serving import serve
from imitari.agents.stores.store import Cost
from imitari.agents.traits import Draws, Trait, TraitField, largest, mean_of, varies


class Cumulative(Chooser):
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

    def teacher(self, lessons: Lessons, first: int, setting: Setting) -> Call:
        """The rule's kernel, which turns a period's feedback into `lessons`."""
        raise NotImplementedError

    def rates(self, exposure: Exposure) -> Rates:
        """The rule's theory: whose payoffs an agent can expect to reinforce."""
        raise NotImplementedError

    def reward(self, setting: Setting) -> Reward | None:
        """What an observed choice is worth to the rule, if not its shifted payoff."""
        return None

    def lesson_count(self, setting: Setting) -> float:
        """About how many lessons an agent gets in a period."""
        raise NotImplementedError

    def shift(self, setting: Setting) -> float:
        return setting.least_shift if self.payoff_shift is None else self.payoff_shift

    def unused(self, setting: Setting) -> list[str]:
        shaped = not isinstance(self.similarity, Bartlett)
        idle = shaped and self.similarity.width(largest(self.window), setting.actions) == 1
        return super().unused(setting) + ["similarity reaches no other action"] * idle

    def only_winners_teach(self, setting: Setting) -> bool:
        return setting.winner_takes_all and self.shift(setting) == 0

    def unit_lessons(self, setting: Setting) -> bool:
        return self.only_winners_teach(setting) and self.reward(setting) is None

    def step_size(self, setting: Setting) -> float:
        """About how large a lesson is beside the initial attractions."""
        return (1 + self.shift(setting)) / mean_of(self.initial.weight)

    def rewarded_share(self, setting: Setting) -> float:
        """About what share of players earn a shifted payoff above zero."""
        return min(1.0, setting.rounds / setting.players) if self.only_winners_teach(setting) else 1

    def check(self, setting: Setting) -> None:
        super().check(setting)
        if self.shift(setting) < -setting.lowest_payoff:
            raise Invalid(
                f"would leave negative payoffs. Use at least {as_typed(0 - setting.lowest_payoff)}.",
                "payoff_shift",
            )
        windows = self.window.points()[0] if isinstance(self.window, Distribution) else self.window
        try:
            self.similarity.check(np.atleast_1d(windows), self.size, setting.actions)
        except Invalid as error:
            raise Invalid(str(error), "similarity") from None

    def needs_only_winners(self, setting: Setting) -> bool:
        return self.kinds(setting) == 1 and self.common(setting) and self.shift(setting) == 0

    def demand(self, setting: Setting) -> Demand:
        totals = (self.initial.weight, self.noise, self.tremble)
        return Demand(
            setting=setting,
            size=self.size,
            kinds=self.kinds(setting),
            common=self.common(setting),
            lessons=self.lesson_count(setting),
            unit=self.unit_lessons(setting),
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

    def cost(self, setting: Setting) -> Cost:
        return self.demand(setting).cost()

    def equip(self, members: Members, setting: Setting, draws: Draws, control: Control) -> None:
        cohort, traits = members.cohort, self.stored_traits(members, setting, draws)
        traits.profiles = self.similarity.profiles(traits.window, setting.actions)
        lessons = Lessons(self.shift(setting), self.common(setting))
        serve(self.demand(setting), cohort, lessons, traits, control)
        cohort.learn = self.teacher(lessons, cohort.first, setting)
        members.lessons = lessons
