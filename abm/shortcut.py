"""Settling a round without drawing its players.

When Poisson players all share one strategy, the counts of the actions are independent. The lowest
unique number can then be found by walking up from the first action, which takes far fewer steps
than there are players. Where the choices are wanted they are drawn afterwards, given what the walk
found and from other keys, so recording them does not change the run.
"""

import numpy as np

from imitari.agents.cohort import Cohort
from imitari.agents.feedback import Feedback
from imitari.agents.native import elementary
from imitari.agents.native.arrays import Floats, IntRows, Ints, apart, fill, span, total, unsigned
from imitari.agents.native.jit import inline, routine
from imitari.agents.native.random import bits, uniform
from imitari.agents.native.struct import Struct

_LARGEST_PIECE = 200.0  # of a Poisson mean, so that exp(-mean) is far from underflow
_PLAYERS = -2  # the key of the choices drawn afterwards


class Walk(Struct):
    rank: int  # 0 where the shortcut does not apply
    mean: float
    uniques: IntRows  # by round: the lowest unique positions, or the number of actions
    chances: Floats

    def __init__(self, rank: int, mean: float, rounds: int) -> None:
        uniques, stride = np.zeros((rounds * bool(rank), rank), np.int32), 8 if mean < 200 else 64
        super().__init__(
            rank=rank, mean=mean, uniques=apart(uniques), chances=apart(np.empty(stride))
        )


@inline
def _count_scale(walk: Walk, cohort: Cohort) -> tuple[float, float]:
    """An action's expected count is its published weight times the first, plus the second."""
    steady, trembling = walk.mean * cohort.steadiness, walk.mean * (1 - cohort.steadiness)
    offset = steady * cohort.offset + (trembling / cohort.actions if cohort.trembles else 0)
    return steady * cohort.factor, offset


@inline
def _next_unique(walk: Walk, cohort: Cohort, position: int, random: int) -> int:
    (factor, offset), actions = _count_scale(walk, cohort), cohort.actions
    threshold, none, expected_later = uniform(random), 1.0, walk.mean
    while position < actions:
        chances = span(walk.chances, 0, min(len(walk.chances), actions - position))
        weights = span(cohort.published[0], position, len(chances))
        for i in range(len(chances)):
            expected = weights[i] * factor + offset
            chances[i] = 1 - expected * elementary.exp(-expected)
        passed = 0
        for chance in chances:
            none *= chance
            passed += none > threshold
        position += passed
        if passed < len(chances):
            break
        expected_later -= total(weights) * factor + offset * len(weights)
        if none * (1 - expected_later) > threshold:  # too few play higher for it to matter
            return actions
    return position


@inline
def find_winners(walk: Walk, cohort: Cohort, feedback: Feedback) -> None:
    """Fills `feedback` with the winners alone, one to a seat."""
    count = 0
    for round in range(feedback.rounds):
        position = -1
        for found in range(walk.rank):
            random = bits(feedback.choice_key, round * walk.rank + found)
            position = _next_unique(walk, cohort, min(position + 1, cohort.actions), random)
            walk.uniques[round, found] = position
        feedback.actions[round] = position
        won = position < cohort.actions
        feedback.winners[round], feedback.news[count] = round if won else -1, round
        feedback.payoffs[round] = won
        count += won
    feedback.news_count = count


@inline
def _poisson(mean: float, random: int) -> int:
    count = 0
    while mean > 0:
        piece = min(mean, _LARGEST_PIECE)
        left, chance, more = uniform(random), elementary.exp(-piece), 0
        while left >= chance > 0:
            left, more = left - chance, more + 1
            chance *= piece / more
        count, mean, random = count + more, mean - piece, bits(random, 0)
    return count


@inline
def _exponential(key: int, index: int) -> float:
    return -elementary.log(1 - uniform(bits(key, index)))


@inline
def _seat_the_rest(
    walk: Walk, cohort: Cohort, actions: Ints, first: int, seat: int, key: int
) -> int:
    """Those above the winner, of whom nothing is known: a Poisson process along the expected counts.

    Returns the next seat, which may be past the last.
    """
    (factor, offset), weights = _count_scale(walk, cohort), cohort.published[0]
    left, next_gap = _exponential(key, seat), _exponential(key, seat + 1)
    for position in range(first, cohort.actions):
        left -= weights[unsigned(position)] * factor + offset
        while left < 0:
            actions[unsigned(min(seat, len(actions) - 1))] = position
            seat += 1
            left, next_gap = left + next_gap, _exponential(key, seat + 1)
    return seat


@routine
def draw_choices(walk: Walk, cohort: Cohort, feedback: Feedback) -> None:
    """Replaces the winners in `feedback` with whole rounds that they would have won."""
    (factor, offset), weights = _count_scale(walk, cohort), cohort.published[0]
    actions, room = feedback.actions, len(feedback.players)
    fill(span(feedback.payoffs, 0, feedback.rounds), 0.0)
    key, seat = bits(feedback.choice_key, _PLAYERS), room + 1
    while seat > room:  # more players than seats, which has a chance under one in a million
        key, seat, feedback.news_count = bits(key, -1), 0, 0
        for round in range(feedback.rounds):
            uniques, found, round_key = walk.uniques[round], 0, bits(key, round)
            winning = uniques[walk.rank - 1]
            for position in range(winning):
                count, random = 1, bits(round_key, position)
                if position == uniques[found]:
                    found += 1
                else:
                    while count == 1:
                        count = _poisson(weights[position] * factor + offset, random)
                        random = bits(random, 1)
                fill(span(actions, seat, max(0, min(count, room - seat))), position)
                seat += count
            feedback.winners[round] = -1
            if winning < cohort.actions:
                feedback.winners[round] = feedback.news[feedback.news_count] = seat
                feedback.news_count += 1
                actions[min(seat, room)] = winning
                seat = _seat_the_rest(
                    walk, cohort, actions, winning + 1, seat + 1, bits(round_key, -1)
                )
            feedback.starts[round + 1] = seat
    for winner in span(feedback.news, 0, feedback.news_count):
        feedback.payoffs[winner] = 1.0
