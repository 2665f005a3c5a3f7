"""How far a group's mean strategy is from the two theories, in total variation."""

from imitari.abm.recording.metrics import SHARE, Headline, register
from imitari.abm.recording.population_snapshot import PopulationSnapshot
from imitari.native import Method
from imitari.native.arrays import total_variation


@Method
def from_equilibrium(snapshot: PopulationSnapshot) -> int:
    for group in snapshot.groups:
        group.value = group.distance
    return 0


@Method
def from_prediction(snapshot: PopulationSnapshot) -> int:
    if snapshot.record < len(snapshot.predicted):
        for index in range(len(snapshot.groups)):
            group, predicted = snapshot.groups[index], snapshot.predicted[snapshot.record, index]
            group.value = total_variation(group.strategy, predicted)
    return 0


register(
    "distance_equilibrium",
    title="Distance from equilibrium",
    meaning="The distance of the group's mean strategy from the nearest equilibrium.",
    kernel=from_equilibrium,
    bounds=SHARE,
    headline=Headline("from\nequilibrium", place=1),
    place=5,
)
register(
    "distance_prediction",
    title="Distance from prediction",
    meaning="The distance of the group's mean strategy from the prediction.",
    kernel=from_prediction,
    bounds=SHARE,
    headline=Headline("from\nprediction", place=3),
    uses_prediction=True,
    place=6,
)
