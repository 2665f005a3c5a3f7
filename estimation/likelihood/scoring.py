"""How well a model predicts the data, at many candidate values at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from pydantic import BaseModel

from imitari.abm.engine.settling import blank_outcome
from imitari.abm.networks.wiring import unlinked
from imitari.agents.environment import Environment
from imitari.agents.initial import Dirichlet
from imitari.agents.learning.attraction import AttractionRule
from imitari.agents.learning.cumulative import CumulativeRule
from imitari.agents.learning.rule import Members, Rule
from imitari.agents.plugins.agent_rule import AgentRule
from imitari.agents.plugins.function_rule import FunctionRule
from imitari.agents.similarity import Bartlett
from imitari.agents.traits import Draws, Trait, largest
from imitari.common.distributions import Uniform
from imitari.estimation.fitting.design import GROUP
from imitari.estimation.fitting.specification import Method, Model
from imitari.estimation.likelihood.history import FitError, History
from imitari.estimation.likelihood.replay import (
    FIRST,
    IMPOSSIBLE,
    LOG_LIKELIHOOD,
    MEASURES,
    SSD,
    Replay,
    Targets,
    replay_slots,
)
from imitari.estimation.likelihood.targets import targets_of
from imitari.native import Control, bind
from imitari.native.random import root_key

COPIES = 16  # replays that are averaged where learning is random
LUMP_STEP = 512  # positions
MOST_KEPT, KEPT_CELLS = 12, 10**6  # cohorts that wait to serve again, and their size
MOST_SHAPE_CELLS = 2 * 10**8
CELLS_PER_CALL = 10**9  # between chances for Ctrl-C


@dataclass(frozen=True)
class _Candidates(Draws):
    """Gives a group the candidate values in place of random draws, one in each slot."""

    values: dict[str, np.ndarray]
    shape: np.ndarray

    def trait(self, name: str, trait: Trait) -> np.ndarray:
        return self.values[name] if name in self.values else np.full((1, 1), trait, float)

    def each(self, purpose: str, cells: int, draw: Any) -> np.ndarray:
        return self.shape.reshape(1, 1, -1)


def _with(spec: Any, path: str, value: Any) -> Any:
    """A copy that is not checked."""
    key, _, rest = path.partition(".")
    assert isinstance(spec, BaseModel)
    return spec.model_copy(update={key: _with(getattr(spec, key), rest, value) if rest else value})


class Replayer:
    """Of one model on the sessions of one game."""

    def __init__(self, model: Model, history: History) -> None:
        self.model, self.history, group = model, history, model.base
        self.environment = env = history.environment_for(group)
        for each in model.free:
            group = _with(group, each.name, Uniform(uniform=(each.low, each.high)))
        self.shapes = np.full((1, env.actions), 1 / env.actions)
        if isinstance(group, AttractionRule):
            self.shapes = self._initial_shapes(group)
            strategy = model.first_choices or group.initial.is_strategy
            # A shared shape is asked of the draws, which give the array that the kernel fills.
            start = {"shape": Dirichlet(dirichlet=1), "shared": True, "as_strategy": strategy}
            group = _with(group, "initial", group.initial.model_copy(update=start))
        self.alike = group.alike_if_equal(env)
        self.group: Rule = _with(group, "size", 1 if self.alike else env.population)
        self.winners_only = bool(history.game.unique_rank) and (
            self.alike and self.group.needs_only_winners(env)
        )
        self._targets: dict[int | None, Targets] = {}
        self._control, self._kept = Control(), dict[Any, tuple[_Candidates, list[Members]]]()
        self._strategy, self._mean = np.zeros((2, env.actions))
        outcome = blank_outcome(env.population, env.rounds, env.lowest_payoff)
        links = unlinked(env.population)
        outcome.update(complete=env.complete, own_round=True, watchers=links.watchers)
        outcome.update(sources=links.sources, seat_of=np.full(env.population, -1))
        self._replay = Replay(
            first_steps=history.first_steps,
            periods=history.periods,
            first_rounds=history.first_rounds,
            stage_starts=history.game.stage_starts,
            outcome=outcome,
            control=self._control,
            key=root_key(0, "replay"),
            alike=self.alike,
            scripted=self.group.scripted,
        )

    def _initial_shapes(self, group: AttractionRule) -> np.ndarray:
        history = self.history
        if not self.model.first_choices:
            return group.initial.mean_shape(history.environment)[np.newaxis]
        if len(history.sessions) * history.environment.actions > MOST_SHAPE_CELLS:
            raise FitError(
                f"Sessions × actions is over the limit of {MOST_SHAPE_CELLS:,} for a start from "
                "the first period's choices. Start from uniform attractions."
            )
        return history.first_shares.toarray()

    @cached_property
    def copies(self) -> int:
        """One, unless the predictions change with the random numbers that the rule is given."""
        point = self.model.point({})[np.newaxis]
        sessions = np.arange(min(len(self.history.sessions), 4))
        one, two = (self._run(point, sessions, False, copies).sums for copies in (1, 2))
        return 1 if np.array_equal(one, two, equal_nan=True) else COPIES

    def _reaches(self, points: np.ndarray) -> np.ndarray:
        """For each candidate, the position from which actions can be lumped; 0 if they cannot."""
        group, actions = self.group, self.history.environment.actions
        if (
            actions < 4 * LUMP_STEP
            or not (self.winners_only and isinstance(group, CumulativeRule) and group.linear)
            or not isinstance(group.similarity, Bartlett)
            or largest(group.noise) + largest(group.tremble) > 0
        ):
            return np.zeros(len(points), int)
        names = self.model.names
        windows = points[:, names.index("window")] if "window" in names else group.window
        ends = self.history.winning_seats.positions.max(initial=0) + windows + np.zeros(len(points))
        reaches = (ends.astype(int) // LUMP_STEP + 1) * LUMP_STEP
        return np.where(reaches < actions // 2, reaches, 0)

    def sums(self, points: np.ndarray, sessions: np.ndarray, likelihood: bool) -> np.ndarray:
        """Axes (candidate, session, measure). Sessions that are not listed have zeros."""
        reaches = np.zeros(len(points), int) if likelihood else self._reaches(points)
        sums = np.empty((len(points), len(self.history.sessions), MEASURES))
        for reach in set(reaches.tolist()):
            for part in self.batches(np.flatnonzero(reaches == reach)):
                replay = self._run(points[part], sessions, likelihood, self.copies, reach or None)
                sums[part] = replay.sums
        return sums

    def batches(self, candidates: np.ndarray) -> Iterator[np.ndarray]:
        history = self.history
        readings = len(history.periods) if self.alike else len(history.counts)
        cells = readings * (history.environment.actions + 100) * self.copies
        length = max(1, min(CELLS_PER_CALL // cells * (1 + 15 * self.winners_only), 1024))
        return (candidates[start : start + length] for start in range(0, len(candidates), length))

    def by_subject(self, points: np.ndarray, likelihood: bool) -> np.ndarray:
        """Each subject's loss, with axes (candidate, subject)."""
        sessions = np.arange(len(self.history.sessions))
        return self._run(points, sessions, likelihood, self.copies, personal=True).by_subject

    def predictions(self, point: np.ndarray, sessions: int) -> np.ndarray:
        """The players' mean strategy in every step of the first sessions, by position."""
        first, steps = np.arange(sessions), self.history.first_steps[sessions]
        return self._run(point[np.newaxis], first, False, self.copies, steps=steps).predictions

    def _run(
        self,
        points: np.ndarray,
        sessions: np.ndarray,
        likelihood: bool,
        copies: int,
        reach: int | None = None,
        personal: bool = False,
        steps: int = 0,
    ) -> Replay:
        history, replay, env = self.history, self._replay, self.environment
        if reach:
            env = replace(env, order=np.arange(reach + 1), numbers=env.numbers[: reach + 1])
        if reach not in self._targets:
            self._targets = {reach: targets_of(history, self.shapes, reach)}
        members, shape = self._members(points, copies, env)
        first_subjects = history.subjects[1] if personal else np.zeros(1, int)
        replay.update(
            seats=history.winning_seats if self.winners_only and not personal else history.seats,
            targets=self._targets[reach],
            groups=[each.state for each in members],
            shape=shape,
            strategy=self._strategy[: env.actions],
            mean=self._mean[: env.actions],
            sessions=sessions,
            likelihood=likelihood,
            sums=np.zeros((len(points), len(history.sessions), MEASURES)),
            first_subjects=first_subjects,
            by_subject=np.zeros((len(points) * personal, first_subjects[-1])),
            predictions=np.zeros((steps, env.actions)),
        )
        if self.group.scripted:
            replay.started = self._control.python_call(lambda _: self._staff(members, env))
        bind(replay_slots, replay)()
        self._control.check()
        return replay

    def _members(
        self, points: np.ndarray, copies: int, env: Environment
    ) -> tuple[list[Members], np.ndarray]:
        """With the array that they start from.

        Making them costs more than a short replay. Built-in rules read their real-valued traits in
        place, so those that were made for other such values serve again.
        """
        key = len(points), copies, env.actions, points[:, self.model.whole].tobytes()
        if key not in self._kept or isinstance(self.group, AgentRule | FunctionRule):
            names = [name.rpartition(".")[2] for name in self.model.names]
            traits = dict(zip(names, points.T.copy()[..., np.newaxis], strict=True))
            slots, shape = range(len(points)), np.zeros(env.actions)
            draws = _Candidates(0, GROUP, self.group.size, slots, traits, shape)
            made = [self.group.members(env, 0, draws, self._control) for _ in range(copies)]
            room = MOST_KEPT * (self.group.size * env.actions * copies < KEPT_CELLS)
            self._kept = (self._kept if len(self._kept) < room else {}) | {key: (draws, made)}
        draws, members = self._kept[key]
        for values, column in zip(draws.values.values(), points.T, strict=True):
            values[:, 0] = column
        return members, draws.shape

    def _staff(self, copies: list[Members], env: Environment) -> int:
        """Makes new Mesa agents, in a model that is a view of the replay."""
        from imitari.abm.model import LearningModel  # Mesa is slow to import

        setup: Any = SimpleNamespace(
            seed=0, game=self.history.game, environment=env, population={GROUP: self.group}
        )
        for copy, members in enumerate(copies):
            simulation: Any = SimpleNamespace(
                setup=setup,
                replicates=range(copy, copy + 1),
                begin=lambda slot: None,
                members={GROUP: members},
                world=self._replay,
                outcome=self._replay.outcome,
                control=self._control,
            )
            LearningModel(setup, copy, simulation)
        return 0


def feels_payoffs(model: Model, history: History) -> bool:
    """Whether a user's rule learns from the size of payoffs, and not only from who won."""
    rows, point = history.data.played, model.point({})[np.newaxis]
    halved = History(replace(history.data, played=rows.assign(payoff=rows["payoff"] / 2)))
    sessions = np.arange(len(history.sessions))
    sums = [Replayer(model, each).sums(point, sessions, False) for each in (history, halved)]
    return not np.array_equal(sums[0], sums[1], equal_nan=True)


class Scorer:
    """Of one model on all sessions, which are numbered through the games in order."""

    def __init__(self, model: Model, histories: Sequence[History], method: Method) -> None:
        self.model, self.sources, self.method = model, list(histories), method
        self.histories = histories = [part for source in histories for part in source.parts]
        self.replayers = [Replayer(model, history) for history in histories]
        self._starts = np.cumsum([0, *(len(history.sessions) for history in histories)])
        self.sessions = int(self._starts[-1])
        # A session that ends with its first period shows no learning.
        self.learning = np.concatenate(
            [np.logical_or.reduceat(each.later, each.first_steps[:-1]) for each in histories]
        )

    def sums(
        self, points: np.ndarray, wanted: np.ndarray | None = None, likelihood: bool = True
    ) -> np.ndarray:
        """Axes (candidate, session, measure). Sessions that are not `wanted` have zeros."""
        wanted = np.ones(self.sessions) if wanted is None else wanted
        sums = np.zeros((len(points), self.sessions, MEASURES))
        for replayer, start, end in zip(
            self.replayers, self._starts, self._starts[1:], strict=False
        ):
            if len(sessions := np.flatnonzero(wanted[start:end])):
                sums[:, start:end] = replayer.sums(points, sessions, likelihood)
        return sums

    def counted(self, sums: np.ndarray, measure: int) -> np.ndarray:
        """Over all periods, but for a first one that the model was given as its start."""
        first = 0 if self.model.first_choices else sums[..., FIRST + measure]
        return sums[..., measure] + first

    def losses(
        self, points: np.ndarray, wanted: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """What the method minimises, and the impossible choices, with axes (candidate, session).

        An impossible choice has a large but finite loss, so that a search can find its way out.
        """
        sums = self.sums(points, wanted, self.method == "mle")
        losses = -self.counted(sums, LOG_LIKELIHOOD) if self.method == "mle" else sums[..., SSD]
        return np.nan_to_num(losses, nan=1e100), self.counted(sums, IMPOSSIBLE)
