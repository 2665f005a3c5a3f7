"""What is fitted: a rule, which of its parameters are free, and where to look for them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import ValidationError

from imitari.agents.initial import Dirichlet, ShapeColumns
from imitari.agents.learning.attraction import AttractionRule
from imitari.agents.learning.cumulative import CumulativeRule
from imitari.agents.learning.rule import RULES, Rule
from imitari.agents.plugins.agent_rule import AgentRule
from imitari.agents.plugins.function_rule import FunctionRule
from imitari.agents.rules.rule_learning import Lbriae, LogitBestReply
from imitari.common.distributions import Distribution, Domain
from imitari.common.plugins.sharing import load_installed_plugins
from imitari.common.spec import Invalid, suggestion
from imitari.estimation.fitting.units import WEIGHT, scale_of, scaled_grid, stakes_in
from imitari.estimation.likelihood.history import FitError, History
from imitari.scenarios.error_messages import dotted, first_problem
from imitari.scenarios.paths import with_value

Method = Literal["ssd", "mle"]
Start = Literal["first", "uniform"]
Free = Iterable[str] | Mapping[str, tuple[float, float] | None]

WIDEST = 1e6  # no search goes further from zero unless it is asked to
LEAST_WEIGHT = 1e-3
WIDEST_WHOLE = 100  # likewise, for whole numbers other than the window
_RARELY_FREE = {"tremble", "noise", WEIGHT}


@dataclass(frozen=True)
class Parameter:
    name: str  # its path within a scenario's group
    low: float
    high: float
    whole: bool
    unit: float  # steps are even below this size, and proportional above it
    usual: float  # random starts lie no further from zero than this

    def number(self, value: float) -> float:
        return int(value) if self.whole else float(value)


@dataclass(frozen=True)
class Model:
    """`settings` are the keys of a scenario's group that are held fixed, by path."""

    rule: str
    settings: dict[str, Any]
    free: tuple[Parameter, ...] = ()
    first_choices: bool = False  # each session starts from its first period's choices
    stakes: float = 1.0  # the size of payoffs, which defaults and ranges follow

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.free]

    @cached_property
    def whole(self) -> np.ndarray:
        return np.array([parameter.whole for parameter in self.free], bool)

    @property
    def start(self) -> str:
        shape = self.keys({}).get("initial", {}).get("shape", "uniform")
        return "first" if self.first_choices else shape if isinstance(shape, str) else "given"

    def keys(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """A scenario's group, but for its size."""
        return self._nested(self._usual | self.settings | dict(values))

    def _nested(self, by_path: Mapping[str, Any]) -> dict[str, Any]:
        data: dict[str, Any] = {"rule": self.rule}
        for path, value in by_path.items():
            data = with_value(data, path, value)
        return data

    @cached_property
    def _usual(self) -> dict[str, Any]:
        """The rule's defaults at these stakes. Stating a precision also asks for noisy choice."""
        noisy = {"choice": "power"} if self.rule == "fictitious_play" else {}
        group, usual = self._read(self._nested(noisy | self.settings)), {}
        for path, domain in group.domains().items():
            name, scale = dotted(path), scale_of(group, dotted(path), self.stakes)
            if name not in self.settings and (scale != 1 or name == "precision"):
                default = 1.0 if name == "precision" else group.traits()[path[-1]]
                usual[name] = min(scale * default, domain.high)  # type: ignore[operator]
        return usual | scaled_grid(group, self.stakes)

    def group(self, values: Mapping[str, Any]) -> Rule:
        return self._read(self.keys(values))

    def _read(self, keys: dict[str, Any]) -> Rule:
        try:
            return RULES.read({"size": 1} | keys)
        except ValidationError as error:
            reason, path = first_problem(error)
        except Invalid as error:
            reason, path = str(error), error.path
        raise FitError(f"{dotted(path)}: {reason}")

    @cached_property
    def base(self) -> Rule:
        """With the rule's defaults for the free parameters."""
        return self.group({})

    @cached_property
    def domains(self) -> dict[str, Domain]:
        return {dotted(path): domain for path, domain in self.base.domains().items()}

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {name: self.base.traits()[name.rpartition(".")[2]] for name in self.domains}

    def values(self, point: Iterable[float]) -> dict[str, float]:
        """Every trait, free or fixed."""
        pairs = zip(self.free, point, strict=True)
        return self.defaults | {each.name: each.number(value) for each, value in pairs}

    def point(self, values: Mapping[str, float]) -> np.ndarray:
        """The nearest within the ranges. A parameter without a value has the rule's default."""
        known = self.defaults | dict(values)
        return self.feasible(np.array([[known[name] for name in self.names]], float))[0]

    @property
    def shares_mass(self) -> bool:
        """Whether delta and epsilon may add up to 1 at most."""
        return isinstance(self.base, Lbriae)

    @cached_property
    def bounds(self) -> np.ndarray:
        return np.array([[each.low, each.high] for each in self.free], float).reshape(-1, 2).T

    def feasible(self, points: np.ndarray) -> np.ndarray:
        points = np.clip(points, *self.bounds)
        if self.shares_mass and {"delta", "epsilon"} <= set(self.names):
            delta, epsilon = self.names.index("delta"), self.names.index("epsilon")
            points[:, epsilon] = np.minimum(points[:, epsilon], 1 - points[:, delta])
        return points

    @cached_property
    def nested(self) -> "Model | None":
        """The next smaller model, if what is free and fixed here allows its restriction."""
        if not isinstance(self.base, LogitBestReply) or not self.base.nests:
            return None
        fields = RULES.members[self.base.nests].model_fields
        kept = {key: value for key, value in self.settings.items() if key.split(".")[0] in fields}
        free = tuple(each for each in self.free if each.name in fields)
        smaller = Model(self.base.nests, kept, free, stakes=self.stakes)
        reachable = self.values(self.point(smaller.restriction))
        dropped = self.domains.keys() - fields.keys()
        allowed = all(reachable[name] == smaller.restriction[name] for name in dropped)
        return smaller if allowed and len(free) < len(self.free) else None

    @property
    def restriction(self) -> dict[str, float]:
        """The values of the larger models' parameters that give this one."""
        return self.base.fixed if isinstance(self.base, LogitBestReply) else {}

    def check(self, history: History) -> None:
        """Raises `FitError` unless the rule can be replayed on these data."""
        group = self.group({each.name: each.number(each.low) for each in self.free})
        try:
            for part in history.parts:
                group.check(part.environment_for(group))
        except Invalid as error:
            place = f"{dotted(error.path)}: " * (error.path != ("rule",))
            named = f"{self.rule} " * (self.rule not in str(error))
            raise FitError(f"{named}{place}{error}".removesuffix(".") + ".") from None
        if not (history.data.individual or group.alike_if_equal(history.environment)):
            raise FitError(
                f"{self.rule} follows each subject's own history here, and counts do not say "
                "who chose what."
            )


def model_for(
    histories: Sequence[History],
    rule: str,
    method: Method,
    free: Free = (),
    fixed: Mapping[str, Any] | None = None,
    initial: Start | None = None,
) -> Model:
    """`free` adds to the rule's usual free parameters, and may hold `all`."""
    load_installed_plugins()
    if method not in ("ssd", "mle"):
        raise FitError(f"Unknown method {method!r}. Choose ssd or mle.")
    settings = {WEIGHT if key == "weight" else key: each for key, each in (fixed or {}).items()}
    for key in ("initial", "grid"):  # what these leave out keeps the fit's default
        if isinstance(settings.get(key), Mapping):
            settings |= {f"{key}.{name}": each for name, each in settings.pop(key).items()}
    for key in settings.keys() & {"rule", "size", "placement"}:
        raise FitError(f"{key} is not a parameter that a fit can fix.")
    model = Model(rule, settings)
    shape = model.base.initial.shape if isinstance(model.base, AttractionRule) else None
    drawn = [name for name, value in model.defaults.items() if isinstance(value, Distribution)]
    for name in drawn + ["initial.shape"] * isinstance(shape, Dirichlet | ShapeColumns):
        raise FitError(f"{name}: a fit needs one value for all subjects, not a distribution.")
    model = at_stakes(model, histories)

    free = [free] if isinstance(free, str) else free
    asked = dict(free) if isinstance(free, Mapping) else dict.fromkeys(free)
    usual = _usually_free(model, histories, everything=asked.pop("all", False) is not False)
    asked = {WEIGHT if key == "weight" else key: each for key, each in asked.items()}
    for name in asked:
        if name not in model.domains:
            raise FitError(f"{rule} has no parameter {name!r}. {suggestion(name, model.domains)}")
        if name in settings:
            raise FitError(f"{name} cannot be both free and fixed.")
    names = [n for n in model.domains if n in asked or (n in usual and n not in settings)]
    model = replace(
        model,
        free=tuple(_parameter(model, name, asked.get(name), histories) for name in names),
        first_choices=_starts_from_choices(model, histories, method, initial),
    )
    model = _within_mass(model) if model.shares_mass else model
    for history in histories:
        model.check(history)
    return model


def at_stakes(model: Model, histories: Sequence[History]) -> Model:
    stakes = stakes_in(histories, model.base)
    if stakes != 1 and isinstance(model.base, AgentRule | FunctionRule):
        from imitari.estimation.likelihood.scoring import feels_payoffs  # which replays a model

        for history in histories:
            model.check(history)
        stakes = stakes if any(feels_payoffs(model, each) for each in histories) else 1.0
    return replace(model, stakes=stakes)


def _usually_free(model: Model, histories: Sequence[History], everything: bool) -> set[str]:
    names, group = set(model.domains), model.base
    if isinstance(group, LogitBestReply):
        one_game = all(len(history.game.stages) == 1 for history in histories)
        return names - {"tremble", "tau" if one_game else ""}  # epsilon is its tremble
    if everything:
        return names - {"noise", WEIGHT if model.rule == "bayesian" else ""}
    if isinstance(group, CumulativeRule):
        return names - CumulativeRule.model_fields.keys() - _RARELY_FREE | {"window"}
    return names - _RARELY_FREE


def _starts_from_choices(
    model: Model, histories: Sequence[History], method: Method, initial: Start | None
) -> bool:
    if initial not in (None, "first", "uniform"):
        raise FitError(f"Unknown start {initial!r}. Choose first or uniform.")
    shaped = "shape" in model.keys({}).get("initial", {})
    if initial and shaped:
        raise FitError("Give the start once: as initial, or as initial.shape.")
    obstacle = ""
    if not isinstance(model.base, AttractionRule):
        obstacle = f"{model.rule} makes its own prediction for the first period"
    elif any(len(history.game.stages) > 1 for history in histories):
        obstacle = "every game of a sequence starts from the same attractions"
    if initial == "first" and obstacle:
        raise FitError(f"The start cannot be the first period's choices: {obstacle}.")
    return initial == "first" or not (initial or shaped or obstacle or method == "mle")


def _parameter(
    model: Model, name: str, within: tuple[float, float] | None, histories: Sequence[History]
) -> Parameter:
    domain, scale = model.domains[name], scale_of(model.base, name, model.stakes)
    widest = WIDEST_WHOLE if domain.whole else WIDEST * scale
    if name == "window":
        widest = max(history.environment.actions for history in histories)
    low, high = max(domain.low, -widest), min(domain.high, widest + max(0, domain.low - 1))
    low = LEAST_WEIGHT * scale if name == WEIGHT and low else low
    if within is not None:
        low, high = map(float, within)
        for end in (low, high):
            if not (np.isfinite(end) and domain.holds(end)):
                raise FitError(f"{name}: {end:g} is not {domain.wording}.")
        if low >= high:
            raise FitError(f"{name}: a range runs from a lower value to a higher one.")
    if name == WEIGHT:
        return Parameter(name, low, high, False, low or 0.1 * scale, 100 * scale)
    if domain.high <= 1 and name != "noise":
        return Parameter(name, low, high, domain.whole, 0.25, 1)
    if isinstance(model.base, LogitBestReply):
        return Parameter(name, low, high, False, 0.01 * scale, 4 * scale)
    if isinstance(model.base, AgentRule | FunctionRule) and name not in CumulativeRule.model_fields:
        # A user's parameter may multiply payoffs, and then its size goes against theirs.
        stakes = model.stakes
        return Parameter(name, low, high, domain.whole, min(0.1, 1 / stakes), max(4, 30 / stakes))
    return Parameter(name, low, high, domain.whole, 0.1 * scale, 30 * scale)


def _within_mass(model: Model) -> Model:
    least = model.defaults | {each.name: each.low for each in model.free}
    room = {"delta": 1 - least["epsilon"], "epsilon": 1 - least["delta"]}
    free = (replace(each, high=min(each.high, room.get(each.name, np.inf))) for each in model.free)
    return replace(model, free=tuple(free))
