"""A window for each subject (Mohlin, Östling and Wang, section 4.4)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from imitari.estimation.data import scored_in
from imitari.estimation.fitting.result import Fit
from imitari.estimation.fitting.search import EXHAUSTIVE, FINE, ladder
from imitari.estimation.fitting.specification import Model
from imitari.estimation.likelihood.history import FitError, History
from imitari.estimation.likelihood.scoring import Replayer

MOST_CELLS = 10**7  # windows × subjects held at once


def check_individual(model: Model, histories: Sequence[History]) -> None:
    if "window" not in model.names:
        raise FitError("Individual windows need a rule whose window is free.")
    if not all(history.data.individual for history in histories):
        raise FitError("Individual windows need a column of subjects.")


def individual_windows(fit: Fit) -> pd.DataFrame:
    """Each subject's best window, with the other parameters at the fit's.

    `loss` is the subject's SSD from its own choices, or minus their log-likelihood, after the first
    period. `window` is missing where every window predicts those choices alike.
    """
    check_individual(fit.model, fit.histories)
    index = fit.model.names.index("window")
    parameter = fit.model.free[index]
    windows = np.arange(parameter.low, parameter.high + 1)
    windows = windows if len(windows) <= EXHAUSTIVE else ladder(parameter, FINE)
    points = np.repeat(fit.point[np.newaxis], len(windows), axis=0)
    points[:, index] = windows
    tables = [_best(each, points, windows, fit.method == "mle") for each in fit.scorer.replayers]
    if len(fit.sources) > 1:
        games = [game for game, source in enumerate(fit.sources, 1) for _ in source.parts]
        tables = [table.assign(game=game) for game, table in zip(games, tables, strict=True)]
    return pd.concat(tables, ignore_index=True)


def _best(
    replayer: Replayer, points: np.ndarray, windows: np.ndarray, likelihood: bool
) -> pd.DataFrame:
    who = replayer.history.subjects[2]
    least, most, best = np.full(len(who), np.inf), np.zeros(len(who)), np.zeros(len(who))
    for batch in replayer.batches(np.arange(len(points))):
        for part in np.array_split(batch, min(len(batch), len(batch) * len(who) // MOST_CELLS + 1)):
            for window, losses in zip(
                windows[part], replayer.by_subject(points[part], likelihood), strict=True
            ):
                best = np.where(losses < least * (1 - 1e-12), window, best)
                least, most = np.minimum(least, losses), np.maximum(most, losses)
    known = pd.Series(best).where(most - least > 1e-9 * most).astype("Int64")
    history = replayer.history
    agents, firsts, _ = history.subjects
    subjects = agents + np.repeat(firsts[history.session_of], np.diff(history.step_rows))
    scored = np.bincount(subjects, scored_in(history.data.played)) > 0
    return who.assign(window=known, loss=least)[scored]


def as_trait(windows: pd.DataFrame) -> dict[str, Any]:
    """Their distribution, as a scenario's `window`."""
    counts = windows["window"].value_counts().sort_index()
    if counts.empty:
        raise FitError("No subject's choices favour one window over another.")
    return {"choice": counts.index.tolist(), "weights": counts.tolist()}
