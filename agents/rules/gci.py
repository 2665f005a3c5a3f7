"""Global cumulative imitation (Mohlin, Östling and Wang, section 2.2)."""

from typing import Literal

from imitari.agents.cohort import Cohort
from imitari.agents.cumulative import Cumulative
from imitari.agents.feedback import Audience, Feedback, audience_of, rewarded
from imitari.agents.group import RULES
from imitari.agents.lessons import EVERYONE, Lessons, deliver, teach
from imitari.agents.native.calls import Call, Method, bind
from imitari.agents.native.struct import Struct
from imitari.agents.observation import Exposure, Rates
from imitari.agents.setting import Setting


@RULES.add
class Gci(Cumulative):
    """Reinforces the action of every observed player by that player's payoff."""

    rule: Literal["gci"] = "gci"

    def common(self, setting: Setting) -> bool:
        all_hear_all = (
            setting.broadcast == 1 and setting.winner_takes_all and not self.shift(setting)
        )
        return setting.complete or all_hear_all

    def lesson_count(self, setting: Setting) -> float:
        return setting.observed * self.rewarded_share(setting) + setting.broadcast * setting.rounds

    def teacher(self, lessons: Lessons, first: int, setting: Setting) -> Call:
        audience = Audience(first, 0 if lessons.common else self.size)
        return bind(learn, Imitation(lessons=lessons, audience=audience))

    def rates(self, exposure: Exposure) -> Rates:
        unlinked = 1 - (1 - exposure.in_round) * (1 - exposure.broadcast)
        seen = exposure.links + (exposure.others - exposure.links) * unlinked
        return Rates(exposure.plays, seen * exposure.chances)


class Imitation(Struct):
    lessons: Lessons
    audience: Audience


@Method
def learn(rule: Imitation, cohort: Cohort, feedback: Feedback) -> int:
    lessons = rule.lessons
    for seat in rewarded(feedback, lessons.shift):
        action, amount = feedback.actions[seat], feedback.payoffs[seat] + lessons.shift
        if lessons.common:
            teach(lessons, cohort, EVERYONE, action, amount)
        else:
            for agent in audience_of(feedback, seat, rule.audience):
                teach(lessons, cohort, agent, action, amount)
    return deliver(lessons, cohort)
