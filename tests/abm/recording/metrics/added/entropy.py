"""A metric as a newcomer would add it to `abm/recording/metrics/`."""

import math

from imitari.abm.recording.metrics import Headline, PopulationSnapshot, register


@register("Entropy", headline=Headline("bits"))
def entropy(snapshot: PopulationSnapshot) -> int:
    """The entropy of the group's mean strategy, in bits."""
    for group in snapshot.groups:
        group.value = 0.0
        for probability in group.strategy:
            if probability > 0:
                group.value -= probability * math.log2(probability)
    return 0
