"""A user's rule as a function that updates one agent's attractions from what it saw."""

from functools import cached_property
from typing import Any, ClassVar

import numba
import numpy as np

from imitari.agents.chooser import Chooser
from imitari.agents.cohort import Cohort
from imitari.agents.feedback import Feedback
from imitari.agents.group import Members
from imitari.agents.native.arrays import FloatCube, Floats, pick, scale_into, span
from imitari.agents.native.calls import Call, Control, Method, bind, invoke
from imitari.agents.native.jit import inline
from imitari.agents.native.random import bits
from imitari.agents.native.struct import Struct
from imitari.agents.plugins.compiling import UserFunction
from imitari.agents.plugins.definition import Definition
from imitari.agents.plugins.dice import Dice
from imitari.agents.setting import Setting
from imitari.agents.sight import Seen, Sight, fill_sight
from imitari.agents.stores.ratings import CUMULATIVE, Ratings, ratings_cost
from imitari.agents.stores.store import Cost
from imitari.agents.traits import Draws

PYTHON_NANOSECONDS = 15_000


class Updater(Struct):
    ratings: Ratings
    sight: Sight
    parameters: FloatCube  # (replicate or 1, agent or 1, parameter)
    dice: Dice
    compiled: Call  # (agent, slot, players seen, period): 0 if all went well
    compiles: bool
    python: Call  # (agent, slot, players seen, period)


class FunctionRule(Chooser):
    definition: ClassVar[Definition]
    function: ClassVar[UserFunction]

    @cached_property
    def _slowness(self) -> str:
        return self.function.compiled().slowness

    def slowness(self) -> str:
        return self._slowness

    def cost(self, setting: Setting) -> Cost:
        learning = (
            PYTHON_NANOSECONDS if self.slowness() else 30 + 5 * setting.observed + setting.actions
        )
        players = setting.players_among(self.size)
        return ratings_cost(self.size, setting.actions, players, learning, 0)

    def _left(self, how: str, values: dict[str, Any]) -> Exception:
        message = f"left an attraction {how}"
        if values:
            tried = ", ".join(f"{name} = {value}" for name, value in values.items())
            message += f". It had {tried}; to keep a fit from such values, use --free NAME=LOW:HIGH"
        return self.definition.error(message)

    def equip(self, members: Members, setting: Setting, draws: Draws, control: Control) -> None:
        cohort, function = members.cohort, self.function
        ratings = Ratings(self.stored_traits(members, setting, draws), self.size, setting.actions)
        ratings.serve(cohort)
        sight, dice, method = Sight(cohort.first, setting), Dice(), function.compiled().method
        updater = Updater(ratings=ratings, sight=sight, dice=dice, compiles=bool(method))
        if method:
            columns = [members.traits.get(name, getattr(self, name)) for name in function.kinds]
            table = np.stack(np.broadcast_arrays(np.zeros((1, 1)), *columns), axis=-1)
            updater.parameters = table[..., 1:]  # the zeros only give it two axes
            updater.compiled = bind(method, updater)
        power = self.choice == "power"

        def in_python(agent: int, slot: int, count: int, period: int) -> int:
            attractions = ratings.attractions[agent]
            values = {
                name: kind(members.trait_of(name, agent))
                if name in members.traits
                else getattr(self, name)
                for name, kind in function.kinds.items()
            }
            result = function.call((attractions, sight.seen(count, period)), values, dice)
            if result is not None and result is not attractions:
                raise self.definition.error("must change attractions in place, and return nothing")
            if not np.isfinite(attractions).all():
                raise self._left("infinite or NaN", values)
            if power and attractions.min() < 0:
                raise self._left("negative, which needs choice: logit", values)
            return 0

        updater.python = control.python_call(in_python, 4)
        cohort.learn = bind(learn, updater)


@Method
def learn(updater: Updater, cohort: Cohort, feedback: Feedback) -> int:
    key, period = bits(feedback.learning_key, cohort.first), feedback.period + 1
    for agent in range(cohort.size):
        count = fill_sight(updater.sight, feedback, agent)
        updater.ratings.stale[agent], updater.dice.key = CUMULATIVE, bits(key, agent)
        if updater.compiles:
            scale_into(cohort.attractions, updater.ratings.attractions[agent], 1.0)
            if invoke(updater.compiled, agent, cohort.slot, count, period) == 0:
                continue
            # It is done again in Python, which can say what went wrong and where.
            scale_into(updater.ratings.attractions[agent], cohort.attractions, 1.0)
            updater.dice.key = bits(key, agent)
        if invoke(updater.python, agent, cohort.slot, count, period) < 0:
            break
    return 0


@inline
def _usable(attractions: Floats, logit: bool) -> bool:
    bad, least = 0, -np.inf if logit else -5e-324
    for attraction in attractions:
        bad += not least < attraction < np.inf
    return bad == 0


def rule_kernel(function: Any, arguments: Any) -> Any:
    def update(updater: Updater, agent: int, slot: int, count: int, period: int) -> int:
        sight, attractions = updater.sight, updater.ratings.attractions[agent]
        seen = Seen(
            span(sight.actions, 0, count),
            span(sight.places, 0, count),
            span(sight.payoffs, 0, count),
            span(sight.won, 0, count),
            span(sight.rounds, 0, count),
            sight.own,
            period,
        )
        values = arguments(pick(pick(updater.parameters, slot), agent), updater.dice)
        given = (attractions, seen) + values  # noqa: RUF005 (Numba cannot unpack into a tuple)
        try:
            in_place = _in_place(function(*given), attractions)
        except Exception:
            return -1
        return 0 if in_place and _usable(attractions, updater.ratings.traits.logit) else -1

    return update


@numba.njit
def _in_place(result: Any, attractions: Floats) -> bool:
    if result is None:
        return True
    return result.ctypes.data == attractions.ctypes.data
