"""Experience-weighted attraction (Camerer and Ho 1999), for matrix games."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from imitari.agents.chooser import Chooser
from imitari.agents.cohort import Cohort
from imitari.agents.feedback import Feedback
from imitari.agents.group import RULES, Members, Need
from imitari.agents.native.arrays import FloatCube, FloatRows, Floats, dot
from imitari.agents.native.calls import Control, Method, bind
from imitari.agents.native.struct import Struct
from imitari.agents.setting import Setting
from imitari.agents.sight import Sight
from imitari.agents.stores.ratings import CUMULATIVE, Ratings, ratings_cost
from imitari.agents.stores.store import Cost, trait
from imitari.agents.traits import Draws, Share, Trait, TraitField
from imitari.agents.watcher import add_frequencies, matrices_for


@RULES.add
class Ewa(Chooser):
    """N' = rho N + 1, and A' = (phi N A + delta × forgone payoff, or all of it if played) / N'."""

    rule: Literal["ewa"] = "ewa"
    phi: Share = Field(0.9, description="How much of the attractions is kept in a period.")
    delta: Share = Field(0.5, description="How much a forgone payoff counts.")
    rho: Share = Field(0.9, description="How much of the experience is kept in a period.")
    experience: Annotated[Trait, TraitField(0, 1e9, "from 0 to 1e9")] = Field(
        1.0, description="N at the start: how many periods the initial attractions count for."
    )

    needs: ClassVar[Need] = "choices"

    def check(self, setting: Setting) -> None:
        super().check(setting)
        matrices_for(self, setting)

    def shift(self, setting: Setting) -> float:
        return self.payoff_floor(setting)

    def cost(self, setting: Setting) -> Cost:
        learning = 20 + 2 * setting.observed + setting.actions * (4 + setting.actions / 4)
        return ratings_cost(
            self.size,
            setting.actions,
            setting.players_among(self.size),
            learning,
            0,
        )

    def equip(self, members: Members, setting: Setting, draws: Draws, control: Control) -> None:
        cohort = members.cohort
        rule = Experience(
            **{name: members.traits[name] for name in ("phi", "delta", "rho", "experience")},
            ratings=Ratings(
                self.stored_traits(members, setting, draws), self.size, setting.actions
            ),
            sight=Sight(cohort.first, setting),
            matrices=matrices_for(self, setting),
            shift=self.shift(setting),
            counts=np.zeros(self.size),
            seen=np.zeros(setting.actions),
        )
        rule.ratings.serve(cohort)
        cohort.learn = bind(learn, rule)


class Experience(Struct):
    phi: FloatRows
    delta: FloatRows
    rho: FloatRows
    experience: FloatRows
    ratings: Ratings
    sight: Sight
    matrices: FloatCube
    shift: float
    counts: Floats  # N, by agent
    seen: Floats


@Method
def learn(rule: Experience, cohort: Cohort, feedback: Feedback) -> int:
    payoffs = rule.matrices[cohort.stage]
    for agent in range(cohort.size):
        if cohort.period == 0:
            rule.counts[agent] = trait(rule.experience, cohort, agent)
        own, delta = feedback.seat_of[cohort.first + agent], trait(rule.delta, cohort, agent)
        saw = add_frequencies(rule.seen, 0.0, rule.sight, feedback, agent, False)
        if saw or own >= 0:
            kept = trait(rule.phi, cohort, agent) * rule.counts[agent]
            attractions = rule.ratings.attractions[agent]
            rule.counts[agent] = trait(rule.rho, cohort, agent) * rule.counts[agent] + 1
            for action in range(len(attractions)):
                gain = delta * (dot(payoffs[action], rule.seen) + rule.shift) if saw else 0.0
                if own >= 0 and action == feedback.actions[own]:
                    gain += (1 - delta * saw) * (feedback.payoffs[own] + rule.shift)
                attractions[action] = (kept * attractions[action] + gain) / rule.counts[agent]
            rule.ratings.stale[agent] = CUMULATIVE
    return 0
