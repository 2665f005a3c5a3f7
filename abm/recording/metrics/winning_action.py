"""What won in the last period. It is the same for every group."""

from imitari.abm.recording.metrics import register
from imitari.abm.recording.population_snapshot import PopulationSnapshot
from imitari.native import Method
from imitari.native.arrays import span


@Method
def measure(snapshot: PopulationSnapshot) -> int:
    outcome, summed, winners = snapshot.world.outcome, 0.0, 0
    for seat in span(outcome.winners, 0, outcome.rounds * (snapshot.world.period > 0)):
        if seat >= 0:
            summed, winners = summed + snapshot.numbers[outcome.actions[seat]], winners + 1
    for group in snapshot.groups:
        group.value = summed / winners
    return 0


register(
    "winning_action",
    title="Winning action",
    meaning="The mean over that period's rounds that had a winner, from any group.",
    kernel=measure,
    averaged=False,
    place=2,
)
