"""The Mesa agent: a live view of one learner's part of the engine's state."""

from typing import Any

import mesa
import numpy as np


def _trait(name: str, doc: str) -> property:
    return property(lambda agent: agent.trait(name), doc=doc)


class Learner(mesa.Agent):
    """Arrays run over `model.actions`. Everything is read-only: the scenario sets it."""

    def __init__(self, model: Any, index: int, group: str) -> None:
        super().__init__(model)
        self.index, self.group = index, group

    window = _trait("window", "The similarity window W.")
    precision = _trait("precision", "The exponent of the choice rule.")
    noise = _trait("noise", "What is added to every attraction in every period.")
    forgetting = _trait("forgetting", "The share of attractions lost in every period.")
    tremble = _trait("tremble", "The chance of a uniformly drawn action.")
    weight = _trait("weight", "The sum of the initial attractions.")

    def trait(self, name: str) -> Any:
        """Its value of a trait, or None if its rule has no such trait."""
        members = self.model.simulation.members[self.group]
        values = members.traits.get(name)
        if values is None:
            return None
        return values[0, min(self.index - members.cohort.first, values.shape[1] - 1)].item()

    @property
    def traits(self) -> dict[str, Any]:
        return {name: self.trait(name) for name in self.model.simulation.members[self.group].traits}

    @property
    def rule(self) -> str:
        return self.model.setup.population[self.group].rule

    def _state(self, which: int) -> np.ndarray:
        members = self.model.simulation.members[self.group]
        return self.model.by_action(members.state_of(self.index - members.cohort.first)[which])

    @property
    def attractions(self) -> np.ndarray:
        return self._state(0)

    @property
    def strategy(self) -> np.ndarray:
        """Its choice probabilities for the next period."""
        return self._state(1)

    @property
    def _seat(self) -> int:
        return int(self.model.simulation.feedback.seat_of[self.index])

    @property
    def action(self) -> int | None:
        """What it played in the last period, or None if it sat out."""
        position = self.model.simulation.feedback.actions[self._seat]
        return self.model.action_at(position) if self._seat >= 0 else None

    @property
    def payoff(self) -> float | None:
        return (
            float(self.model.simulation.feedback.payoffs[self._seat]) if self._seat >= 0 else None
        )

    @property
    def last_seen(self) -> tuple[int, int] | None:
        """The last winning action that it observed, and in which period."""
        ledger = self.model.simulation.ledger
        at = min(self.index, len(ledger.seen) - 1)
        period = int(ledger.seen_in[at])
        return (self.model.action_at(ledger.seen[at]), period) if period else None

    @property
    def rounds_played(self) -> int:
        return int(self.model.simulation.ledger.played[0, self.index])

    @property
    def wins(self) -> int:
        return int(self.model.simulation.ledger.wins[0, self.index])

    @property
    def earnings(self) -> float:
        return float(self.model.simulation.ledger.earnings[0, self.index])

    @property
    def node(self) -> Any:
        """The label of its node in the information network."""
        return self.model.nodes.item(self.index)

    @property
    def degree(self) -> int:
        """How many agents it sees through the network."""
        return int(self.model.degrees[self.index])

    def remove(self) -> None:
        raise NotImplementedError("The scenario fixes the population; agents cannot be removed.")
