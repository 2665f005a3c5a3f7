"""Each agent's rounds, wins and earnings, and the list of choices made."""

import numpy as np

from imitari.abm.rounds import unseat
from imitari.abm.settling import blank_feedback
from imitari.agents.feedback import Audience, Feedback, audience_of, player_count
from imitari.agents.native.arrays import (
    FloatRows,
    Floats,
    Ints,
    LongRows,
    Longs,
    fill,
    span,
    unsigned,
)
from imitari.agents.native.calls import Call, Control, invoke
from imitari.agents.native.jit import inline, routine
from imitari.agents.native.struct import Struct

CHOICE_COLUMNS = ("slot", "period", "round", "agent", "position")


class Ledger(Struct):
    counts: bool
    played: LongRows  # (slot, agent)
    wins: LongRows
    earnings: FloatRows

    # The last winning position that each agent saw, and in which period; one entry if all see all.
    follows: bool
    # The last period as it ended; the engine's own is rewritten while players choose.
    last: Feedback
    audiences: list[Audience]
    seen: Ints
    seen_in: Longs

    logs: bool
    logged: int
    choices: LongRows  # one row for each of `CHOICE_COLUMNS`
    payoffs: Floats
    drain: Call

    def keep_counts(self, slots: int, population: int) -> None:
        played, wins = np.zeros((2, slots, population), np.int64)
        self.update(counts=True, played=played, wins=wins, earnings=np.zeros((slots, population)))

    def follow_winners(self, groups: list[tuple[int, int]], rounds: int, complete: bool) -> None:
        """`groups` holds each group's first agent and size."""
        population = sum(size for _, size in groups)
        self.last, count = blank_feedback(population, rounds, 0), 1 if complete else population
        self.last.seat_of = np.full(population, -1)
        audiences = [] if complete else [Audience(*group) for group in groups]
        self.update(
            follows=True, audiences=audiences, seen=np.zeros(count), seen_in=np.zeros(count)
        )

    def keep_choices(self, room: int, control: Control) -> None:
        choices, payoffs = np.empty((len(CHOICE_COLUMNS), room), np.int64), np.empty(room)
        self.drained: list[tuple[np.ndarray, np.ndarray]] = []
        drained = self.drained

        def drain(count: int) -> int:
            drained.append((choices[:, :count].copy(), payoffs[:count].copy()))
            return 0

        self.update(logs=True, choices=choices, payoffs=payoffs, drain=control.python_call(drain))

    def all_choices(self) -> dict[str, np.ndarray]:
        self.drain(self.logged)
        self.logged = 0
        choices, payoffs = zip(*self.drained, strict=True)
        columns = dict(zip(CHOICE_COLUMNS, np.concatenate(choices, axis=1), strict=True))
        return {**columns, "payoff": np.concatenate(payoffs)}


@inline
def open_ledger(ledger: Ledger) -> None:
    if ledger.follows:
        unseat(ledger.last)
        fill(ledger.last.starts, 0)
        fill(ledger.last.winners, -1)
        fill(ledger.seen_in, 0)


@inline
def _keep(last: Feedback, feedback: Feedback) -> None:
    unseat(last)
    for round in range(feedback.rounds):
        last.starts[round + 1] = feedback.starts[round + 1]
        last.winners[round] = feedback.winners[round]
    for seat in range(player_count(feedback)):
        last.players[seat], last.round_of[seat] = feedback.players[seat], feedback.round_of[seat]
        last.actions[seat], last.payoffs[seat] = feedback.actions[seat], feedback.payoffs[seat]
        last.seat_of[unsigned(feedback.players[seat])] = seat


@routine
def enter_period(ledger: Ledger, feedback: Feedback, slot: int) -> None:
    players = span(feedback.players, 0, player_count(feedback))
    if ledger.counts:
        played, earnings = ledger.played[slot], ledger.earnings[slot]
        for seat in range(len(players)):
            played[unsigned(players[seat])] += 1
            earnings[unsigned(players[seat])] += feedback.payoffs[seat]
        for winner in feedback.winners:
            if winner >= 0:
                ledger.wins[slot, players[winner]] += 1
    if ledger.follows:
        _keep(ledger.last, feedback)
    for winner in span(feedback.winners, 0, feedback.rounds * ledger.follows):
        if winner >= 0:
            action, period = feedback.actions[winner], feedback.period + 1
            if feedback.complete:
                ledger.seen[0], ledger.seen_in[0] = action, period
            for audience in ledger.audiences:
                for agent in audience_of(feedback, winner, audience):
                    ledger.seen[audience.first + agent] = action
                    ledger.seen_in[audience.first + agent] = period
    if ledger.logs:
        if ledger.logged + len(players) > len(ledger.payoffs):
            invoke(ledger.drain, ledger.logged)
            ledger.logged = 0
        choices = ledger.choices
        for seat in range(len(players)):
            at = ledger.logged + seat
            choices[0, at], choices[1, at] = slot, feedback.period
            choices[2, at], choices[3, at] = feedback.round_of[seat], players[seat]
            choices[4, at], ledger.payoffs[at] = feedback.actions[seat], feedback.payoffs[seat]
        ledger.logged += len(players)
