"""From the options of a fit, and its data, to the model that is fitted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from imitari.agents.initial import Dirichlet, ShapeColumns
from imitari.agents.learning.attraction import AttractionRule
from imitari.agents.learning.cumulative import CumulativeRule
from imitari.agents.plugins.agent_rule import AgentRule
from imitari.agents.plugins.function_rule import FunctionRule
from imitari.agents.rules.rule_learning import LogitBestReply
from imitari.common.distributions import Distribution
from imitari.common.plugins.sharing import load_installed_plugins
from imitari.common.spec import suggestion
from imitari.estimation.fitting.specification import Method, Model, Parameter
from imitari.estimation.fitting.units import WEIGHT, scale_of, stakes_in
from imitari.estimation.likelihood.history import FitError, History
from imitari.estimation.likelihood.replayer import Replayer

Start = Literal["first", "uniform"]
Free = Iterable[str] | Mapping[str, tuple[float, float] | None]

WIDEST = 1e6  # no search goes further from zero unless it is asked to
LEAST_WEIGHT = 1e-3
WIDEST_WHOLE = 100  # likewise, for whole numbers other than the window
_RARELY_FREE = {"tremble", "noise", WEIGHT}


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
        for history in histories:
            model.check(history)
        stakes = stakes if any(_feels_payoffs(model, each) for each in histories) else 1.0
    return replace(model, stakes=stakes)


def _feels_payoffs(model: Model, history: History) -> bool:
    """Whether a user's rule learns from the size of payoffs, and not only from who won."""
    rows, point = history.data.played, model.point({})[np.newaxis]
    halved = History(replace(history.data, played=rows.assign(payoff=rows["payoff"] / 2)))
    sessions = np.arange(len(history.sessions))
    sums = [Replayer(model, each).sums(point, sessions, "ssd") for each in (history, halved)]
    return not np.array_equal(sums[0], sums[1], equal_nan=True)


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
