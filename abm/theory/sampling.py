"""Expected payoffs by simulation, for games that have no formula."""

import numpy as np

from imitari.abm.games.game import Game, Quote
from imitari.abm.rounds import Seating, size_rounds
from imitari.abm.settling import blank_feedback, forget_news, settle_rounds
from imitari.abm.sizes import Sizes
from imitari.agents.feedback import Feedback, player_count
from imitari.agents.native.arrays import Floats, accumulate, fill, search, span
from imitari.agents.native.calls import Call, Control, Method, bind
from imitari.agents.native.random import bits, uniform
from imitari.agents.native.struct import Struct

CHOICES = 6000  # drawn for each quote
FEWEST_ROUNDS = 8


class Trials(Struct):
    feedback: Feedback
    seating: Seating
    referee: Call
    winner_takes_all: bool
    players: float  # expected in all the rounds
    cumulative: Floats
    key: int


def simulated_valuer(game: Game, sizes: Sizes, key: int, control: Control) -> Call:
    """Answers each `Quote` from new rounds, without bias once multiplied by the strategy."""
    rounds = min(CHOICES, max(FEWEST_ROUNDS, int(CHOICES / sizes.mean)))
    room = rounds * int(sizes.table[0][-1])
    trials = Trials(
        feedback=blank_feedback(room, rounds, game.lowest_payoff(sizes)),
        seating=Seating(sizes, 1, room, partners=False),
        referee=game.referee(control),
        winner_takes_all=game.winner_takes_all,
        players=rounds * sizes.mean,
        cumulative=np.empty(len(game.numbers())),
        key=key,
    )
    return bind(sample_payoffs, trials)


@Method
def sample_payoffs(trials: Trials, quote: Quote) -> int:
    feedback, cumulative, payoffs = trials.feedback, trials.cumulative, quote.payoffs
    trials.key = key = bits(trials.key, -2)
    feedback.game_key = bits(key, -3)
    forget_news(feedback)
    size_rounds(trials.seating, feedback, key)
    accumulate(cumulative, quote.strategy)
    actions, mass = span(feedback.actions, 0, player_count(feedback)), cumulative[-1]
    for seat in range(len(actions)):
        actions[seat] = search(cumulative, uniform(bits(key, seat)) * mass)
    settle_rounds(trials.referee, trials.winner_takes_all, feedback)
    fill(payoffs, feedback.lowest_payoff)
    for seat in span(feedback.news, 0, feedback.news_count):
        expected = trials.players * quote.strategy[actions[seat]]
        payoffs[actions[seat]] += (feedback.payoffs[seat] - feedback.lowest_payoff) / expected
    return 1
