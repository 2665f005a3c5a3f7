"""Filling a period's rounds from the population."""

import bisect
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from scipy import special

from imitari.abm.sizes import FixedNumber, Players, Sizes
from imitari.agents.feedback import Feedback, player_count
from imitari.agents.native.arrays import Floats, Ints, Longs, fill, search, span, unsigned
from imitari.agents.native.jit import inline
from imitari.agents.native.random import below, bits, uniform
from imitari.agents.native.struct import Struct
from imitari.agents.spec import Invalid, OneOf, Spec, checked

MOST_OVERFLOW = 1e-6  # the chance that Poisson rounds want more players than there are
LARGE_POPULATION = 10**4
_SIZES = -1  # the key of the sizes, among those of the seats


def _read_count(value: Any, context: Any) -> Any:
    if isinstance(value, str) and value != "all" and not value.isdigit():
        raise Invalid(f"needs a whole number or all, not {value!r}")
    return value if value == "all" else checked(FixedNumber, value)


class Rounds(Spec):
    players: Players = Field(description="A number, {poisson: mean} or {binomial: chance}.")
    per_period: Annotated[int | str, OneOf(_read_count, lambda: [FixedNumber, Literal["all"]])] = (
        Field(1, description="Rounds in a period; all seats as many as fit.")
    )
    matching: Literal["strangers", "partners"] = Field(
        "strangers", description="Draw new rounds in every period, or keep the first."
    )

    def count(self, population: int) -> int:
        """The number of rounds in a period. Raises `Invalid` if they do not fit."""
        sizes = Sizes.of(self.players, population)
        wanted = 1 if isinstance(self.per_period, str) else self.per_period
        most = int(population / sizes.mean * (1 + 1e-12))
        if sizes.law == "poisson":
            most = bisect.bisect(
                range(1, most + 1),
                MOST_OVERFLOW,
                key=lambda n: special.pdtrc(population, n * sizes.mean),
            )
        if wanted > most:
            needed = int(np.ceil(wanted * sizes.mean))
            if sizes.law == "poisson":
                needed = int(np.ceil(special.pdtrik(1 - MOST_OVERFLOW, wanted * sizes.mean)))
            asked = (
                f"{wanted} rounds of {sizes} need" if wanted > 1 else f"a round of {sizes} needs"
            )
            mend = f"play at most {most} a period" if most else "use smaller rounds"
            if sizes.law == "binomial":
                raise Invalid(f"nobody plays twice in a period, so {mend}", "per_period")
            raise Invalid(
                f"{asked} a population of at least {needed}, and there are {population} agents. "
                f"Add agents, or {mend}.",
                "per_period" if most else "players",
            )
        return min(most, population) if self.per_period == "all" else wanted


class Seating(Struct):
    population: int
    room: int  # the most players that a period can have, or the population if it is shuffled whole
    fixed: int  # the size of every round, or 0
    shared_out: bool  # the table gives the period's players, each of whom joins a random round
    smallest: int
    cumulative: Floats
    partners: bool
    shuffles: bool  # it matters who sits where
    taken: Longs  # a bit for each agent, zero between periods; empty where most agents play
    tracks: bool  # keep `seat_of`

    def __init__(self, sizes: Sizes, rounds: int, population: int, partners: bool) -> None:
        few_play = population > max(LARGE_POPULATION, 4 * sizes.mean * rounds)
        if sizes.law == "binomial":
            sizes = Sizes("binomial", min(sizes.trials, sizes.mean * rounds), sizes.trials)
        counts, chances = sizes.table
        most = max(1, counts[-1]) * (1 if sizes.law == "binomial" else rounds)
        super().__init__(
            population=population,
            room=min(population, most) if few_play else population,
            taken=np.zeros((population // 64 + 1) * few_play, np.int64),
            fixed=sizes.mean if sizes.law == "fixed" else 0,
            shared_out=sizes.law == "binomial" and rounds > 1,
            smallest=counts[0],
            cumulative=np.cumsum(chances),
            partners=partners,
        )


@inline
def clear_seats(seating: Seating, feedback: Feedback) -> None:
    players = feedback.players
    if seating.shuffles and not len(seating.taken):
        for agent in range(len(players)):
            players[agent] = agent
    fill(feedback.seat_of, -1)
    fill(feedback.starts, 0)


@inline
def drawn_size(seating: Seating, random: int) -> int:
    return seating.fixed or seating.smallest + search(seating.cumulative, uniform(random))


@inline
def size_rounds(seating: Seating, feedback: Feedback, key: int) -> None:
    starts, key = feedback.starts, bits(key, _SIZES)
    if seating.shared_out:
        fill(starts, 0)
        for player in range(drawn_size(seating, bits(key, -1))):
            starts[1 + below(bits(key, player), feedback.rounds)] += 1
    for round in range(feedback.rounds):
        size = starts[round + 1] if seating.shared_out else drawn_size(seating, bits(key, round))
        starts[round + 1] = min(starts[round] + size, seating.population)


@inline
def unseat(feedback: Feedback) -> None:
    for player in span(feedback.players, 0, player_count(feedback)):
        feedback.seat_of[unsigned(player)] = -1


@inline
def vacate(seating: Seating, feedback: Feedback) -> None:
    if seating.tracks and seating.fixed * feedback.rounds < seating.population:
        unseat(feedback)


@inline
def _draw_few(taken: Longs, players: Ints, population: int, key: int) -> None:
    """Redraws those already taken. The bits stay in the cache, as a large shuffled list would not."""
    seat = tries = 0
    while seat < len(players):
        agent = below(bits(key, tries), population)
        word = taken[unsigned(agent >> 6)]
        players[unsigned(seat)], taken[unsigned(agent >> 6)] = agent, word | (1 << (agent & 63))
        seat, tries = seat + 1 - ((word >> (agent & 63)) & 1), tries + 1
    for agent in players:
        taken[unsigned(agent >> 6)] = 0


@inline
def seat_players(seating: Seating, feedback: Feedback, key: int) -> None:
    players, count, starts = feedback.players, player_count(feedback), feedback.starts
    if seating.shuffles and len(seating.taken):
        _draw_few(seating.taken, span(players, 0, count), seating.population, key)
    elif seating.shuffles:
        for seat in range(count):
            other = unsigned(seat + below(bits(key, seat), len(players) - seat))
            players[seat], players[other] = players[other], players[seat]
    if seating.tracks:
        seat_of = feedback.seat_of
        for seat in range(count):
            seat_of[unsigned(players[seat])] = seat
    if feedback.rounds > 1 and (feedback.period == 0 or not seating.fixed):
        for round in range(feedback.rounds):
            fill(span(feedback.round_of, starts[round], starts[round + 1] - starts[round]), round)
