"""Where a group's strategy lies among the actions."""

from imitari.abm.recording.metrics import Headline, register
from imitari.abm.recording.population_snapshot import PopulationSnapshot
from imitari.native import Method
from imitari.native.arrays import dot


@Method
def measure(snapshot: PopulationSnapshot) -> int:
    for group in snapshot.groups:
        group.value = dot(group.strategy, snapshot.numbers)
    return 0


register(
    "mean_action",
    title="Mean action",
    meaning="The expected action under the group's mean strategy.",
    kernel=measure,
    headline=Headline("mean\naction", ".2f", place=4),
    place=1,
)
