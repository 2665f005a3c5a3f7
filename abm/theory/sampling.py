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
from imitari.agents.native.jit import inline, routine
from imitari.agents.native.random import below, bits, uniform
from imitari.agents.native.struct import Struct
from imitari.agents.observation import Reward
from imitari.agents.quote import Quote

CHOICES = 6000  # drawn for each quote of a prediction
SLOW_CHOICES = 600  # where the game runs in Python
FEWEST_ROUNDS = 8
RARE = 3  # an action that is expected fewer times than this is put into rounds of its own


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
    rare: Ints
    least: float  # what a payoff counts from
    shift: float
    best_only: bool
    averaged: float
    heard: float

    def __init__(
        self, game: Game, sizes: Sizes, rounds: int, control: Control, deviating: bool = False
    ) -> None:
        """No round is empty. If `deviating`, they have the sizes that one who plays would meet."""
        counts, chances = sizes.others[0] + 1, sizes.others[1]
        chances = chances if deviating else chances / counts / (chances / counts).sum()
        room, actions = rounds * (int(counts[-1]) + 1), len(game.numbers())
        feedback = blank_feedback(room, rounds, game.lowest_payoff(sizes))
        seating = Seating(sizes, 1, room, partners=False)
        seating.update(smallest=counts[0], cumulative=np.cumsum(chances))
        super().__init__(
            feedback=feedback,
            seating=seating,
            referee=game.referee(feedback, control),
            winner_takes_all=game.winner_takes_all,
            players=rounds * (counts @ chances),
            cumulative=np.empty(actions),
            targets=np.empty(LANES),
            found=np.empty(LANES, np.int64),
            counts=np.zeros(actions, np.int32),
            rare=np.zeros(rounds // 2, np.int32),
        )


def simulated_rounds(game: Game, sizes: Sizes) -> int:
    """For each quote of a prediction."""
    choices = SLOW_CHOICES if game.slowness() else CHOICES
    return max(FEWEST_ROUNDS, int(choices / max(sizes.mean, 1)))


def simulated_valuer(game: Game, sizes: Sizes, reward: Reward | None, control: Control) -> Call:
    """Plays whole rounds, so it is cheap, and most precise where the strategy has its probability."""
    trials = Trials(game, sizes, simulated_rounds(game, sizes), control)
    least = trials.feedback.lowest_payoff
    trials.update(**reward._asdict() if reward else {"least": least, "shift": -least})
    return bind(sample_rewards if reward else sample_payoffs, trials)


def deviation_valuer(game: Game, sizes: Sizes, rounds: int, control: Control) -> Call:
    """Tries every action against the same simulated others, so it is as precise for rare actions."""
    return bind(sample_deviations, Trials(game, sizes, rounds, control, deviating=True))


@inline
def deal(trials: Trials, quote: Quote) -> None:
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


@inline
def _least_counted(trials: Trials, round: int) -> float:
    winner = trials.feedback.winners[round]
    return trials.feedback.payoffs[winner] if trials.best_only and winner >= 0 else -np.inf


@inline
def _worth(trials: Trials, round: int, seat: int, alike: int) -> float:
    """Of a choice that counts, as do so many `alike` in its round."""
    share = trials.averaged / alike + 1 - trials.averaged
    share += trials.heard * ((seat == trials.feedback.winners[round]) - share)
    return (trials.feedback.payoffs[seat] + trials.shift) * share


@routine
def _try_rare_actions(trials: Trials, quote: Quote) -> None:
    """They may be about to take over, and chance alone would seldom show their payoffs."""
    feedback, rare, count, found = trials.feedback, trials.rare, 0, 0
    for action in range(len(quote.strategy)):
        if 0 < quote.strategy[action] * trials.players < RARE:
            place, found = below(bits(quote.key, -4 - action), found + 1), found + 1
            if count < len(rare):
                rare[count], count = action, count + 1
            elif place < count:  # if they are too many, a uniform sample of them
                rare[place] = action
    if count == 0:
        return
    rounds, actions, payoffs = feedback.rounds, feedback.actions, feedback.payoffs
    feedback.rounds = max(1, rounds // (4 * count)) * count
    for round in range(feedback.rounds):
        actions[feedback.starts[round]] = rare[round % count]
        quote.payoffs[rare[round % count]] = trials.least
    _settle(trials)
    # A player is in a large round more often than in a small one.
    each = rounds / trials.players * count / feedback.rounds
    for round in range(feedback.rounds):
        first, stop = feedback.starts[round], feedback.starts[round + 1]
        least, alike = _least_counted(trials, round), 0
        for seat in range(first, stop):
            alike += actions[seat] == actions[first] and payoffs[seat] >= least
        if payoffs[first] >= least:
            worth = _worth(trials, round, first, alike)
            quote.payoffs[actions[first]] += worth * (stop - first) * each
    feedback.rounds = rounds


@Method
def sample_payoffs(trials: Trials, quote: Quote) -> int:
    feedback = trials.feedback
    deal(trials, quote)
    _settle(trials)
    fill(quote.payoffs, trials.least)
    for seat in span(feedback.news, 0, feedback.news_count):
        _credit(trials, quote, seat, feedback.payoffs[seat] + trials.shift)
    _try_rare_actions(trials, quote)
    return 1


@Method
def sample_rewards(trials: Trials, quote: Quote) -> int:
    feedback, counts = trials.feedback, trials.counts
    actions, payoffs = feedback.actions, feedback.payoffs
    deal(trials, quote)
    _settle(trials)
    fill(quote.payoffs, 0.0)
    for round in range(feedback.rounds):
        seats = range(feedback.starts[round], feedback.starts[round + 1])
        least = _least_counted(trials, round)
        for seat in seats:
            counts[actions[seat]] += payoffs[seat] >= least
        for seat in seats:
            if payoffs[seat] >= least:
                _credit(trials, quote, seat, _worth(trials, round, seat, counts[actions[seat]]))
        for seat in seats:
            counts[actions[seat]] = 0
    _try_rare_actions(trials, quote)
    return 1


@inline
def deviators_earn(trials: Trials) -> float:
    """Settles the rounds, and gives the mean payoff of each one's first seat."""
    feedback, earned = trials.feedback, 0.0
    _settle(trials)
    for seat in span(feedback.starts, 0, feedback.rounds):
        earned += feedback.payoffs[seat]
    return earned / feedback.rounds


@inline
def earned_by(trials: Trials, action: int) -> float:
    """On average, by one who plays it in each of the rounds dealt."""
    for seat in span(trials.feedback.starts, 0, trials.feedback.rounds):
        trials.feedback.actions[seat] = action
    return deviators_earn(trials)


@Method
def sample_deviations(trials: Trials, quote: Quote) -> int:
    deal(trials, quote)
    for action in range(len(quote.payoffs)):
        quote.payoffs[action] = earned_by(trials, action)
    return 1
