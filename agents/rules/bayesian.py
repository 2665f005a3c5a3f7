"""The Bayesian learner over Poisson-Nash priors (Mohlin, Östling and Wang, Appendix F)."""

from functools import lru_cache
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from imitari.agents.believer import Believer
from imitari.agents.cohort import Cohort, kinds_present
from imitari.agents.feedback import Feedback
from imitari.agents.group import RULES, Members, Need
from imitari.agents.native.arrays import (
    FloatRows,
    Floats,
    Longs,
    add_scaled,
    fill,
    scale,
    span,
    total,
)
from imitari.agents.native.calls import Control, Method, bind
from imitari.agents.native.jit import inline
from imitari.agents.native.struct import Struct
from imitari.agents.quote import Quote
from imitari.agents.setting import Setting, Theory
from imitari.agents.sight import Sight, observed_by
from imitari.agents.spec import Invalid, Real, Whole
from imitari.agents.stores.ratings import ATTRACTIONS, Ratings, ratings_cost, start_from_shapes
from imitari.agents.stores.store import Cost
from imitari.agents.traits import Draws, largest

USUAL_PRIORS = 1000
NEGLIGIBLE_BELIEF = 1e-18


@RULES.add
class Bayesian(Believer):
    """Believes that play is the Poisson equilibrium for some x, and infers x from the winners."""

    rule: Literal["bayesian"] = "bayesian"
    largest_prior: Whole | None = Field(
        None, ge=1, le=10**8, description="x runs from 1 to this; by default the number of actions."
    )
    priors: Whole | None = Field(
        None,
        ge=1,
        le=10**6,
        description="How many values of x, evenly spaced; at most 1,000 by default.",
    )
    epsilon: Real = Field(1e-20, ge=0, le=1, description="Added to each belief in an update.")

    needs: ClassVar[Need] = "winners"

    def common(self, setting: Setting) -> bool:
        return setting.complete

    def check(self, setting: Setting) -> None:
        super().check(setting)
        if setting.theory.unique_rank != 1:
            raise Invalid("has priors for lupi and cupi only", "rule")
        if largest(self.initial.weight):
            raise Invalid("plays no part: the prior over x is uniform", "initial", "weight")

    def _grid(self, setting: Setting) -> tuple[int, int]:
        top = self.largest_prior or setting.actions
        return top, min(top, self.priors or USUAL_PRIORS)

    def cost(self, setting: Setting) -> Cost:
        (top, count), kinds = self._grid(setting), self.kinds(setting)
        cells = count * min(setting.actions, 10 + top / 20)
        players = setting.players_among(self.size)
        learning = 3 * count * setting.rounds
        cost = ratings_cost(kinds, setting.actions, players, learning, cells / 4)
        return cost._replace(bytes=cost.bytes + 32 * cells + 8 * kinds * count)

    def equip(self, members: Members, setting: Setting, draws: Draws, control: Control) -> None:
        cohort, kinds, (top, count) = members.cohort, self.kinds(setting), self._grid(setting)
        ratings = Ratings(self.stored_traits(members, setting, draws), kinds, setting.actions)
        starts, wins, payoffs = _tables(
            setting.theory, top, count, setting.players / setting.rounds
        )
        posterior = Posterior(
            starts=starts,
            wins=wins,
            payoffs=payoffs,
            beliefs=np.zeros((kinds, count)),
            attractions=ratings.attractions,
            tails=np.zeros(setting.actions + 1),
        )
        ratings.appraise = bind(appraise, posterior)
        ratings.serve(cohort)
        sight = Sight(cohort.first, setting)
        rule = Updating(ratings=ratings, posterior=posterior, sight=sight, epsilon=self.epsilon)
        cohort.update(begin=bind(begin, rule), learn=bind(learn, rule))


@lru_cache(maxsize=2)
def _tables(theory: Theory, top: int, count: int, players: float) -> tuple[np.ndarray, ...]:
    """For each x, the chance that each action wins and its payoff, up to the first that nobody plays."""
    valuer, wins, payoffs = theory.valuer(Control()), [], []
    quote = Quote(len(theory.poisson_equilibrium(1.0)))
    for x in np.linspace(1, top, count) if count > 1 else [top]:
        quote.strategy = strategy = theory.poisson_equilibrium(float(x))
        quote.span = reach = min(len(strategy), int(np.count_nonzero(strategy)) + 1)
        valuer(quote)
        payoffs.append(quote.payoffs[:reach].copy())
        wins.append(players * strategy[:reach] * payoffs[-1])
    return np.cumsum([0, *map(len, wins)]), np.concatenate(wins), np.concatenate(payoffs)


class Posterior(Struct):
    starts: Longs  # by x, into the two tables; past its entries, the last payoff holds
    wins: Floats
    payoffs: Floats
    beliefs: FloatRows  # (kind, x)
    attractions: FloatRows
    tails: Floats  # zero between uses


class Updating(Struct):
    ratings: Ratings
    posterior: Posterior
    sight: Sight
    epsilon: float


@Method
def begin(rule: Updating, cohort: Cohort) -> int:
    start_from_shapes(rule.ratings, cohort)
    beliefs = rule.posterior.beliefs
    for kind in kinds_present(cohort):
        fill(beliefs[kind], 1 / beliefs.shape[1])
    return 0


@inline
def _update(posterior: Posterior, beliefs: Floats, winning: int, epsilon: float) -> None:
    starts, evidence = posterior.starts, 0.0
    for x in range(len(beliefs)):
        if starts[x] + winning < starts[x + 1]:
            evidence += beliefs[x] * posterior.wins[starts[x] + winning]
    if evidence + epsilon > 0:  # else no x allows this winner, and nothing is left to start from
        for x in range(len(beliefs)):
            inside = starts[x] + winning < starts[x + 1]
            beliefs[x] = (
                beliefs[x] * posterior.wins[starts[x] + winning] if inside else 0.0
            ) + epsilon
        scale(beliefs, 1 / total(beliefs), 0.0)


@Method
def learn(rule: Updating, cohort: Cohort, feedback: Feedback) -> int:
    for kind in kinds_present(cohort):
        for seat in observed_by(rule.sight, feedback, cohort.examples[kind]):
            if feedback.payoffs[seat] > 0:
                _update(
                    rule.posterior,
                    rule.posterior.beliefs[kind],
                    feedback.actions[seat],
                    rule.epsilon,
                )
                rule.ratings.stale[kind] = ATTRACTIONS
    return 0


@Method
def appraise(posterior: Posterior, cohort: Cohort, kind: int) -> int:
    attractions = posterior.attractions[kind]
    beliefs = posterior.beliefs[kind]
    tails = posterior.tails
    fill(attractions, 0.0)
    for x in range(len(beliefs)):
        if beliefs[x] > NEGLIGIBLE_BELIEF:
            length = posterior.starts[x + 1] - posterior.starts[x]
            payoffs = span(posterior.payoffs, posterior.starts[x], length)
            add_scaled(span(attractions, 0, length), payoffs, beliefs[x])
            tails[length] += payoffs[length - 1] * beliefs[x]
    beyond = 0.0
    for k in range(len(attractions)):
        beyond += tails[k]
        attractions[k] += beyond
    fill(tails, 0.0)
    return 0
