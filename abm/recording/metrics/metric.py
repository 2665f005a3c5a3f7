"""What a metric declares, and the registry of them all."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from imitari.abm.recording.population_snapshot import PopulationSnapshot
from imitari.abm.setup import Setup
from imitari.native import Call, Method, Struct, bind

SHARE = (0.0, 1.0)
_INDEX = ("point", "replicate", "period", "group")


class Headline(NamedTuple):
    """How a metric stands among the few that the terminal and the report show unasked."""

    heading: str  # in the terminal
    form: str = ".3f"
    place: float = math.inf


@dataclass(frozen=True)
class Metric:
    """A number for each group at each recorded period.

    Args:
        name: its column in the tables.
        title: its name on an axis.
        meaning: what it is, in a line.
        kernel: sets the `value` of each of the snapshot's groups, or leaves it missing.
        state: makes the kernel's argument, where that is more than the snapshot.
        bounds: the least and the most that it can be. A run fails if a `SHARE` leaves them.
        averaged: whether `comparison` and `summary` hold its mean over replicates.
        headline: whether and how the terminal and the report show that mean.
        every_period: whether a setup measures it at every recorded period.
        last_period: if not, whether it does at the last.
        uses_prediction: whether it reads `predicted`. It may then read only that and the groups'
            strategies, as the app measures it later, once the prediction is solved.
        place: of its column. Those without one follow, by name.
    """

    name: str
    title: str
    meaning: str
    kernel: Method
    state: Callable[[PopulationSnapshot], Struct] = lambda snapshot: snapshot
    bounds: tuple[float, float] = (-math.inf, math.inf)
    averaged: bool = True
    headline: Headline | None = None
    every_period: Callable[[Setup], bool] = lambda setup: True
    last_period: Callable[[Setup], bool] = lambda setup: True
    uses_prediction: bool = False
    place: float = math.inf

    @property
    def is_share(self) -> bool:
        return self.bounds == SHARE

    def bound_to(self, snapshot: PopulationSnapshot) -> Call:
        return bind(self.kernel, self.state(snapshot))


METRICS: dict[str, Metric] = {}  # in the order of their columns


def register(name: str, **declared: Any) -> None:
    """Adds a `Metric` with these fields."""
    if name in (*METRICS, *_INDEX):
        raise ValueError(f"the tables already have a column {name!r}")
    METRICS[name] = Metric(name, **declared)
    for each in sorted(METRICS.values(), key=lambda each: (each.place, each.name)):
        METRICS[each.name] = METRICS.pop(each.name)


def averaged_metrics() -> list[str]:
    """In the order of the columns of `comparison`, which has the shares first."""
    names = [name for name, metric in METRICS.items() if metric.averaged]
    return sorted(names, key=lambda name: not METRICS[name].is_share)


def headlines() -> dict[str, Headline]:
    found = {
        name: each.headline for name, each in METRICS.items() if each.headline and each.averaged
    }
    return dict(sorted(found.items(), key=lambda pair: pair[1].place))
