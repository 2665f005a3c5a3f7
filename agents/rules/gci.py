"""Global cumulative imitation (Mohlin, Östling and Wang, section 2.2 and Appendix B)."""

from typing import Literal

import numpy as np
from pydantic import Field

from imitari.agents.cohort import Cohort
from imitari.agents.cumulative import Cumulative
from imitari.agents.feedback import Audience, Feedback, audience_of, look_ahead, rewarded
from imitari.agents.group import RULES
from imitari.agents.lessons import EVERYONE, Lessons, deliver, teach
from imitari.agents.native.arrays import Floats, Ints, span
from imitari.agents.native.calls import Call, Method, bind
from imitari.agents.native.jit import inline
from imitari.agents.native.struct import Struct
from imitari.agents.observation import Exposure, Rates, Reward
from imitari.agents.setting import Setting


@RULES.add
class Gci(Cumulative):
    """Reinforces the action of every observed player by that player's payoff."""

    rule: Literal["gci"] = "gci"
    variant: Literal["pfd", "pfi", "wfd", "wfi"] = Field(
        "pfd",
        description="p counts every payoff and w only a round's best; fd adds up those who chose "
        "an action and fi takes their mean.",
    )

    def reward(self, setting: Setting) -> Reward | None:
        best_only, averaged = self.variant[0] == "w", self.variant[2] == "i"
        if self.only_winners_teach(setting):
            # The winner is then the only player that counts, unless others can share its action.
            best_only, averaged = False, self.variant == "pfi" and not setting.theory.unique_rank
        if not (best_only or averaged):
            return None
        mates = setting.sees_round * setting.players**2 / setting.population / setting.rounds
        whole = 1.0 if setting.complete else mates / setting.observed
        return Reward(self.shift(setting), best_only, averaged * min(1.0, whole))

    def common(self, setting: Setting) -> bool:
        return setting.complete or (setting.broadcast == 1 and self.unit_lessons(setting))

    def lesson_count(self, setting: Setting) -> float:
        return setting.observed * self.rewarded_share(setting) + setting.broadcast * setting.rounds

    def teacher(self, lessons: Lessons, first: int, setting: Setting) -> Call:
        size, reward = 1 if lessons.common else self.size, self.reward(setting)
        rule = Imitation(lessons=lessons, audience=Audience(first, size))
        # Where every player counts and all learn alike, adding up by action first saves lessons.
        if reward is None and (self.only_winners_teach(setting) or not lessons.common):
            return bind(learn, rule)
        rule.update(
            best_only=bool(reward and reward.best_only),
            averaged=bool(reward) and self.variant[2] == "i",
            last_seat=np.full(setting.actions, -1, np.int32),
            earlier_seat=np.empty(setting.population, np.int32),
            sums=np.zeros(size),
            counts=np.zeros(size, np.int32),
            touched=np.zeros(size + 1, np.int32),
        )
        return bind(learn_by_action, rule)

    def rates(self, exposure: Exposure) -> Rates:
        unlinked = 1 - (1 - exposure.in_round) * (1 - exposure.broadcast)
        seen = exposure.links + (exposure.others - exposure.links) * unlinked
        as_mates = (exposure.others - exposure.links) * exposure.in_round * (1 - exposure.broadcast)
        heard = (exposure.others - exposure.links) * (1 - exposure.in_round) * exposure.broadcast
        shares = exposure.chances / (exposure.plays + seen @ exposure.chances + 1e-300)
        return Rates(exposure.plays, seen * exposure.chances, as_mates @ shares, heard @ shares)


class Imitation(Struct):
    lessons: Lessons
    audience: Audience

    best_only: bool
    averaged: bool
    last_seat: Ints  # by action, -1 between rounds; with `earlier_seat`, a chain of its players
    earlier_seat: Ints
    sums: Floats  # by agent, zero between uses
    counts: Ints
    touched: Ints


@Method
def learn(rule: Imitation, cohort: Cohort, feedback: Feedback) -> int:
    lessons = rule.lessons
    seats = rewarded(feedback, lessons.shift)
    for at, seat in enumerate(seats):
        action, amount = feedback.actions[seat], feedback.payoffs[seat] + lessons.shift
        if lessons.common:
            teach(lessons, cohort, EVERYONE, action, amount)
        else:
            look_ahead(feedback, seats, at)
            for agent in audience_of(feedback, seat, rule.audience):
                teach(lessons, cohort, agent, action, amount)
    return deliver(lessons, cohort)


@inline
def _teach_action(rule: Imitation, cohort: Cohort, feedback: Feedback, action: int) -> None:
    """Each agent learns once from all the players in the action's chain that it observes."""
    lessons, sums, counts, touched = rule.lessons, rule.sums, rule.counts, rule.touched
    seat, count = rule.last_seat[action], 0
    rule.last_seat[action] = -1
    while seat >= 0:
        everyone = span(feedback.every_seat, EVERYONE, 1)
        for agent in everyone if lessons.common else audience_of(feedback, seat, rule.audience):
            touched[count] = agent
            count += counts[agent] == 0
            counts[agent] += 1
            sums[agent] += feedback.payoffs[seat] + lessons.shift
        seat = rule.earlier_seat[seat]
    for agent in span(touched, 0, count):
        amount = sums[agent] / (counts[agent] if rule.averaged else 1)
        teach(lessons, cohort, agent, action, amount)
        sums[agent], counts[agent] = 0.0, 0


@Method
def learn_by_action(rule: Imitation, cohort: Cohort, feedback: Feedback) -> int:
    actions, payoffs = feedback.actions, feedback.payoffs
    # Sums need not be taken round by round.
    rounds = feedback.rounds if rule.best_only or rule.averaged else 1
    for round in range(rounds):
        seats = range(feedback.starts[round], feedback.starts[round + 1 + feedback.rounds - rounds])
        winner = feedback.winners[round]
        least = payoffs[winner] if rule.best_only and winner >= 0 else -np.inf
        for seat in seats:
            if payoffs[seat] >= least:
                rule.earlier_seat[seat] = rule.last_seat[actions[seat]]
                rule.last_seat[actions[seat]] = seat
        for seat in seats:
            if rule.last_seat[actions[seat]] >= 0:
                _teach_action(rule, cohort, feedback, actions[seat])
    return deliver(rule.lessons, cohort)
