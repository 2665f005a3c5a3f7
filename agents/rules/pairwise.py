"""Pairwise cumulative imitation (Mohlin, Östling and Wang, footnote 1).

A role model who earned nothing teaches nothing, so where few earn something the kernels start from
them and find the agents who picked them. Everyone else costs no time.
"""

from typing import Literal

import numpy as np

from imitari.agents.environment import Environment
from imitari.agents.learning.cumulative import CumulativeRule
from imitari.agents.learning.rule import RULES
from imitari.agents.observation.exposure import Exposure, Rates
from imitari.agents.observation.outcome import (
    Observers,
    PeriodOutcome,
    linked,
    look_ahead,
    observers_of,
    player_count,
    rewarded,
    round_mates,
)
from imitari.agents.observation.seen import Observations, observed_by
from imitari.agents.state.group import GroupState
from imitari.agents.state.reinforcements import Reinforcements, flush, reinforce
from imitari.native import Call, Ints, Method, Struct, bind, inline
from imitari.native.arrays import either, span, unsigned
from imitari.native.random import geometric, geometric_scale, hash64, randint, uniform

# Nodes and weights for integrals over 0..1, crowded at the ends, where the integrands change fastest.
_Z = 1 / (1 + np.exp(-np.arange(-25, 40, 0.5)))
_DZ = 0.5 * _Z * (1 - _Z)
_FEW = 6  # skipping to those who learn pays once under one in so many players earns something


@RULES.add
class Pairwise(CumulativeRule):
    """Reinforces the action of one role model, drawn from the other players observed."""

    rule: Literal["pairwise"] = "pairwise"

    def reinforcement_count(self, env: Environment) -> float:
        heard = env.broadcast * env.rounds
        return min(1.0, min(1.0, env.observed) * self.rewarded_share(env) + heard)

    def learning_kernel(self, reinforcements: Reinforcements, first: int, env: Environment) -> Call:
        if env.complete:
            return bind(learn_from_anyone, reinforcements)
        most_play = 2 * env.players > env.population
        most_see_gains = env.observed * self.rewarded_share(env) > 0.5
        if most_play and most_see_gains and not env.broadcast:
            return bind(
                learn_by_asking,
                Asking(reinforcements=reinforcements, observations=Observations(first, env)),
            )
        seen, model, touched = np.zeros((3, self.size + 1), np.int32)
        observers = Observers(first, self.size)
        state = Picks(
            reinforcements=reinforcements,
            observers=observers,
            seen=seen,
            model=model,
            touched=touched,
        )
        return bind(learn_from_observed, state)

    def rates(self, exposure: Exposure) -> Rates:
        """An observed player is picked with chance E[1 / (1 + X)], X being the others observed.

        That is the integral of X's generating function over 0..1.
        """
        e = exposure
        playing = e.others * e.chances
        if not playing.any():
            return Rates(0.0, playing)
        if e.complete:
            return Rates(0.0, e.anyone_plays * playing / playing.sum(), -1 / e.rounds)
        (counts, chances), z, dz, degree = e.round_mates, _Z, _DZ, e.links.sum()
        winning = min(1.0, e.rounds / (playing.sum() + e.plays))  # a player's chance, at most
        link_seen = (e.links @ e.chances) / max(degree, 1e-300) * (1 - e.in_round)
        link_seen *= 1 - e.broadcast * winning  # or it is counted among the announced
        announced = 1 - e.broadcast * (1 - z)
        heard = announced ** (e.rounds - 1)
        link = 1 - link_seen * (1 - z)
        mates = chances @ z ** counts[:, np.newaxis]
        other_mates = (chances * counts) @ z ** np.maximum(counts - 1, 0)[:, np.newaxis]
        elsewhere = e.plays * (e.rounds - 1) / (e.rounds - e.plays) if e.rounds > 1 else 0.0
        apart = dz * heard * (1 - elsewhere + elsewhere * mates)
        # Beside a winner heard of, its own round's is one more only if neither a mate nor itself.
        stranger = 0.0 if e.in_round else 1 - winning
        own_round = mates * (1 - e.broadcast * stranger * (1 - z)) / announced
        beside_winner = dz * heard * (1 - elsewhere + elsewhere * own_round)
        if e.winner_takes_all and not self.payoff_shift:  # a link who teaches anything has won
            apart = beside_winner
        as_mate = dz @ (heard * other_mates * link**degree) / max(chances @ counts, 1e-300)
        as_link, as_heard = apart @ link ** max(degree - 1, 0), beside_winner @ link**degree
        by_mates = e.in_round * e.others * as_mate * e.chances
        by_broadcast = (1 - e.in_round) * (e.others - e.links) * e.broadcast * as_heard * e.chances
        rates = by_mates + by_broadcast + (1 - e.in_round) * e.links * as_link * e.chances
        # More mates make one of them likelier to be picked only as far as others are seen too.
        outside, summed = degree * link_seen + e.broadcast * (e.rounds - 1), rates.sum() + 1e-300
        crowding = by_mates.sum() / summed * outside / (outside + chances @ counts + 1e-300)
        return Rates(0.0, rates, crowding, by_broadcast.sum() / summed)


@inline
def _copy(
    reinforcements: Reinforcements, group: GroupState, outcome: PeriodOutcome, agent: int, seat: int
) -> None:
    reinforce(
        reinforcements,
        group,
        agent,
        outcome.actions[seat],
        outcome.payoffs[seat] + reinforcements.shift,
    )


@inline
def _let_each_pick(
    reinforcements: Reinforcements, group: GroupState, outcome: PeriodOutcome, key: int
) -> None:
    players, seat_of = player_count(outcome), span(outcome.seat_of, group.first, group.size)
    for agent in range(group.size):
        own = seat_of[agent]
        seat = randint(hash64(key, agent), players - (own >= 0))
        seat += unsigned(seat) >= unsigned(own)
        if seat < players:  # else it played alone
            _copy(reinforcements, group, outcome, agent, unsigned(seat))


@Method
def learn_from_anyone(
    reinforcements: Reinforcements, group: GroupState, outcome: PeriodOutcome
) -> int:
    models, players = rewarded(outcome, reinforcements.shift), player_count(outcome)
    key = hash64(outcome.learning_key, group.first)
    if len(models) == 0:
        return 0
    if len(models) * _FEW >= players:
        _let_each_pick(reinforcements, group, outcome, key)
        return flush(reinforcements, group)
    # A player picks a rewarded one with a chance of at most len(models) / (players - 1). Agents are
    # met at that rate, and those who sat out are then thinned to their own chance.
    scale = geometric_scale(len(models) / (players - 1))
    agent, met = geometric(hash64(key, -1), scale) - 1, 0
    while agent < group.size:
        random, own = hash64(key, agent), outcome.seat_of[group.first + agent]
        seat = models[randint(random, len(models))]
        if seat != own and (own >= 0 or randint(hash64(random, 0), players) > 0):
            _copy(reinforcements, group, outcome, agent, seat)
        met += 1  # and not the agent keys the gap, or each logarithm would wait for the last
        agent += geometric(hash64(key, -1 - met), scale)
    return flush(reinforcements, group)


class Asking(Struct):
    reinforcements: Reinforcements
    observations: Observations


@Method
def learn_by_asking(asking: Asking, group: GroupState, outcome: PeriodOutcome) -> int:
    """Each agent tries one of its round or its links, which nearly always settles its pick.

    If that one sat out, or is both, it picks from the list of all that it observed. Either way every
    observed player has the same chance.
    """
    reinforcements, key = asking.reinforcements, hash64(outcome.learning_key, group.first)
    seat_of, payoffs, shift = outcome.seat_of, outcome.payoffs, reinforcements.shift
    for agent in range(group.size):
        own, sources = seat_of[group.first + agent], linked(outcome.sources, group.first + agent)
        low, high = round_mates(outcome, own) if own >= 0 else (0, 1)
        mates, random = high - low - 1, hash64(key, agent)
        tried = randint(random, mates + len(sources))
        seat = seat_of[unsigned(sources[unsigned(max(tried - mates, 0))])] if len(sources) else -1
        seat = either((own >= 0) & (low <= seat) & (seat < high), -1, seat)
        seat = either(tried < mates, low + tried + (low + tried >= own), seat)
        if seat < 0:
            seats = observed_by(asking.observations, outcome, agent)
            if len(seats) == (own >= 0):
                continue
            seat = seats[randint(hash64(random, 0), len(seats) - (own >= 0))]
            seat = seats[-1] if seat == own else seat
        amount = payoffs[unsigned(seat)] + shift
        reinforce(reinforcements, group, agent, outcome.actions[unsigned(seat)], amount)
    return flush(reinforcements, group)


class Picks(Struct):
    reinforcements: Reinforcements
    observers: Observers
    seen: Ints  # by agent: how many rewarded players it observed; zero between periods
    model: Ints  # by agent: the seat of one of them, drawn uniformly
    touched: Ints


@inline
def _unrewarded_seen(outcome: PeriodOutcome, agent: int, shift: float) -> int:
    own, payoffs, count = outcome.seat_of[agent], outcome.payoffs, 0
    low, high = round_mates(outcome, own) if own >= 0 else (0, 0)
    for seat in range(low, high):
        count += (seat != own) & (payoffs[unsigned(seat)] + shift <= 0)
    for source in linked(outcome.sources, agent):
        seat = outcome.seat_of[unsigned(source)]
        count += seat >= 0 and not low <= seat < high and payoffs[seat] + shift <= 0
    return count


@Method
def learn_from_observed(picks: Picks, group: GroupState, outcome: PeriodOutcome) -> int:
    reinforcements, seen, model, touched = (
        picks.reinforcements,
        picks.seen,
        picks.model,
        picks.touched,
    )
    key, first, count = hash64(outcome.learning_key, group.first), group.first, 0
    seats = rewarded(outcome, reinforcements.shift)
    for at, seat in enumerate(seats):
        look_ahead(outcome, seats, at)
        seat_key, player = hash64(key, -1 - seat), outcome.players[seat] - first
        for agent in observers_of(outcome, seat, picks.observers):
            if agent != player:
                at = unsigned(agent)
                touched[unsigned(count)] = agent
                count += seen[at] == 0
                seen[at] += 1
                model[at] = seat if randint(hash64(seat_key, agent), seen[at]) == 0 else model[at]
    for agent in span(touched, 0, count):
        rewarded_seen, seen[agent] = seen[agent], 0
        chance, own = uniform(hash64(key, agent)), outcome.seat_of[first + agent]
        low, high = round_mates(outcome, own) if own >= 0 else (0, 0)
        # Its own round alone usually shows that the pick fell elsewhere, which saves the count.
        if chance * (high - low - 1) < rewarded_seen:
            observed = rewarded_seen + _unrewarded_seen(
                outcome, first + agent, reinforcements.shift
            )
            if chance * observed < rewarded_seen:
                _copy(reinforcements, group, outcome, agent, model[agent])
    return flush(reinforcements, group)
