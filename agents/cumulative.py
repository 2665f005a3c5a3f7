"""Learners who add reinforcements to their attractions, and the choice of a store for them."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from imitari.agents.cohort import Cohort
from imitari.agents.group import Group, Members
from imitari.agents.initial import Dirichlet, Initial, ShapeColumns
from imitari.agents.lessons import Lessons
from imitari.agents.native.calls import Call, Control, bind
from imitari.agents.observation import Exposure, Rates
from imitari.agents.setting import Setting
from imitari.agents.spec import Invalid, Real
from imitari.agents.stores import urns
from imitari.agents.stores.pool import Pool
from imitari.agents.stores.rows import Rows
from imitari.agents.stores.store import Cost, Traits
from imitari.agents.stores.urn_draws import Lanes, draw
from imitari.agents.traits import Draws, Trait, TraitField, largest, mean_of, varies

MOST_ROW_BYTES = 2**32  # above this an urn is used wherever it can be, even if slower
_STORED = ("window", "precision", "noise", "forgetting", "weight")


class Cumulative(Group):
    window: Annotated[Trait, TraitField(1, 10**6, "a whole number from 1 to 1,000,000", True)] = (
        Field(1, description="The similarity window W; 1 reinforces an action alone.")
    )
    precision: Annotated[Trait, TraitField(0, 10**6, "a precision from 0 to 1,000,000")] = Field(
        1.0, description="The exponent of the choice rule; 0 is uniform choice."
    )
    noise: Annotated[Trait, TraitField(0, 1e100, "zero or more")] = Field(
        0.0, description="Added to every attraction in every period."
    )
    forgetting: Annotated[Trait, TraitField(0, 1 - 1e-9, "from 0 to below 1")] = Field(
        0.0, description="The share of every attraction that is lost in every period."
    )
    choice: Literal["power", "logit"] = Field(
        "power", description="Weights are A^precision, or exp(precision × A)."
    )
    initial: Initial = Field(default_factory=Initial, description="The initial attractions.")
    payoff_shift: Real | None = Field(
        None,
        le=1e100,
        description="Added to payoffs; by default the least that leaves none negative.",
    )

    def teacher(self, lessons: Lessons, first: int, setting: Setting) -> Call:
        """The rule's kernel, which turns a period's feedback into `lessons`."""
        raise NotImplementedError

    def rates(self, exposure: Exposure) -> Rates:
        """The rule's theory: whose payoffs an agent can expect to reinforce."""
        raise NotImplementedError

    def common(self, setting: Setting) -> bool:
        """Whether every agent gets the same lessons."""
        return False

    def lesson_count(self, setting: Setting) -> float:
        """About how many lessons an agent gets in a period."""
        raise NotImplementedError

    def shift(self, setting: Setting) -> float:
        return max(0.0, -setting.lowest_payoff) if self.payoff_shift is None else self.payoff_shift

    def unit_amounts(self, setting: Setting) -> bool:
        """Whether every lesson is worth exactly 1."""
        return setting.winner_takes_all and self.shift(setting) == 0

    def step_size(self, setting: Setting) -> float:
        """About how large a lesson is beside the initial attractions."""
        return (1 + self.shift(setting)) / mean_of(self.initial.weight)

    def rewarded_share(self, setting: Setting) -> float:
        """About what share of players earn a shifted payoff above zero."""
        sparse = setting.winner_takes_all and self.shift(setting) == 0
        return min(1.0, setting.rounds / setting.players) if sparse else 1.0

    @property
    def linear(self) -> bool:
        return (
            self.choice == "power" and not varies(self.precision) and largest(self.precision) == 1
        )

    @property
    def _drifts(self) -> bool:
        return largest(self.noise) > 0 or largest(self.forgetting) > 0

    def check(self, setting: Setting) -> None:
        super().check(setting)
        self.initial.check(setting)
        if self.shift(setting) < -setting.lowest_payoff:
            raise Invalid(
                f"would leave negative payoffs. Use at least {0 - setting.lowest_payoff:g}.",
                "payoff_shift",
            )

    def at_means(self) -> dict[str, Any]:
        twin = super().at_means()
        if isinstance(self.initial.shape, ShapeColumns):
            rows = self.initial.shape.rows
            twin["initial"]["shape"] = (rows / rows.sum(1, keepdims=True)).mean(0).tolist()
        elif isinstance(self.initial.shape, Dirichlet) and not self.initial.shared:
            twin["initial"]["shape"] = "uniform"
        return twin

    def needs_only_winners(self, setting: Setting) -> bool:
        return self.kinds(setting) == 1 and self.common(setting) and self.shift(setting) == 0

    def needs_seats(self, setting: Setting) -> bool:
        return not self.common(setting)

    def alike_if_equal(self, setting: Setting) -> bool:
        return self.common(setting) and not self.initial.individual

    def _costs(self, setting: Setting) -> tuple[Cost, Cost]:
        """Of rows and of urns, from timings in nanoseconds. Only their order need be right."""
        actions, kinds, size = setting.actions, self.kinds(setting), self.size
        count, lessons = 1 if self.common(setting) else size, self.lesson_count(setting)
        players = setting.players * size / setting.population
        width = min(actions, 2 * mean_of(self.window))
        drifts = self._drifts
        cell = 0.2 if self.linear else 1.4
        refreshes = min(players, kinds, math.inf if drifts else kinds * lessons)
        stale = actions if drifts else min(actions, 8 + width * max(1, kinds * lessons / players))
        rows = kinds * lessons * (10 + width / 4) + refreshes * (20 + stale * cell + actions / 8)
        entries = min(1.5 * actions, 4 + lessons * setting.periods)
        forming = actions * cell + min(entries, 30 + actions / 20) * (8 + width / 4)
        shapes = 8 * actions * (size if self.initial.individual else 1)
        return (
            Cost(
                (rows + players * 6 * (not setting.walks)) * 1e-9,
                kinds * (10 + actions * cell) * 1e-9,
                kinds * (64 + (actions + 8) * (10 if self.linear else 18)),
            ),
            Cost(
                (count * lessons * 15 + players * (12 if self.linear else forming)) * 1e-9,
                (actions + size * (min(entries, 30) * (count > 1) if self.linear else forming))
                * 1e-9,
                count * (32 + 20 * entries) + shapes,
            ),
        )

    def _uses_rows(self, setting: Setting) -> bool:
        if setting.walks or largest(self.forgetting) > 0:
            return True
        if self.kinds(setting) == 1 and not (self.linear and self._drifts):
            return True
        of_rows, of_urns = self._costs(setting)
        return not self.linear and of_rows.bytes < MOST_ROW_BYTES and of_rows < of_urns

    def drawn_cells(self, setting: Setting) -> int:
        drawn = self.size if self.initial.individual else isinstance(self.initial.shape, Dirichlet)
        return drawn * setting.actions

    def cost(self, setting: Setting) -> Cost:
        return self._costs(setting)[0 if self._uses_rows(setting) else 1]

    def equip(self, members: Members, setting: Setting, draws: Draws, control: Control) -> None:
        cohort, drawn = members.cohort, members.traits
        logit = self.choice == "logit"
        traits = Traits(
            **{name: drawn[name] for name in _STORED},
            shapes=self.initial.shapes(setting, draws),
            logit=logit,
            linear=self.linear,
            target=self.initial.shape == "nash" and not self.linear,
        )
        drawn["window"] = traits.window
        lessons = Lessons(self.shift(setting), self.common(setting))
        if self._uses_rows(setting):
            store = Rows(traits, self.kinds(setting), setting.actions, self._drifts)
            store.keeps_noise_apart = setting.walks and self.linear and not largest(self.forgetting)
            store.serve(cohort, lessons)
        else:
            self._serve_from_urns(cohort, lessons, traits, setting, control)
        cohort.learn = self.teacher(lessons, cohort.first, setting)

    def _serve_from_urns(
        self, cohort: Cohort, lessons: Lessons, traits: Traits, setting: Setting, control: Control
    ) -> None:
        actions, windows, direct = setting.actions, int(traits.window.max()) + 1, self.linear
        count, expected = (
            1 if lessons.common else self.size,
            self.lesson_count(setting) * setting.periods,
        )
        unit = direct and count > 1 and self.unit_amounts(setting)
        totals = (self.initial.weight, self.noise, self.tremble)
        shapes = traits.shapes.shape[1] if direct and self.initial.shape != "uniform" else 0
        store = urns.Urns(
            traits=traits,
            pool=Pool(count, actions, expected, unit, control),
            shape_cumulative=np.empty((shapes, actions)),
            bends=np.zeros(actions),
            by_window=np.zeros((windows * (windows * actions < 8 * count), actions)),
            pooled=lessons.common and not any(map(varies, totals)),
            window_shares=np.zeros(windows),
            mean_shape=np.zeros(actions),
        )
        cohort.update(
            begin=bind(urns.begin, store),
            choose=bind(draw, Lanes(store)) if direct else bind(urns.choose_from_row, store),
            inspect=bind(urns.inspect, store),
            average=bind(urns.average if direct else urns.average_of_rows, store),
        )
        lessons.absorb = bind(urns.absorb, store)
