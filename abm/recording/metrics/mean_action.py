"""Where a group's strategy lies among the actions."""

from imitari.abm.recording.metrics import Headline, PopulationSnapshot, register
from imitari.native.arrays import dot


@register("Mean action", headline=Headline("mean\naction", ".2f", place=4), place=1)
def mean_action(snapshot: PopulationSnapshot) -> int:
    """The expected action under the group's mean strategy."""
    for group in snapshot.groups:
        group.value = dot(group.strategy, snapshot.numbers)
    return 0
