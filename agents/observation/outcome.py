"""What happened in a period."""

from imitari.native import Floats, Ints, Longs, Struct, inline, view
from imitari.native.arrays import span, unsigned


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
    watchers: Links  # who sees each agent
    sources: Links  # whom each agent sees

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
