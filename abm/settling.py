"""Turning a period's actions into payoffs, winners and news."""

import numpy as np

from imitari.agents.feedback import Feedback
from imitari.agents.native.arrays import apart, span, unsigned
from imitari.agents.native.calls import Call, invoke
from imitari.agents.native.jit import inline
from imitari.agents.native.random import below, bits

_TIES = -1  # the key of ties for the most earned, among those of the rounds


def blank_feedback(players: int, rounds: int, lowest_payoff: float) -> Feedback:
    """Its arrays take memory only as far as they are used."""
    seats = max(players, rounds) + 1
    return Feedback(
        rounds=rounds,
        starts=apart(np.zeros(rounds + 1, np.int32)),
        players=apart(np.arange(players, dtype=np.int32)),
        actions=apart(np.zeros(seats, np.int32)),
        payoffs=apart(np.zeros(seats)),
        round_of=np.zeros(seats, np.int32),
        winners=apart(np.full(rounds, -1, np.int32)),
        news=apart(np.zeros(seats, np.int32)),
        every_seat=np.arange(seats, dtype=np.int32),
        lowest_payoff=lowest_payoff,
    )


@inline
def forget_news(feedback: Feedback) -> None:
    for seat in span(feedback.news, 0, feedback.news_count):
        feedback.payoffs[unsigned(seat)] = 0.0
    feedback.news_count = 0


@inline
def settle_rounds(referee: Call, winner_takes_all: bool, feedback: Feedback) -> None:
    news, payoffs, count = feedback.news, feedback.payoffs, 0
    for round in range(feedback.rounds):
        winner = invoke(referee, feedback, round)
        if winner_takes_all:
            if winner >= 0:
                payoffs[winner], news[count] = 1.0, winner
                count += 1
        else:
            winner, best, tied = -1, feedback.lowest_payoff, 0
            for seat in range(feedback.starts[round], feedback.starts[round + 1]):
                payoff = payoffs[unsigned(seat)]
                news[unsigned(count)] = seat
                count += payoff > feedback.lowest_payoff
                tied = 1 if payoff > best else tied + (payoff == best)
                winner, best = seat if payoff > best else winner, max(best, payoff)
            if winner >= 0 and tied > 1:
                for _ in range(below(bits(bits(feedback.game_key, _TIES), round), tied)):
                    winner += 1
                    while payoffs[winner] != best:
                        winner += 1
        feedback.winners[round] = winner
    feedback.news_count = count
