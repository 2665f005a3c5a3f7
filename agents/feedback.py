"""What happened in a period, and who gets to see which part of it."""

import numpy as np

from imitari.agents.native.arrays import (
    Floats,
    Ints,
    Longs,
    apart,
    prefetch,
    signed,
    span,
    unsigned,
)
from imitari.agents.native.jit import inline, view
from imitari.agents.native.random import bits, gap
from imitari.agents.native.struct import Struct


class Links(Struct):
    """Agent i is linked to `agents[starts[i] : starts[i + 1]]`."""

    starts: Longs
    agents: Ints


class Feedback(Struct):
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
    news: Ints  # the seats that earned more than the game's least
    news_count: int
    every_seat: Ints
    lowest_payoff: float

    complete: bool
    own_round: bool
    broadcast: float
    broadcast_scale: float  # its `gap_scale`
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
def player_count(feedback: Feedback) -> int:
    return feedback.starts[feedback.rounds]


@view
def rewarded(feedback: Feedback, shift: float) -> Ints:
    """The seats whose shifted payoff is above zero."""
    if feedback.lowest_payoff + shift > 0:
        return span(feedback.every_seat, 0, player_count(feedback))
    return span(feedback.news, 0, feedback.news_count)


@inline
def look_ahead(feedback: Feedback, seats: Ints, at: int) -> None:
    """Starts to load what `audience_of` will need for later seats, a step for each."""
    players, links, last = feedback.players, feedback.watchers, len(seats) - 1
    if last > 64:
        prefetch(links.starts, players[seats[min(at + 6, last)]])
        prefetch(links.agents, links.starts[players[seats[min(at + 4, last)]]])
        prefetch(players, seats[min(at + 8, last)])
        for watcher in linked(links, players[seats[min(at + 2, last)]]):
            prefetch(feedback.seat_of, watcher)


@inline
def company(feedback: Feedback, seat: int) -> tuple[int, int]:
    """The seats that see `seat`, and that it sees, by being there: its round, or itself alone."""
    if feedback.own_round:
        round = unsigned(feedback.round_of[unsigned(seat)])
        return signed(feedback.starts[round]), signed(feedback.starts[round + unsigned(1)])
    return signed(seat), signed(seat + 1)


@inline
def next_listener(feedback: Feedback, first: int, round: int, after: int) -> int:
    """The next agent, counted from `first`, to hear the broadcast of a round's winner."""
    key = bits(bits(feedback.broadcast_key, first), round)
    return after + gap(bits(key, after), feedback.broadcast_scale)


class Audience(Struct):
    """Room for listing the agents of one group who observe a player."""

    first: int
    size: int
    agents: Ints  # counted from `first`
    listed: Ints  # all zero between uses

    def __init__(self, first: int, size: int) -> None:
        agents, listed = np.empty(size + 1, np.int32), np.zeros(size, np.int32)
        super().__init__(first=first, size=size, agents=apart(agents), listed=listed)


@view
def audience_of(feedback: Feedback, seat: int, audience: Audience) -> Ints:
    """Each agent of the group who observes `seat`, once, on a network that is not complete."""
    first, size, agents = audience.first, unsigned(audience.size), audience.agents
    players, seat_of = feedback.players, feedback.seat_of
    low, high = company(feedback, seat)
    count = 0
    for player in span(players, low, high - low):
        agents[unsigned(count)] = player - first
        count += unsigned(player - first) < size
    for watcher in linked(feedback.watchers, players[seat]):
        agents[unsigned(count)] = watcher - first
        elsewhere = unsigned(seat_of[unsigned(watcher)] - low) >= unsigned(high - low)
        count += (unsigned(watcher - first) < size) & elsewhere
    if feedback.broadcast > 0 and feedback.winners[feedback.round_of[seat]] == seat:
        count = _add_listeners(feedback, seat, audience, count)
    return span(agents, 0, count)


@inline
def _add_listeners(feedback: Feedback, seat: int, audience: Audience, known: int) -> int:
    agents, listed = audience.agents, audience.listed
    for agent in span(agents, 0, known):
        listed[agent] = 1
    round, count = feedback.round_of[seat], known
    listener = next_listener(feedback, audience.first, round, -1)
    while listener < audience.size:
        agents[count] = listener
        count += 1 - listed[listener]
        listener = next_listener(feedback, audience.first, round, listener)
    for agent in span(agents, 0, known):
        listed[agent] = 0
    return count
