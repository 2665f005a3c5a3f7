"""How far a group's mean strategy is from the two theories, in total variation."""

from imitari.abm.recording.metrics import SHARE, Headline, PopulationSnapshot, register
from imitari.native.arrays import total_variation


@register(
    "Distance from equilibrium",
    bounds=SHARE,
    headline=Headline("from\nequilibrium", place=1),
    place=5,
)
def distance_equilibrium(snapshot: PopulationSnapshot) -> int:
    """The distance of the group's mean strategy from the nearest equilibrium."""
    for group in snapshot.groups:
        group.value = group.distance
    return 0


@register(
    "Distance from prediction",
    bounds=SHARE,
    headline=Headline("from\nprediction", place=3),
    uses_prediction=True,
    place=6,
)
def distance_prediction(snapshot: PopulationSnapshot) -> int:
    """The distance of the group's mean strategy from the prediction."""
    if snapshot.record < len(snapshot.predicted):
        for index in range(len(snapshot.groups)):
            group, predicted = snapshot.groups[index], snapshot.predicted[snapshot.record, index]
            group.value = total_variation(group.strategy, predicted)
    return 0
