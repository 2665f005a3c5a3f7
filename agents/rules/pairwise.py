"""Pairwise cumulative imitation (Mohlin, Östling and Wang, footnote 1).

A role model who earned nothing teaches nothing, so where few earn something the kernels start from
them and find the agents who picked them. Everyone else costs no time.
"""

from typing import Literal

import numpy as np

from imitari.agents.cohort import Cohort
from imitari.agents.cumulative import Cumulative
from imitari.agents.feedback import (
    Audience,
    Feedback,
    audience_of,
    company,
    linked,
    look_ahead,
    player_count,
    rewarded,
)
from imitari.agents.group import RULES
from imitari.agents.lessons import Lessons, deliver, teach
from imitari.agents.native.arrays import Ints, either, span, unsigned
from imitari.agents.native.calls import Call, Method, bind
from imitari.agents.native.jit import inline
from imitari.agents.native.random import below, bits, gap, gap_scale, uniform
from imitari.agents.native.struct import Struct
from imitari.agents.observation import Exposure, Rates
from imitari.agents.setting import Setting
from imitari.agents.sight import Sight, observed_by

# Nodes and weights for integrals over 0..1, crowded at the ends, where the integrands change fastest.
_Z = 1 / (1 + np.exp(-np.arange(-25, 40, 0.5)))
_DZ = 0.5 * _Z * (1 - _Z)
_FEW = 6  # skipping to those who learn pays once under one in so many players earns something


@RULES.add
class Pairwise(Cumulative):
    """Reinforces the action of one role model, drawn from the other players observed."""

    rule: Literal["pairwise"] = "pairwise"

    def lesson_count(self, setting: Setting) -> float:
        heard = setting.broadcast * setting.rounds
        return min(1.0, min(1.0, setting.observed) * self.rewarded_share(setting) + heard)

    def teacher(self, lessons: Lessons, first: int, setting: Setting) -> Call:
        if setting.complete:
            return bind(learn_from_anyone, lessons)
        most_play = 2 * setting.players > setting.population
        most_see_gains = setting.observed * self.rewarded_share(setting) > 0.5
        if most_play and most_see_gains and not setting.broadcast:
            return bind(learn_by_asking, Asking(lessons=lessons, sight=Sight(first, setting)))
        seen, model, touched = np.zeros((3, self.size + 1), np.int32)
        audience = Audience(first, self.size)
        state = Picks(lessons=lessons, audience=audience, seen=seen, model=model, touched=touched)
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
        (counts, chances), z, dz, degree = e.company, _Z, _DZ, e.links.sum()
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
def _copy(lessons: Lessons, cohort: Cohort, feedback: Feedback, agent: int, seat: int) -> None:
    teach(lessons, cohort, agent, feedback.actions[seat], feedback.payoffs[seat] + lessons.shift)


@inline
def _let_each_pick(lessons: Lessons, cohort: Cohort, feedback: Feedback, key: int) -> None:
    players, seat_of = player_count(feedback), span(feedback.seat_of, cohort.first, cohort.size)
    for agent in range(cohort.size):
        own = seat_of[agent]
        seat = below(bits(key, agent), players - (own >= 0))
        seat += unsigned(seat) >= unsigned(own)
        if seat < players:  # else it played alone
            _copy(lessons, cohort, feedback, agent, unsigned(seat))


@Method
def learn_from_anyone(lessons: Lessons, cohort: Cohort, feedback: Feedback) -> int:
    models, players = rewarded(feedback, lessons.shift), player_count(feedback)
    key = bits(feedback.learning_key, cohort.first)
    if len(models) == 0:
        return 0
    if len(models) * _FEW >= players:
        _let_each_pick(lessons, cohort, feedback, key)
        return deliver(lessons, cohort)
    # A player picks a rewarded one with a chance of at most len(models) / (players - 1). Agents are
    # met at that rate, and those who sat out are then thinned to their own chance.
    scale = gap_scale(len(models) / (players - 1))
    agent, met = gap(bits(key, -1), scale) - 1, 0
    while agent < cohort.size:
        random, own = bits(key, agent), feedback.seat_of[cohort.first + agent]
        seat = models[below(random, len(models))]
        if seat != own and (own >= 0 or below(bits(random, 0), players) > 0):
            _copy(lessons, cohort, feedback, agent, seat)
        met += 1  # and not the agent keys the gap, or each logarithm would wait for the last
        agent += gap(bits(key, -1 - met), scale)
    return deliver(lessons, cohort)


class Asking(Struct):
    lessons: Lessons
    sight: Sight


@Method
def learn_by_asking(asking: Asking, cohort: Cohort, feedback: Feedback) -> int:
    """Each agent tries one of its round or its links, which nearly always settles its pick.

    If that one sat out, or is both, it picks from the list of all that it observed. Either way every
    observed player has the same chance.
    """
    lessons, key = asking.lessons, bits(feedback.learning_key, cohort.first)
    seat_of, payoffs, shift = feedback.seat_of, feedback.payoffs, lessons.shift
    for agent in range(cohort.size):
        own, sources = seat_of[cohort.first + agent], linked(feedback.sources, cohort.first + agent)
        low, high = company(feedback, own) if own >= 0 else (0, 1)
        mates, random = high - low - 1, bits(key, agent)
        tried = below(random, mates + len(sources))
        seat = seat_of[unsigned(sources[unsigned(max(tried - mates, 0))])] if len(sources) else -1
        seat = either((own >= 0) & (low <= seat) & (seat < high), -1, seat)
        seat = either(tried < mates, low + tried + (low + tried >= own), seat)
        if seat < 0:
            seats = observed_by(asking.sight, feedback, agent)
            if len(seats) == (own >= 0):
                continue
            seat = seats[below(bits(random, 0), len(seats) - (own >= 0))]
            seat = seats[-1] if seat == own else seat
        amount = payoffs[unsigned(seat)] + shift
        teach(lessons, cohort, agent, feedback.actions[unsigned(seat)], amount)
    return deliver(lessons, cohort)


class Picks(Struct):
    lessons: Lessons
    audience: Audience
    seen: Ints  # by agent: how many rewarded players it observed; zero between periods
    model: Ints  # by agent: the seat of one of them, drawn uniformly
    touched: Ints


@inline
def _unrewarded_seen(feedback: Feedback, agent: int, shift: float) -> int:
    own, payoffs, count = feedback.seat_of[agent], feedback.payoffs, 0
    low, high = company(feedback, own) if own >= 0 else (0, 0)
    for seat in range(low, high):
        count += (seat != own) & (payoffs[unsigned(seat)] + shift <= 0)
    for source in linked(feedback.sources, agent):
        seat = feedback.seat_of[unsigned(source)]
        count += seat >= 0 and not low <= seat < high and payoffs[seat] + shift <= 0
    return count


@Method
def learn_from_observed(picks: Picks, cohort: Cohort, feedback: Feedback) -> int:
    lessons, seen, model, touched = picks.lessons, picks.seen, picks.model, picks.touched
    key, first, count = bits(feedback.learning_key, cohort.first), cohort.first, 0
    seats = rewarded(feedback, lessons.shift)
    for at, seat in enumerate(seats):
        look_ahead(feedback, seats, at)
        seat_key, player = bits(key, -1 - seat), feedback.players[seat] - first
        for agent in audience_of(feedback, seat, picks.audience):
            if agent != player:
                at = unsigned(agent)
                touched[unsigned(count)] = agent
                count += seen[at] == 0
                seen[at] += 1
                model[at] = seat if below(bits(seat_key, agent), seen[at]) == 0 else model[at]
    for agent in span(touched, 0, count):
        rewarded_seen, seen[agent] = seen[agent], 0
        chance, own = uniform(bits(key, agent)), feedback.seat_of[first + agent]
        low, high = company(feedback, own) if own >= 0 else (0, 0)
        # Its own round alone usually shows that the pick fell elsewhere, which saves the count.
        if chance * (high - low - 1) < rewarded_seen:
            observed = rewarded_seen + _unrewarded_seen(feedback, first + agent, lessons.shift)
            if chance * observed < rewarded_seen:
                _copy(lessons, cohort, feedback, agent, model[agent])
    return deliver(lessons, cohort)
