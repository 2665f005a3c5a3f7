"""Each agent's rounds, wins and earnings, and the list of choices made."""

import numpy as np

from imitari.agents.feedback import Feedback, player_count
from imitari.agents.native.arrays import FloatRows, Floats, LongRows, span
from imitari.agents.native.calls import Call, Control, invoke
from imitari.agents.native.jit import routine
from imitari.agents.native.struct import Struct

CHOICE_COLUMNS = ("slot", "period", "round", "agent", "position")


class Ledger(Struct):
    counts: bool
    played: LongRows  # (slot, agent)
    wins: LongRows
    earnings: FloatRows

    logs: bool
    logged: int
    choices: LongRows  # one row for each of `CHOICE_COLUMNS`
    payoffs: Floats
    drain: Call

    def keep_counts(self, slots: int, population: int) -> None:
        played, wins = np.zeros((2, slots, population), np.int64)
        self.update(counts=True, played=played, wins=wins, earnings=np.zeros((slots, population)))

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


@routine
def enter_period(ledger: Ledger, feedback: Feedback, slot: int) -> None:
    players = span(feedback.players, 0, player_count(feedback))
    if ledger.counts:
        played, earnings = ledger.played[slot], ledger.earnings[slot]
        for seat in range(len(players)):
            played[np.uint64(players[seat])] += 1
            earnings[np.uint64(players[seat])] += feedback.payoffs[seat]
        for winner in feedback.winners:
            if winner >= 0:
                ledger.wins[slot, players[winner]] += 1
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
