"""Reinforcement learning (Roth and Erev 1995)."""

from typing import ClassVar, Literal

import numpy as np

from imitari.agents.cohort import Cohort
from imitari.agents.cumulative import Cumulative
from imitari.agents.feedback import Feedback, rewarded
from imitari.agents.group import RULES
from imitari.agents.lessons import Lessons, deliver, teach
from imitari.agents.native.calls import Call, Method, bind
from imitari.agents.observation import Exposure, Rates
from imitari.agents.setting import Setting


@RULES.add
class Reinforcement(Cumulative):
    """Reinforces one's own action by one's own payoff."""

    rule: Literal["reinforcement"] = "reinforcement"

    observes_others: ClassVar[bool] = False

    def lesson_count(self, setting: Setting) -> float:
        return setting.players / setting.population * self.rewarded_share(setting)

    def teacher(self, lessons: Lessons, first: int, setting: Setting) -> Call:
        return bind(learn, lessons)

    def rates(self, exposure: Exposure) -> Rates:
        return Rates(exposure.plays, np.zeros_like(exposure.others))


@Method
def learn(lessons: Lessons, cohort: Cohort, feedback: Feedback) -> int:
    for seat in rewarded(feedback, lessons.shift):
        agent = feedback.players[seat] - cohort.first
        if 0 <= agent < cohort.size:
            teach(
                lessons,
                cohort,
                agent,
                feedback.actions[seat],
                feedback.payoffs[seat] + lessons.shift,
            )
    return deliver(lessons, cohort)
