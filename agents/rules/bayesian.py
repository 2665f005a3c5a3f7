"""The Bayesian learner over Poisson-Nash priors (Mohlin, Östling and Wang, Appendix F)."""

from functools import lru_cache
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from imitari.agents.environment import Environment, Theory
from imitari.agents.learning.belief import BeliefRule
from imitari.agents.learning.rule import RULES, Members, Need
from imitari.agents.observation.outcome import PeriodOutcome
from imitari.agents.observation.seen import Observations, observed_by
from imitari.agents.payoff_query import PayoffQuery
from imitari.agents.state.dense import ATTRACTIONS, DenseAttractions, dense_cost, start_from_shapes
from imitari.agents.state.group import GroupState, kinds_present
from imitari.agents.state.stored_traits import Cost
from imitari.agents.traits import Draws, largest
from imitari.common.spec import Invalid, Real, Whole
from imitari.native import Control, FloatRows, Floats, Longs, Method, Struct, bind, inline
from imitari.native.arrays import add_scaled, fill, scale, span, total

USUAL_PRIORS = 1000
NEGLIGIBLE_BELIEF = 1e-18


@RULES.add
class Bayesian(BeliefRule):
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

    def common(self, env: Environment) -> bool:
        return env.complete

    def check(self, env: Environment) -> None:
        super().check(env)
        if env.theory.unique_rank != 1:
            raise Invalid("has priors for lupi and cupi only", "rule")
        if largest(self.initial.weight):
            raise Invalid("plays no part: the prior over x is uniform", "initial", "weight")

    def _grid(self, env: Environment) -> tuple[int, int]:
        top = self.largest_prior or env.actions
        return top, min(top, self.priors or USUAL_PRIORS)

    def cost(self, env: Environment) -> Cost:
        (top, count), kinds = self._grid(env), self.kinds(env)
        cells = count * min(env.actions, 10 + top / 20)
        players = env.players_among(self.size)
        learning = 3 * count * env.rounds
        cost = dense_cost(kinds, env.actions, players, learning, cells / 4)
        return cost._replace(bytes=cost.bytes + 32 * cells + 8 * kinds * count)

    def bind_kernels(
        self, members: Members, env: Environment, draws: Draws, control: Control
    ) -> None:
        group, kinds, (top, count) = members.state, self.kinds(env), self._grid(env)
        dense = DenseAttractions(self.stored_traits(members, env, draws), kinds, env.actions)
        starts, wins, payoffs = _tables(env.theory, top, count, env.players / env.rounds)
        posterior = Posterior(
            starts=starts,
            wins=wins,
            payoffs=payoffs,
            beliefs=np.zeros((kinds, count)),
            attractions=dense.attractions,
            tails=np.zeros(env.actions + 1),
        )
        dense.recompute = bind(recompute, posterior)
        dense.serve(group)
        observations = Observations(group.first, env)
        rule = Updating(
            dense=dense, posterior=posterior, observations=observations, epsilon=self.epsilon
        )
        group.update(begin=bind(begin, rule), learn=bind(learn, rule))


@lru_cache(maxsize=2)
def _tables(theory: Theory, top: int, count: int, players: float) -> tuple[np.ndarray, ...]:
    """For each x, the chance that each action wins and its payoff, up to the first that nobody plays."""
    expectation, wins, payoffs = theory.expected_payoff_kernel(Control()), [], []
    query = PayoffQuery(len(theory.poisson_equilibrium(1.0)))
    for x in np.linspace(1, top, count) if count > 1 else [top]:
        query.strategy = strategy = theory.poisson_equilibrium(float(x))
        query.span = reach = min(len(strategy), int(np.count_nonzero(strategy)) + 1)
        expectation(query)
        payoffs.append(query.payoffs[:reach].copy())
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
    dense: DenseAttractions
    posterior: Posterior
    observations: Observations
    epsilon: float


@Method
def begin(rule: Updating, group: GroupState) -> int:
    start_from_shapes(rule.dense, group)
    beliefs = rule.posterior.beliefs
    for kind in kinds_present(group):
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
def learn(rule: Updating, group: GroupState, outcome: PeriodOutcome) -> int:
    for kind in kinds_present(group):
        for seat in observed_by(rule.observations, outcome, group.examples[kind]):
            if outcome.payoffs[seat] > 0:
                _update(
                    rule.posterior,
                    rule.posterior.beliefs[kind],
                    outcome.actions[seat],
                    rule.epsilon,
                )
                rule.dense.stale[kind] = ATTRACTIONS
    return 0


@Method
def recompute(posterior: Posterior, group: GroupState, kind: int) -> int:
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
