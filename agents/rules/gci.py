"""Global cumulative imitation (Mohlin, Östling and Wang, section 2.2 and Appendix B)."""

from typing import Literal

import numpy as np
from pydantic import Field

from imitari.agents.environment import Environment
from imitari.agents.learning.cumulative import CumulativeRule
from imitari.agents.learning.rule import RULES
from imitari.agents.observation.exposure import Exposure, Rates, Reward
from imitari.agents.observation.outcome import (
    Observers,
    PeriodOutcome,
    look_ahead,
    observers_of,
    rewarded,
)
from imitari.agents.state.group import GroupState
from imitari.agents.state.reinforcements import EVERYONE, Reinforcements, flush, reinforce
from imitari.native import Call, Floats, Ints, Method, Struct, bind, inline
from imitari.native.arrays import span


@RULES.add
class Gci(CumulativeRule):
    """Reinforces the action of every observed player by that player's payoff."""

    rule: Literal["gci"] = "gci"
    variant: Literal["pfd", "pfi", "wfd", "wfi"] = Field(
        "pfd",
        description="p counts every payoff and w only a round's best; fd adds up those who chose "
        "an action and fi takes their mean.",
    )

    def reward(self, env: Environment) -> Reward | None:
        best_only, averaged = self.variant[0] == "w", self.variant[2] == "i"
        if self.only_winners_reinforce(env):
            # The winner is then the only player that counts, unless others can share its action.
            best_only, averaged = False, self.variant == "pfi" and not env.theory.unique_rank
        if not (best_only or averaged):
            return None
        mates = env.sees_round * env.players**2 / env.population / env.rounds
        whole = 1.0 if env.complete else mates / env.observed
        return Reward(self.shift(env), best_only, averaged * min(1.0, whole))

    def common(self, env: Environment) -> bool:
        return env.complete or (env.broadcast == 1 and self.unit_reinforcements(env))

    def reinforcement_count(self, env: Environment) -> float:
        return env.observed * self.rewarded_share(env) + env.broadcast * env.rounds

    def learning_kernel(self, reinforcements: Reinforcements, first: int, env: Environment) -> Call:
        size, reward = 1 if reinforcements.common else self.size, self.reward(env)
        rule = Imitation(reinforcements=reinforcements, observers=Observers(first, size))
        # Where every player counts and all learn alike, adding up by action first saves lessons.
        if reward is None and (self.only_winners_reinforce(env) or not reinforcements.common):
            return bind(learn, rule)
        rule.update(
            best_only=bool(reward and reward.best_only),
            averaged=bool(reward) and self.variant[2] == "i",
            last_seat=np.full(env.actions, -1, np.int32),
            earlier_seat=np.empty(env.population, np.int32),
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
    reinforcements: Reinforcements
    observers: Observers

    best_only: bool
    averaged: bool
    last_seat: Ints  # by action, -1 between rounds; with `earlier_seat`, a chain of its players
    earlier_seat: Ints
    sums: Floats  # by agent, zero between uses
    counts: Ints
    touched: Ints


@Method
def learn(rule: Imitation, group: GroupState, outcome: PeriodOutcome) -> int:
    reinforcements = rule.reinforcements
    seats = rewarded(outcome, reinforcements.shift)
    for at, seat in enumerate(seats):
        action, amount = outcome.actions[seat], outcome.payoffs[seat] + reinforcements.shift
        if reinforcements.common:
            reinforce(reinforcements, group, EVERYONE, action, amount)
        else:
            look_ahead(outcome, seats, at)
            for agent in observers_of(outcome, seat, rule.observers):
                reinforce(reinforcements, group, agent, action, amount)
    return flush(reinforcements, group)


@inline
def _teach_action(rule: Imitation, group: GroupState, outcome: PeriodOutcome, action: int) -> None:
    """Each agent learns once from all the players in the action's chain that it observes."""
    reinforcements, sums, counts, touched = (
        rule.reinforcements,
        rule.sums,
        rule.counts,
        rule.touched,
    )
    seat, count = rule.last_seat[action], 0
    rule.last_seat[action] = -1
    while seat >= 0:
        everyone = span(outcome.every_seat, EVERYONE, 1)
        for agent in (
            everyone if reinforcements.common else observers_of(outcome, seat, rule.observers)
        ):
            touched[count] = agent
            count += counts[agent] == 0
            counts[agent] += 1
            sums[agent] += outcome.payoffs[seat] + reinforcements.shift
        seat = rule.earlier_seat[seat]
    for agent in span(touched, 0, count):
        amount = sums[agent] / (counts[agent] if rule.averaged else 1)
        reinforce(reinforcements, group, agent, action, amount)
        sums[agent], counts[agent] = 0.0, 0


@Method
def learn_by_action(rule: Imitation, group: GroupState, outcome: PeriodOutcome) -> int:
    actions, payoffs = outcome.actions, outcome.payoffs
    # Sums need not be taken round by round.
    rounds = outcome.rounds if rule.best_only or rule.averaged else 1
    for round in range(rounds):
        seats = range(outcome.starts[round], outcome.starts[round + 1 + outcome.rounds - rounds])
        winner = outcome.winners[round]
        least = payoffs[winner] if rule.best_only and winner >= 0 else -np.inf
        for seat in seats:
            if payoffs[seat] >= least:
                rule.earlier_seat[seat] = rule.last_seat[actions[seat]]
                rule.last_seat[actions[seat]] = seat
        for seat in seats:
            if rule.last_seat[actions[seat]] >= 0:
                _teach_action(rule, group, outcome, actions[seat])
    return flush(rule.reinforcements, group)
