"""The metrics. Each file here registers its own, and the tables, figures and app read `METRICS`."""

from imitari.abm.recording.metrics.metric import (
    METRICS,
    SHARE,
    Headline,
    averaged_metrics,
    headlines,
    register,
)
from imitari.abm.recording.population_snapshot import PopulationSnapshot
from imitari.common.spec import import_all

__all__ = [
    "METRICS",
    "SHARE",
    "Headline",
    "PopulationSnapshot",
    "averaged_metrics",
    "headlines",
    "register",
]

import_all(__name__)
