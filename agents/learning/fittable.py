"""What a rule tells a fit about itself. Every part has a default, so a new rule need say nothing.

The stakes are the game's highest payoff. What is measured in payoffs follows them, so that their
unit changes no likelihood. A plug-in's parameter cannot share a name with anything here.
"""

from typing import Any, ClassVar, Literal, NamedTuple

from imitari.common.spec import Spec

WEIGHT = "initial.weight"


class FitHint(NamedTuple):
    """How a fit treats one trait. A share is always searched evenly, from end to end."""

    free: Literal["usually", "in a sequence", "with all", "by name"] = "usually"
    scale: float = 1.0  # multiplies its default, its range and the next two
    step: float = 0.1  # steps are even below this size, and proportional above it
    usual: float = 30.0  # random starts lie no further from zero than this
    logarithmic: bool = False  # steps are proportional down to its lowest value, unless that is 0
    spans_actions: bool = False  # its range ends at the number of actions


class NestedRule(NamedTuple):
    """The rule that another becomes when its further traits have the values `at`."""

    name: str
    at: dict[str, float]


class SharedMass(NamedTuple):
    """Two traits that add up to 1 at most."""

    first: str
    second: str
    rest: str  # in words, what gets the remainder


class Fittable(Spec):
    nested_rule: ClassVar[NestedRule | None] = None
    shared_mass: ClassVar[SharedMass | None] = None
    race_choices: ClassVar[tuple[str, ...]] = ()  # it enters a race with each as its `choice`
    paid_payoffs_only: ClassVar[bool] = False  # it works out no payoffs from the game
    may_ignore_payoffs: ClassVar[bool] = False  # a fit then tests whether their size matters
    # Its kernels read `members.traits` and no copy, so a fit can write other values there.
    reads_traits_in_place: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # Not inherited, as a fit would silently miss a copy that a subclass makes.
        cls.reads_traits_in_place = vars(cls).get("reads_traits_in_place", False)

    def fit_hint(self, name: str, stakes: float) -> FitHint:
        """For the trait with this path. The names here mean the same in every rule."""
        match name:
            case "window":
                return FitHint(spans_actions=True)
            case "tremble":
                return FitHint("with all")
            case "noise":
                return FitHint("by name")
            case "precision":
                return FitHint(scale=1 / stakes if getattr(self, "choice", "") == "logit" else 1.0)
        # It may multiply payoffs, and then its size goes against theirs.
        return FitHint(step=min(0.1, 1 / stakes), usual=max(4, 30 / stakes))

    def fit_defaults(self, stakes: float) -> dict[str, Any]:
        """By path, the keys other than traits whose default in a fit is not a scenario's."""
        return {}
