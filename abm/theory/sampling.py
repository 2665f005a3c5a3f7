"""Expected payoffs by simulation, for games and rules that have no formula."""

import numpy as np

from imitari.abm.games.game import Game
from imitari.abm.rounds import Seating, size_rounds
from imitari.abm.settling import blank_feedback, forget_news, settle_rounds
from imitari.abm.sizes import Sizes
from imitari.agents.feedback import Feedback, player_count
from imitari.agents.native.arrays import (
    LANES,
    Floats,
    Ints,
    Longs,
    accumulate,
    fill,
    search_all,
    span,
)
from imitari.agents.native.calls import Call, Control, Method, bind
from imitari.agents.native.jit import inline
from imitari.agents.native.random import bits, uniform
from imitari.agents.native.struct import Struct
from imitari.agents.observation import Reward
from imitari.agents.quote import Quote

CHOICES = 6000  # drawn for each quote of a prediction
SLOW_CHOICES = 600  # where the game runs in Python
FEWEST_ROUNDS = 8


class Trials(Struct):
    feedback: Feedback
    seating: Seating
    referee: Call
    winner_takes_all: bool
    players: float  # expected in all the rounds
    cumulative: Floats
    targets: Floats
    found: Longs
    counts: Ints  # by action, zero between rounds
    shift: float
    best_only: bool
    averaged: float
    heard: float

    def __init__(self, game: Game, sizes: Sizes, rounds: int, control: Control) -> None:
        room, actions = rounds * (int(sizes.table[0][-1]) + 1), len(game.numbers())
        feedback = blank_feedback(room, rounds, game.lowest_payoff(sizes))
        super().__init__(
            feedback=feedback,
            seating=Seating(sizes, 1, room, partners=False),
            referee=game.referee(feedback, control),
            winner_takes_all=game.winner_takes_all,
            players=rounds * sizes.mean,
            cumulative=np.empty(actions),
            targets=np.empty(LANES),
            found=np.empty(LANES, np.int64),
            counts=np.zeros(actions, np.int32),
        )


def simulated_valuer(game: Game, sizes: Sizes, reward: Reward | None, control: Control) -> Call:
    """Plays whole rounds, so it is cheap, and precise where the strategy has its probability."""
    choices = SLOW_CHOICES if game.slowness() else CHOICES
    trials = Trials(
        game, sizes, min(choices, max(FEWEST_ROUNDS, int(choices / sizes.mean))), control
    )
    trials.update(**reward._asdict() if reward else {})
    return bind(sample_rewards if reward else sample_payoffs, trials)


def deviation_valuer(game: Game, sizes: Sizes, rounds: int, control: Control) -> Call:
    """Tries every action against the same simulated others, so it is as precise for rare actions."""
    trials = Trials(game, sizes, rounds, control)
    others, chances = sizes.others
    trials.seating.update(smallest=others[0] + 1, cumulative=np.cumsum(chances))
    return bind(sample_deviations, trials)


@inline
def _deal(trials: Trials, quote: Quote) -> None:
    feedback, cumulative = trials.feedback, trials.cumulative
    feedback.game_key = bits(quote.key, -2)
    size_rounds(trials.seating, feedback, quote.key)
    accumulate(cumulative, quote.strategy)
    actions = span(feedback.actions, 0, player_count(feedback))
    mass = cumulative[-1]
    key = bits(quote.key, -3)
    for start in range(0, len(actions), LANES):
        found = span(trials.found, 0, min(LANES, len(actions) - start))
        for i in range(len(found)):
            trials.targets[i] = uniform(bits(key, start + i)) * mass
        fill(found, 0)
        search_all(found, cumulative, len(cumulative), trials.targets)
        for i in range(len(found)):
            actions[start + i] = found[i]


@inline
def _settle(trials: Trials) -> None:
    forget_news(trials.feedback)
    settle_rounds(trials.referee, trials.winner_takes_all, trials.feedback)


@inline
def _credit(trials: Trials, quote: Quote, seat: int, amount: float) -> None:
    action = trials.feedback.actions[seat]
    quote.payoffs[action] += amount / (trials.players * quote.strategy[action])


@Method
def sample_payoffs(trials: Trials, quote: Quote) -> int:
    feedback = trials.feedback
    _deal(trials, quote)
    _settle(trials)
    fill(quote.payoffs, feedback.lowest_payoff)
    for seat in span(feedback.news, 0, feedback.news_count):
        _credit(trials, quote, seat, feedback.payoffs[seat] - feedback.lowest_payoff)
    return 1


@Method
def sample_rewards(trials: Trials, quote: Quote) -> int:
    feedback, counts = trials.feedback, trials.counts
    actions, payoffs = feedback.actions, feedback.payoffs
    _deal(trials, quote)
    _settle(trials)
    fill(quote.payoffs, 0.0)
    for round in range(feedback.rounds):
        seats = range(feedback.starts[round], feedback.starts[round + 1])
        winner = feedback.winners[round]
        least = payoffs[winner] if trials.best_only and winner >= 0 else -np.inf
        for seat in seats:
            counts[actions[seat]] += payoffs[seat] >= least
        for seat in seats:
            if payoffs[seat] >= least:
                share = trials.averaged / counts[actions[seat]] + 1 - trials.averaged
                share += trials.heard * ((seat == winner) - share)
                _credit(trials, quote, seat, (payoffs[seat] + trials.shift) * share)
        for seat in seats:
            counts[actions[seat]] = 0
    return 1


@Method
def sample_deviations(trials: Trials, quote: Quote) -> int:
    feedback = trials.feedback
    deviators = span(feedback.starts, 0, feedback.rounds)
    _deal(trials, quote)
    for action in range(len(quote.payoffs)):
        for seat in deviators:
            feedback.actions[seat] = action
        _settle(trials)
        earned = 0.0
        for seat in deviators:
            earned += feedback.payoffs[seat]
        quote.payoffs[action] = earned / len(deviators)
    return 1
