"""The mental replicator: players run one step of the replicator dynamic in their heads."""

from typing import Literal

import numpy as np
from pydantic import Field

from imitari.agents.choice import to_strategy
from imitari.agents.chooser import Precision
from imitari.agents.cohort import Cohort, kinds_present
from imitari.agents.feedback import Feedback
from imitari.agents.group import RULES, Members
from imitari.agents.native.arrays import FloatCube, FloatRows, Floats, dot
from imitari.agents.native.calls import Control, Method, bind
from imitari.agents.native.struct import Struct
from imitari.agents.setting import Setting
from imitari.agents.sight import Sight
from imitari.agents.stores.ratings import CUMULATIVE, Ratings, ratings_cost
from imitari.agents.stores.store import Cost, trait
from imitari.agents.traits import Draws, Share
from imitari.agents.watcher import Watcher, add_frequencies, matrices_for


@RULES.add
class MentalReplicator(Watcher):
    """Plays each action in proportion to its last frequency times a function of its payoff."""

    rule: Literal["mental_replicator"] = "mental_replicator"
    precision: Precision = Field(1.0, description="How strongly payoffs count.")
    choice: Literal["power", "logit"] = Field(
        "power",
        description="The function is payoff^precision (the ratio form), or exp(precision × payoff).",
    )
    mutation: Share = Field(
        0.05, description="The share of uniform play mixed into the frequencies."
    )

    def check(self, setting: Setting) -> None:
        super().check(setting)
        matrices_for(self, setting)

    def shift(self, setting: Setting) -> float:
        return 0.0 if self.choice == "logit" else setting.least_shift

    def cost(self, setting: Setting) -> Cost:
        learning = 20 + 2 * setting.observed + setting.actions * (15 + setting.actions / 4)
        players = setting.players_among(self.size)
        return ratings_cost(self.kinds(setting), setting.actions, players, learning, 0)

    def equip(self, members: Members, setting: Setting, draws: Draws, control: Control) -> None:
        cohort, logit = members.cohort, self.choice == "logit"
        rule = Replicator(
            precision=members.traits["precision"],
            mutation=members.traits["mutation"],
            ratings=Ratings.of_strategies(self.kinds(setting), setting.actions),
            sight=Sight(cohort.first, setting),
            counts_self=self.counts_self(setting),
            matrices=matrices_for(self, setting) + self.shift(setting),
            logit=logit,
            seen=np.zeros(setting.actions),
        )
        rule.ratings.serve(cohort)
        cohort.learn = bind(learn, rule)


class Replicator(Struct):
    precision: FloatRows
    mutation: FloatRows
    ratings: Ratings
    sight: Sight
    counts_self: bool
    matrices: FloatCube
    logit: bool
    seen: Floats


@Method
def learn(rule: Replicator, cohort: Cohort, feedback: Feedback) -> int:
    payoffs, seen = rule.matrices[cohort.stage], rule.seen
    for kind in kinds_present(cohort):
        agent, logs = cohort.examples[kind], rule.ratings.attractions[kind]
        if add_frequencies(seen, 0.0, rule.sight, feedback, agent, rule.counts_self):
            mutation = trait(rule.mutation, cohort, agent)
            precision = trait(rule.precision, cohort, agent)
            for action in range(len(seen)):
                payoff = dot(payoffs[action], seen)
                fitness = payoff if rule.logit else np.log(max(payoff, 1e-300))
                logs[action] = (
                    np.log((1 - mutation) * seen[action] + mutation / len(seen))
                    + precision * fitness
                )
            to_strategy(logs, logs, 1.0, True)
            rule.ratings.stale[kind] = CUMULATIVE
    return 0
