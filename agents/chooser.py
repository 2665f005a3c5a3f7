"""Learners who choose from attractions, wherever those come from."""

from typing import Annotated, Any, Literal

from pydantic import Field

from imitari.agents.group import Group, Members
from imitari.agents.initial import Dirichlet, Initial, ShapeColumns
from imitari.agents.native.elementary import SMALLEST_NORMAL
from imitari.agents.setting import Setting
from imitari.agents.spec import Invalid
from imitari.agents.stores.store import Traits
from imitari.agents.traits import Draws, Trait, TraitField, largest, mean_of, varies

Precision = Annotated[Trait, TraitField(0, 10**6, "a precision from 0 to 1,000,000")]
Forgetting = Annotated[Trait, TraitField(0, 0.999999999, "from 0 to 0.999999999")]


class Chooser(Group):
    precision: Precision = Field(
        1.0, description="The exponent of the choice rule; 0 is uniform choice."
    )
    choice: Literal["power", "logit"] = Field(
        "power", description="Weights are A^precision, or exp(precision × A)."
    )
    initial: Initial = Field(default_factory=Initial, description="The initial attractions.")

    @property
    def linear(self) -> bool:
        """Whether probabilities are proportional to attractions."""
        one = not varies(self.precision) and largest(self.precision) == 1
        return one and self.choice == "power"

    @property
    def targets_shape(self) -> bool:
        """Whether the initial shape is a strategy from which attractions must be worked out."""
        return self.initial.is_strategy and not self.linear

    def payoff_floor(self, setting: Setting) -> float:
        """What must be added to payoffs for the choice rule to take them as attractions."""
        return setting.least_shift if self.choice == "power" else 0.0

    def unused(self, setting: Setting) -> list[str]:
        idle = self.initial.shared and not isinstance(self.initial.shape, Dirichlet)
        lost = self.initial.as_strategy and self._loses_strategy(setting)
        unheld = "the precision is too small for attractions to hold the initial strategy"
        return ["initial.shared has no effect, as the shape is not drawn"] * idle + [unheld] * lost

    def alike_if_equal(self, setting: Setting) -> bool:
        return self.common(setting) and not self.initial.individual

    def check(self, setting: Setting) -> None:
        super().check(setting)
        self.initial.check(setting)
        if self.initial.shape == "nash" and self._loses_strategy(setting):
            raise Invalid(
                "is too small for attractions to hold the equilibrium. Use choice: logit.",
                "precision",
            )

    def _loses_strategy(self, setting: Setting) -> bool:
        """Whether attractions that give the initial shape would be too small for a float."""
        shape = self.initial.mean_shape(setting)
        lost = shape < shape.max() * SMALLEST_NORMAL ** (mean_of(self.precision) or 1)
        return self.choice == "power" and bool(shape[lost].sum() > 1e-4)

    def at_means(self) -> dict[str, Any]:
        twin = super().at_means()
        if isinstance(self.initial.shape, ShapeColumns):
            rows = self.initial.shape.rows
            twin["initial"]["shape"] = (rows / rows.sum(1, keepdims=True)).mean(0).tolist()
        elif isinstance(self.initial.shape, Dirichlet) and not self.initial.shared:
            twin["initial"]["shape"] = "uniform"
        return twin

    def drawn_cells(self, setting: Setting) -> int:
        drawn = self.size if self.initial.individual else isinstance(self.initial.shape, Dirichlet)
        return drawn * setting.actions

    def stored_traits(self, members: Members, setting: Setting, draws: Draws) -> Traits:
        return Traits(
            **{
                name: each
                for name, each in members.traits.items()
                if name in Traits._numba_type_.fields
            },
            shapes=self.initial.shapes(setting, draws),
            logit=self.choice == "logit",
            linear=self.linear,
            target=self.targets_shape,
        )
