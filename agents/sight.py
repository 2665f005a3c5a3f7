"""Everything that one agent observed in a period, for rules that take it in whole."""

from typing import Annotated, NamedTuple

import numpy as np
from numba import types

from imitari.agents.feedback import Feedback, company, linked, next_listener, player_count
from imitari.agents.native.arrays import Floats, Ints, Longs, fill, span
from imitari.agents.native.calls import Method
from imitari.agents.native.jit import inline, view
from imitari.agents.native.struct import Struct
from imitari.agents.setting import Setting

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


class Sight(Struct):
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

    def __init__(self, first: int, setting: Setting) -> None:
        room, numbers, rounds = setting.population + 1, setting.numbers, setting.rounds
        super().__init__(first=first, numbers=numbers, listeners=np.zeros(rounds, np.int64))
        self.counts = np.zeros(setting.actions)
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
def observed_by(sight: Sight, feedback: Feedback, agent: int) -> Ints:
    """The seats that an agent observes, each once."""
    if feedback.complete:
        sight.uncounted |= agent == 0
        return span(feedback.every_seat, 0, player_count(feedback))
    seats, own = sight.seats, feedback.seat_of[sight.first + agent]
    low, high = company(feedback, own) if own >= 0 else (0, 0)
    count = high - low
    for i in range(count):
        seats[i] = low + i
    for source in linked(feedback.sources, sight.first + agent):
        seats[count] = seat = feedback.seat_of[source]
        count += seat >= 0 and not low <= seat < high
    known = span(seats, 0, count)
    for round in range(feedback.rounds if feedback.broadcast > 0 else 0):
        if agent == 0:
            sight.listeners[round] = next_listener(feedback, sight.first, round, -1)
        if sight.listeners[round] == agent:
            sight.listeners[round] = next_listener(feedback, sight.first, round, agent)
            seats[count] = winner = feedback.winners[round]
            count += winner >= 0 and winner not in known
    return span(seats, 0, count)


@view
def everyones_counts(sight: Sight, feedback: Feedback) -> Floats:
    """Counted once a period, however many agents ask."""
    if sight.uncounted:
        fill(sight.counts, 0.0)
        for action in span(feedback.actions, 0, player_count(feedback)):
            sight.counts[action] += 1
        sight.uncounted = False
    return sight.counts


@inline
def fill_sight(sight: Sight, feedback: Feedback, agent: int) -> int:
    """Sets the columns of `Seen`, and returns their length."""
    seats, own = observed_by(sight, feedback, agent), feedback.seat_of[sight.first + agent]
    sight.own = -1
    for i in range(len(seats)):
        seat = seats[i]
        place, round = feedback.actions[seat], feedback.round_of[seat]
        sight.actions[i], sight.places[i] = sight.numbers[place], place
        sight.payoffs[i], sight.won[i] = feedback.payoffs[seat], feedback.winners[round] == seat
        sight.rounds[i] = round + 1
        if seat == own:
            sight.own = i
    return len(seats)


@Method
def describe(sight: Sight, feedback: Feedback, agent: int) -> int:
    return fill_sight(sight, feedback, agent)
