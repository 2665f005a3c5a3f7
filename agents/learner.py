"""The Mesa agent: a live view of one learner's part of the engine's state."""

from typing import Any

import mesa
import numpy as np

from imitari.agents.observation.seen import Seen

FIXED_POPULATION = "The scenario fixes the population; learners cannot be added or removed."
_SET_AT_FIRST = {"model", "unique_id", "pos", "index", "group"}
_READ_BY_THE_ENGINE = {"payoff_shift", "variant", "placement"}  # beside the traits
_CALLED = {"choose", "learn", "reinforce", "similarity"}


def _trait(name: str, doc: str) -> property:
    return property(lambda agent: agent.trait(name), doc=doc)


class Learner(mesa.Agent):
    """One agent of a `LearningModel`. Arrays run over `model.actions`, and its state is read-only.

    A subclass registered with `@rule` may override `choose`, `learn`, `reinforce` and `similarity`.

    Args:
        model: which makes its agents itself.
        index: its place in `model.learners`.
        group: its group's name.
    """

    def __init__(self, model: Any, index: int, group: str) -> None:
        super().__init__(model)
        self.index, self.group = index, group
        # A subclass's attributes are only defaults, so they must not hide the agent's own values.
        for name in getattr(self._rule, "attributes", ()):
            self.__dict__[name] = self.trait(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in _SET_AT_FIRST and hasattr(self, "group"):
            fixed = name in self._members.traits or name in _READ_BY_THE_ENGINE
            if fixed and name not in getattr(self._rule, "own_parameters", ()):
                raise AttributeError(
                    f"An agent's {name} is fixed for a whole run. Set it in the scenario."
                )
            if name in _CALLED and getattr(type(self), name) is getattr(Learner, name):
                raise AttributeError(f"An agent's {name} must be overridden in a subclass.")
        super().__setattr__(name, value)

    def step(self) -> None:
        """Refuses: all agents play at once."""
        raise NotImplementedError("All agents play at once, in model.step().")

    advance = step

    def choose(self) -> Any:
        """The number to play, or a probability for each action.

        It is also called to find out the agent's strategy, so state should change in `learn` alone.
        """
        return self.strategy

    def learn(self, seen: Seen) -> None:
        """Called in every period, whether or not the agent played.

        Args:
            seen: what it observed.
        """
        shift = self._members.reinforcements.shift
        for action, payoff in zip(seen.actions, seen.payoffs, strict=True):
            self.reinforce(action, payoff + shift)

    def reinforce(self, action: int, amount: float = 1.0) -> None:
        """Within `learn`: adds an amount to the attractions, spread by the agent's window.

        Args:
            action: one of the game's numbers.
            amount: zero or more.
        """
        if not 0 <= amount < np.inf:
            raise ValueError(f"the amount must be zero or more, not {amount}")
        if amount:
            self._members.reinforce(self, self.model.position_of(action), amount)

    def similarity(self, action: int) -> np.ndarray | None:
        """Its window around an action, summing to one; None if its rule has no window.

        Args:
            action: one of the game's numbers.
        """
        if not hasattr(self._rule, "similarity"):
            return None
        position, count = self.model.position_of(action), len(self.model.actions)
        return self.model.by_action(self._rule.similarity.around(position, self.window, count))

    @property
    def _rule(self) -> Any:
        return self.model.setup.population[self.group]

    @property
    def _members(self) -> Any:
        return self.model.simulation.members[self.group]

    @property
    def _place(self) -> int:
        return self.index - self._members.state.first

    window = _trait("window", "The similarity window W.")
    precision = _trait("precision", "The exponent of the choice rule.")
    noise = _trait("noise", "What is added to every attraction in every period.")
    forgetting = _trait("forgetting", "The share of attractions lost in every period.")
    tremble = _trait("tremble", "The chance of a uniformly drawn action.")
    weight = _trait("weight", "The sum of the initial attractions.")

    def trait(self, name: str) -> Any:
        """Its value of a trait or other parameter, or None if its rule has none by that name.

        Args:
            name: such as `window`.
        """
        if name not in self._members.traits:
            return getattr(self._rule, name, None)
        value = self._members.trait_of(name, self._place)
        return int(value) if name in self._rule.whole_traits else value

    @property
    def traits(self) -> dict[str, Any]:
        """Its traits, by name."""
        return {name: self.trait(name) for name in self._members.traits}

    @property
    def rule(self) -> str:
        """The name of its rule."""
        return self._rule.rule

    def _state(self, which: int) -> np.ndarray:
        state = self._members.state_of(self._place)[which]
        self.model.simulation.control.check()
        return self.model.by_action(state)

    @property
    def attractions(self) -> np.ndarray:
        """Its attractions now."""
        return self._state(0)

    @property
    def strategy(self) -> np.ndarray:
        """Its choice probabilities for the next period."""
        return self._state(1)

    @property
    def _seat(self) -> int:
        return int(self.model.simulation.totals.last.seat_of[self.index])

    @property
    def action(self) -> int | None:
        """What it played in the last period, or None if it sat out."""
        position = self.model.simulation.totals.last.actions[self._seat]
        return self.model.action_at(position) if self._seat >= 0 else None

    @property
    def payoff(self) -> float | None:
        """What it earned in the last period, or None if it sat out."""
        payoff = self.model.simulation.totals.last.payoffs[self._seat]
        return float(payoff) if self._seat >= 0 else None

    @property
    def last_seen(self) -> tuple[int, int] | None:
        """The last winning action that it observed, and in which period."""
        totals = self.model.simulation.totals
        at = min(self.index, len(totals.seen) - 1)
        period = int(totals.seen_in[at])
        return (self.model.action_at(totals.seen[at]), period) if period else None

    @property
    def rounds_played(self) -> int:
        """How many rounds it has played."""
        return int(self.model.simulation.totals.played[self.model.slot, self.index])

    @property
    def wins(self) -> int:
        """How many rounds it has won."""
        return int(self.model.simulation.totals.wins[self.model.slot, self.index])

    @property
    def earnings(self) -> float:
        """The sum of its payoffs."""
        return float(self.model.simulation.totals.earnings[self.model.slot, self.index])

    @property
    def node(self) -> Any:
        """The label of its node in the information network."""
        return self.model.nodes.item(self.index)

    @property
    def degree(self) -> int:
        """How many agents it sees through the network."""
        return int(self.model.degrees[self.index])

    def remove(self) -> None:
        """Refuses: the scenario fixes the population."""
        raise NotImplementedError(FIXED_POPULATION)
