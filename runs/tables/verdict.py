"""Says in words whether the replicator approximation holds, and if not, why."""

import math

import numpy as np

from imitari.abm.setup import EVERYONE, Setup
from imitari.agents.initial import Dirichlet
from imitari.agents.learning.cumulative import CumulativeRule
from imitari.agents.traits import largest, mean_of

RUN_IS_CLOSE = 0.05  # in total variation
MEAN_IS_CLOSE = 0.02
SMALL_STEP = 0.01  # a period's reinforcement, as a share of the initial weight


def verdict(
    setup: Setup, group: str, single: np.ndarray, mean: np.ndarray, sampling: np.ndarray
) -> tuple[str | None, str | None]:
    """A word or two and an explanation, from the distances at each recorded period.

    They are those of single runs and of their mean from the prediction, and what sampling error
    alone would give the mean.
    """
    if math.isnan(single[-1]):
        return None, None
    runs = f"Runs end {single[-1]:.3f} from the prediction"
    if setup.replicates > 1:
        runs += f" and their mean {mean[-1]:.3f}, where sampling error alone would give {sampling[-1]:.3f}"
    if single[-1] <= RUN_IS_CLOSE:
        peak = int(single.argmax())
        if single[peak] <= 2 * RUN_IS_CLOSE:
            return "holds", f"The approximation holds. {runs}."
        word, said = "in the end", "The approximation holds in the end, but not on the way"
        runs += f"; at period {setup.recorded_periods[peak]} they were {single[peak]:.3f} from it"
    elif setup.replicates == 1 or RUN_IS_CLOSE < mean[-1] <= 2 * sampling[-1]:
        word = "not for runs"
        said = "The approximation fails for single runs, and there are too few to judge their mean"
    elif mean[-1] <= max(MEAN_IS_CLOSE, 2 * sampling[-1]):
        word = "on average"
        said = "The approximation holds for the mean of runs, not for single runs"
    else:
        word, said = "fails", "The approximation does not hold"
    return word, " ".join([f"{said}. {runs}.", *_causes(setup, group)])


def _causes(setup: Setup, name: str) -> list[str]:
    env, everyone = setup.environment, name == EVERYONE
    groups = [
        group
        for each, group in setup.population.items()
        if isinstance(group, CumulativeRule) and (everyone or each == name)
    ]
    step = max(group.step_size(env) for group in groups)
    causes = {
        f"Single steps are large (the first is about {step:.2g} × the initial weight), so early "
        "luck lasts; the gap closes as the initial weight grows.": step > SMALL_STEP,
        "Agents who see different things drift apart, which the prediction ignores.": any(
            not group.common(env) for group in groups
        ),
        "The prediction knows a network only through its degrees, not its clusters.": bool(
            setup.network and not env.complete
        ),
        "Partners form small worlds of their own, which the prediction mixes.": (
            setup.rounds.matching == "partners" and env.players < setup.size * env.rounds
        ),
        "With forgetting, steps stop shrinking as time goes on.": any(
            largest(g.forgetting) for g in groups
        ),
        "A high precision magnifies small differences in attractions.": any(
            mean_of(group.precision) > 1.5 for group in groups
        ),
        "Each run starts from its own random shape, and the prediction from their mean.": any(
            isinstance(group.initial.shape, Dirichlet) and group.initial.shared for group in groups
        ),
    }
    found = [cause for cause, applies in causes.items() if applies]
    return found or ["Steps are small here, so the cause is the other groups or an unstable path."]
