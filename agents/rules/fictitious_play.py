"""Fictitious play (Mohlin, Östling and Wang, Appendix F)."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_serializer, model_validator

from imitari.agents.believer import Believer
from imitari.agents.chooser import Forgetting, Precision
from imitari.agents.cohort import Cohort, kinds_present
from imitari.agents.distributions import Domain
from imitari.agents.feedback import Feedback
from imitari.agents.group import RULES, Members
from imitari.agents.native.arrays import FloatRows, Floats, Longs, highest, scale, scale_into
from imitari.agents.native.calls import Call, Control, Method, bind, invoke
from imitari.agents.native.random import bits
from imitari.agents.native.struct import Struct
from imitari.agents.quote import Quote
from imitari.agents.setting import Setting
from imitari.agents.sight import Sight
from imitari.agents.spec import Invalid
from imitari.agents.stores.ratings import ATTRACTIONS, Ratings, ratings_cost, start_from_shapes
from imitari.agents.stores.store import Cost, trait
from imitari.agents.traits import Draws, Trait
from imitari.agents.watcher import Watcher, add_frequencies

_SHARPEST = 1e250  # a logit precision at which the best replies share all the probability
_ROUNDING = 1e-12  # of the payoffs' size; a smaller difference is a tie


def _without_default(schema: dict[str, Any]) -> None:
    del schema["default"]


@RULES.add
class FictitiousPlay(Watcher, Believer):
    """Expects the mean of the past periods' observed frequencies, and replies to it."""

    rule: Literal["fictitious_play"] = "fictitious_play"
    forgetting: Forgetting = Field(
        0.0, description="How much each observation discounts older ones."
    )
    precision: Precision = Field(
        1.0,
        description="Of a noisy reply; 1 if only the choice rule is given.",
        json_schema_extra=_without_default,
    )
    choice: Literal["best_reply", "power", "logit"] | None = Field(  # type: ignore[assignment]
        None, description="By default best_reply, or power if a precision is given."
    )

    @model_validator(mode="before")
    @classmethod
    def _with_choice_rule(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        choice = data.get("choice") or ("power" if "precision" in data else "best_reply")
        if choice == "best_reply" and "precision" in data:
            raise Invalid("plays no part in a best reply. Choose power or logit.", "precision")
        return {**data, "choice": choice}

    @model_serializer(mode="wrap")
    def _without_idle_precision(self, dump: Any) -> Any:
        return self._in_use(dump(self))

    def _in_use(self, values: dict[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in values.items() if k != "precision" or self.choice != "best_reply"}

    def traits(self) -> dict[str, Trait]:
        return self._in_use(super().traits())

    def domains(self) -> dict[tuple[str, ...], Domain]:
        return {path: each for path, each in super().domains().items() if path[-1] in self.traits()}

    def shift(self, setting: Setting) -> float:
        return self.payoff_floor(setting)

    def cost(self, setting: Setting) -> Cost:
        players, learning = setting.players_among(self.size), 5 + setting.observed
        return ratings_cost(
            self.kinds(setting), setting.actions, players, learning, 40 * setting.actions
        )

    def equip(self, members: Members, setting: Setting, draws: Draws, control: Control) -> None:
        cohort, kinds = members.cohort, self.kinds(setting)
        ratings = Ratings(self.stored_traits(members, setting, draws), kinds, setting.actions)
        beliefs = Frequencies(
            sums=np.zeros((kinds, setting.actions)),
            masses=np.zeros(kinds),
            keys=np.zeros(kinds, np.int64),
            sight=Sight(cohort.first, setting),
            counts_self=self.counts_self(setting),
            valuer=setting.theory.valuer(control),
            quote=Quote(setting.actions),
            shift=self.shift(setting),
            best_reply=self.choice == "best_reply",
            attractions=ratings.attractions,
        )
        if beliefs.best_reply:
            ratings.traits.update(logit=True, precision=[[_SHARPEST]])
        ratings.appraise = bind(appraise, beliefs)
        ratings.serve(cohort)
        rule = Player(ratings=ratings, beliefs=beliefs)
        cohort.update(begin=bind(begin, rule), learn=bind(learn, rule))


class Frequencies(Struct):
    sums: FloatRows  # by kind
    masses: Floats
    keys: Longs
    sight: Sight
    counts_self: bool
    valuer: Call
    quote: Quote
    shift: float  # the power rule needs payoffs that are not negative
    best_reply: bool
    attractions: FloatRows


class Player(Struct):
    ratings: Ratings
    beliefs: Frequencies


@Method
def begin(rule: Player, cohort: Cohort) -> int:
    ratings, beliefs = rule.ratings, rule.beliefs
    start_from_shapes(ratings, cohort)
    for kind in kinds_present(cohort):
        beliefs.masses[kind] = trait(ratings.traits.weight, cohort, cohort.examples[kind])
        scale_into(beliefs.sums[kind], ratings.attractions[kind], beliefs.masses[kind])
    return 0


@Method
def learn(rule: Player, cohort: Cohort, feedback: Feedback) -> int:
    beliefs = rule.beliefs
    for kind in kinds_present(cohort):
        agent, sums = cohort.examples[kind], beliefs.sums[kind]
        kept = 1 - trait(rule.ratings.traits.forgetting, cohort, agent)
        if add_frequencies(sums, kept, beliefs.sight, feedback, agent, beliefs.counts_self):
            beliefs.masses[kind] = beliefs.masses[kind] * kept + 1
            beliefs.keys[kind] = bits(feedback.learning_key, cohort.first + agent)
            rule.ratings.stale[kind] = ATTRACTIONS
    return 0


@Method
def appraise(beliefs: Frequencies, cohort: Cohort, kind: int) -> int:
    quote, attractions = beliefs.quote, beliefs.attractions[kind]
    scale_into(quote.strategy, beliefs.sums[kind], 1 / beliefs.masses[kind])
    quote.key, quote.stage = beliefs.keys[kind], cohort.stage
    invoke(beliefs.valuer, quote)
    scale_into(attractions, quote.payoffs, 1.0)
    scale(attractions, 1.0, beliefs.shift)
    if beliefs.best_reply:
        best, size = highest(attractions), 0.0
        for value in attractions:
            size = max(size, abs(value))
        for k in range(len(attractions)):
            attractions[k] = best if attractions[k] >= best - _ROUNDING * size else attractions[k]
    return 0
