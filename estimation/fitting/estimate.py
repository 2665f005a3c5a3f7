"""Fits a learning rule to choices."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from imitari.estimation.data import counted
from imitari.estimation.fitting.design import notes_on_design
from imitari.estimation.fitting.diagnosis import notes_on
from imitari.estimation.fitting.model_building import Free, Start, model_for
from imitari.estimation.fitting.pooling import histories_of
from imitari.estimation.fitting.result import Fit
from imitari.estimation.fitting.search import Search
from imitari.estimation.fitting.specification import Method, Model
from imitari.estimation.inference import resampling
from imitari.estimation.likelihood.history import FitError, History
from imitari.estimation.likelihood.replay import IMPOSSIBLE
from imitari.estimation.likelihood.scoring import Scorer
from imitari.estimation.reading import Layout

USUAL_STARTS = 3


def fit(
    data: Any,
    game: Any = None,
    rule: str = "gci",
    method: Method = "ssd",
    *,
    layout: Layout | None = None,
    free: Free = (),
    fixed: Mapping[str, Any] | None = None,
    initial: Start | None = None,
    bootstrap: int | None = None,
    cross_validate: bool = True,
    starts: int = USUAL_STARTS,
    seed: int = 0,
) -> Fit:
    """Fits a learning rule to an experiment's choices.

    Args:
        data: a file, a results folder, a DataFrame or `ChoiceData`, or a list of them to pool.
        game: a game or a scenario, or a list with one for each. A results folder knows its own.
        rule: the name of the rule.
        method: `ssd` minimises squared deviations, and `mle` maximises the likelihood.
        layout: how the data are laid out.
        free: parameters to estimate beside the rule's usual ones, or `all`; or their ranges by name.
        fixed: values at which to hold any keys of a scenario's group.
        initial: `first` starts each session from its first period's choices, or `uniform`.
        bootstrap: the number of resamples of the sessions; 0 skips them.
        cross_validate: whether to fit without each session in turn too.
        starts: the number of random starts of the search.
        seed: of the random starts and the resamples.
    """
    histories = histories_of(data, game, layout)
    model = model_for(histories, rule, method, free, fixed, initial)
    found = assessed(estimate(model, histories, method, starts, seed), bootstrap, cross_validate)
    found.notes += dict.fromkeys(note for each in histories for note in notes_on_design(each.data))
    return found


def estimate(
    model: Model,
    histories: Sequence[History],
    method: Method,
    starts: int = USUAL_STARTS,
    seed: int = 0,
    smaller: Fit | None = None,
) -> Fit:
    """The point estimate alone. A nested model is fitted first, unless it is given as `smaller`."""
    learns = any(history.later.any() for history in histories)
    if not learns and (method == "ssd" or model.first_choices):
        raise FitError(
            "No session has a second period, so there is no learning to fit. "
            "`imitari describe` compares a single period with the equilibrium."
        )
    seeds = [model.point({})]
    if model.nested:
        assert model.base.nested_rule
        smaller = smaller or estimate(model.nested, histories, method, starts, seed)
        restricted = smaller.parameters | model.base.nested_rule.at
        seeds += [model.point(restricted), model.point(smaller.parameters)]
    search = Search(Scorer(model, histories, method))
    point = search.run(seeds, starts, np.random.default_rng(seed))
    found = Fit(search, point, starts, seed, smaller)
    if method == "mle" and (count := found.scorer.counted(found.sums, IMPOSSIBLE).sum()):
        raise FitError(
            f"The likelihood is zero: at best, {model.rule} gives no chance to "
            f"{counted(round(count), 'choice')} that subjects made. Add --free tremble"
            f"{' or --initial uniform' * model.first_choices}, or use --method ssd."
        )
    return found


def assessed(found: Fit, bootstrap: int | None = None, cross_validate: bool = True) -> Fit:
    """Adds the standard errors, the out-of-sample fit and the notes."""
    search, sessions = found.search, found.scorer.sessions
    if bootstrap is not None and (bootstrap < 0 or bootstrap == 1):
        raise FitError("The bootstrap needs at least 2 resamples, or 0 to be skipped.")
    found.notes += notes_on(found)
    if not found.model.free:
        return found
    smooth_likelihood = found.method == "mle" and len(search.real) > 0
    if smooth_likelihood:
        found.spread = found.curvature = resampling.curvature(search, found.point)
    if found.scorer.learning.sum() < 2:
        which = "one session" if sessions == 1 else "under two sessions that pass the first period"
        lacking = "the bootstrap" if smooth_likelihood else "standard errors"
        found.notes.append(
            f"With {which}, {lacking} and cross-validation cannot be computed: "
            "both compare sessions."
        )
        return found
    if cross_validate:
        points, found.held_out = resampling.cross_validate(search)
        if len(points) < sessions:
            found.notes.append(
                f"Cross-validation left out each of {len(points):,} sets of sessions."
            )
        if smooth_likelihood:
            found.spread = resampling.jackknife(points)
    if bootstrap or (bootstrap is None and not smooth_likelihood):
        found.spread = resampling.bootstrap(search, bootstrap, np.random.default_rng(found.seed))
    return found
