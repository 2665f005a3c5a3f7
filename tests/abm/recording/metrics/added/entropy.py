"""A metric as a newcomer would add it to `abm/recording/metrics/`."""

import math

from imitari.abm.recording.metrics import Headline, register
from imitari.abm.recording.population_snapshot import PopulationSnapshot
from imitari.native import Method


@Method
def measure(snapshot: PopulationSnapshot) -> int:
    for group in snapshot.groups:
        group.value = 0.0
        for probability in group.strategy:
            if probability > 0:
                group.value -= probability * math.log2(probability)
    return 0


register(
    "entropy",
    title="Entropy",
    meaning="The entropy of the group's mean strategy, in bits.",
    kernel=measure,
    headline=Headline("bits"),
)
