"""Everything that one agent observed in a period, for rules that take it in whole."""

from typing import Annotated, NamedTuple

import numpy as np
from numba import types

from imitari.agents.environment import Environment
from imitari.agents.observation.outcome import (
    PeriodOutcome,
    linked,
    next_listener,
    player_count,
    round_mates,
)
from imitari.native import Floats, Ints, Longs, Method, Struct, inline, view
from imitari.native.arrays import fill, span

Flags = Annotated[np.ndarray, types.boolean[::1]]


class Seen(NamedTuple):
    """One entry for each player observed. The arrays are valid during the call only."""

    actions: np.ndarray  # the numbers played
    places: np.ndarray  # the same, as indices into the attractions
    payoffs: np.ndarray
    won: np.ndarray
    rounds: np.ndarray
    own: int  # the agent's own entry, or -1 if it sat out
    period: int  # counting from 1


class Observations(Struct):
    """For the agents of one group, who must be asked in ascending order from the first."""

    first: int
    numbers: Longs  # by position
    listeners: Longs  # by round: the next agent to hear its broadcast
    counts: Floats  # of each action, among all the players
    uncounted: bool  # they are out of date
    seats: Ints
    own: int
    actions: Longs
    places: Longs
    payoffs: Floats
    won: Flags
    rounds: Longs

    def __init__(self, first: int, env: Environment) -> None:
        room, numbers, rounds = env.population + 1, env.numbers, env.rounds
        super().__init__(first=first, numbers=numbers, listeners=np.zeros(rounds, np.int64))
        self.counts = np.zeros(env.actions)
        self.actions, self.places, self.rounds = np.zeros((3, room), np.int64)
        self.update(
            seats=np.zeros(room, np.int32), payoffs=np.zeros(room), won=np.zeros(room, bool)
        )

    def seen(self, count: int, period: int) -> Seen:
        """In Python, after `describe`."""
        columns = (self.actions, self.places, self.payoffs, self.won, self.rounds)
        actions, places, payoffs, won, rounds = (column[:count].copy() for column in columns)
        return Seen(actions, places, payoffs, won, rounds, self.own, period)


@view
def observed_by(observations: Observations, outcome: PeriodOutcome, agent: int) -> Ints:
    """The seats that an agent observes, each once."""
    if outcome.complete:
        observations.uncounted |= agent == 0
        return span(outcome.every_seat, 0, player_count(outcome))
    seats, own = observations.seats, outcome.seat_of[observations.first + agent]
    low, high = round_mates(outcome, own) if own >= 0 else (0, 0)
    count = high - low
    for i in range(count):
        seats[i] = low + i
    for source in linked(outcome.sources, observations.first + agent):
        seats[count] = seat = outcome.seat_of[source]
        count += seat >= 0 and not low <= seat < high
    known = span(seats, 0, count)
    for round in range(outcome.rounds if outcome.broadcast > 0 else 0):
        if agent == 0:
            observations.listeners[round] = next_listener(outcome, observations.first, round, -1)
        if observations.listeners[round] == agent:
            observations.listeners[round] = next_listener(outcome, observations.first, round, agent)
            seats[count] = winner = outcome.winners[round]
            count += winner >= 0 and winner not in known
    return span(seats, 0, count)


@view
def everyones_counts(observations: Observations, outcome: PeriodOutcome) -> Floats:
    """Counted once a period, however many agents ask."""
    if observations.uncounted:
        fill(observations.counts, 0.0)
        for action in span(outcome.actions, 0, player_count(outcome)):
            observations.counts[action] += 1
        observations.uncounted = False
    return observations.counts


@inline
def fill_observations(observations: Observations, outcome: PeriodOutcome, agent: int) -> int:
    """Sets the columns of `Seen`, and returns their length."""
    seats, own = (
        observed_by(observations, outcome, agent),
        outcome.seat_of[observations.first + agent],
    )
    observations.own = -1
    for i in range(len(seats)):
        seat = seats[i]
        place, round = outcome.actions[seat], outcome.round_of[seat]
        observations.actions[i], observations.places[i] = observations.numbers[place], place
        observations.payoffs[i], observations.won[i] = (
            outcome.payoffs[seat],
            outcome.winners[round] == seat,
        )
        observations.rounds[i] = round + 1
        if seat == own:
            observations.own = i
    return len(seats)


@Method
def describe(observations: Observations, outcome: PeriodOutcome, agent: int) -> int:
    return fill_observations(observations, outcome, agent)
