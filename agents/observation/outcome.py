"""What happened in a period, and who gets to see which part of it."""

import numpy as np

from imitari.native import Floats, Ints, Longs, Struct, inline, view
from imitari.native.arrays import apart, prefetch, signed, span, unsigned
from imitari.native.random import geometric, hash64


class Links(Struct):
    """Agent i is linked to `agents[starts[i] : starts[i + 1]]`."""

    starts: Longs
    agents: Ints


class PeriodOutcome(Struct):
    """Players sit in numbered seats; round r has those from `starts[r]` up to `starts[r + 1]`."""

    period: int
    rounds: int
    starts: Ints
    players: Ints
    actions: Ints
    payoffs: Floats
    round_of: Ints  # by seat
    seat_of: Ints  # by agent, -1 for one who sits out
    winners: Ints  # by round: a seat that earned the most, -1 if all earned the game's least
    earners: Ints  # the seats that earned more than the game's least
    earner_count: int
    every_seat: Ints
    lowest_payoff: float

    complete: bool
    own_round: bool
    broadcast: float
    broadcast_scale: float  # its `geometric_scale`
    watchers: Links
    sources: Links

    # Keys for this period's draws.
    choice_key: int
    game_key: int
    learning_key: int
    broadcast_key: int


@view
def linked(links: Links, agent: int) -> Ints:
    start = links.starts[unsigned(agent)]
    return span(links.agents, start, links.starts[unsigned(agent + 1)] - start)


@inline
def player_count(outcome: PeriodOutcome) -> int:
    return outcome.starts[outcome.rounds]


@view
def rewarded(outcome: PeriodOutcome, shift: float) -> Ints:
    """The seats whose shifted payoff is above zero."""
    if outcome.lowest_payoff + shift > 0:
        return span(outcome.every_seat, 0, player_count(outcome))
    return span(outcome.earners, 0, outcome.earner_count)


@inline
def look_ahead(outcome: PeriodOutcome, seats: Ints, at: int) -> None:
    """Starts to load what `observers_of` will need for later seats, a step for each."""
    players, links, last = outcome.players, outcome.watchers, len(seats) - 1
    if last > 64:
        prefetch(links.starts, players[seats[min(at + 6, last)]])
        prefetch(links.agents, links.starts[players[seats[min(at + 4, last)]]])
        prefetch(players, seats[min(at + 8, last)])
        for watcher in linked(links, players[seats[min(at + 2, last)]]):
            prefetch(outcome.seat_of, watcher)


@inline
def round_mates(outcome: PeriodOutcome, seat: int) -> tuple[int, int]:
    """The seats that see `seat`, and that it sees, by being there: its round, or itself alone."""
    if outcome.own_round:
        round = unsigned(outcome.round_of[unsigned(seat)])
        return signed(outcome.starts[round]), signed(outcome.starts[round + unsigned(1)])
    return signed(seat), signed(seat + 1)


@inline
def next_listener(outcome: PeriodOutcome, first: int, round: int, after: int) -> int:
    """The next agent, counted from `first`, to hear the broadcast of a round's winner."""
    key = hash64(hash64(outcome.broadcast_key, first), round)
    return after + geometric(hash64(key, after), outcome.broadcast_scale)


class Observers(Struct):
    """Room for listing the agents of one group who observe a player."""

    first: int
    size: int
    agents: Ints  # counted from `first`
    listed: Ints  # all zero between uses

    def __init__(self, first: int, size: int) -> None:
        agents, listed = np.empty(size + 1, np.int32), np.zeros(size, np.int32)
        super().__init__(first=first, size=size, agents=apart(agents), listed=listed)


@view
def observers_of(outcome: PeriodOutcome, seat: int, observers: Observers) -> Ints:
    """Each agent of the group who observes `seat`, once, on a network that is not complete."""
    first, size, agents = observers.first, unsigned(observers.size), observers.agents
    players, seat_of = outcome.players, outcome.seat_of
    low, high = round_mates(outcome, seat)
    count = 0
    for player in span(players, low, high - low):
        agents[unsigned(count)] = player - first
        count += unsigned(player - first) < size
    for watcher in linked(outcome.watchers, players[seat]):
        agents[unsigned(count)] = watcher - first
        elsewhere = unsigned(seat_of[unsigned(watcher)] - low) >= unsigned(high - low)
        count += (unsigned(watcher - first) < size) & elsewhere
    if outcome.broadcast > 0 and outcome.winners[outcome.round_of[seat]] == seat:
        count = _add_listeners(outcome, seat, observers, count)
    return span(agents, 0, count)


@inline
def _add_listeners(outcome: PeriodOutcome, seat: int, observers: Observers, known: int) -> int:
    agents, listed = observers.agents, observers.listed
    for agent in span(agents, 0, known):
        listed[agent] = 1
    round, count = outcome.round_of[seat], known
    listener = next_listener(outcome, observers.first, round, -1)
    while listener < observers.size:
        agents[count] = listener
        count += 1 - listed[listener]
        listener = next_listener(outcome, observers.first, round, listener)
    for agent in span(agents, 0, known):
        listed[agent] = 0
    return count
