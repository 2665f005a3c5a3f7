"""An agent subclass and a rule of one's own.

imitari run examples/undercutter.yaml --plugin examples/undercutter.py
"""

from imitari.scenarios.plugins import Learner, rule


@rule(name="undercutter", needs="winners")
class Undercutter(Learner):
    """Imitates a number a little below each winner that it sees."""

    gap: int = 1

    def learn(self, seen):
        for action in seen.actions[seen.won]:
            self.reinforce(max(1, action - self.gap))


@rule(needs="winners")
def recent_winners(attractions, seen, rate: float = 0.1):
    """Each winner seen takes over a fixed share of the attractions."""
    for i in range(len(seen.places)):
        if seen.won[i]:
            attractions *= 1 - rate
            attractions[seen.places[i]] += rate
