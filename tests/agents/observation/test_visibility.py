from hypothesis import given
from hypothesis import strategies as st

from imitari.agents.observation.outcome import PeriodOutcome
from imitari.agents.observation.visibility import Observations, Observers, observed_by, observers_of
from imitari.native import Method, bind
from imitari.scenarios import load_scenario


@Method
def count_observed(observations: Observations, outcome: PeriodOutcome, agent: int) -> int:
    return len(observed_by(observations, outcome, agent))


@Method
def count_observers(observers: Observers, outcome: PeriodOutcome, seat: int) -> int:
    return len(observers_of(outcome, seat, observers))


@given(
    st.sampled_from(["none", "ring", {"type": "random", "degree": 3, "directed": True}]),
    st.booleans(),
    st.sampled_from([0, 0.4, 1]),
    st.integers(0, 100),
)
def test_agents_and_players_agree_on_who_sees_whom(network, own_round, broadcast, seed):
    model = load_scenario({
        "game": {"type": "lupi", "actions": 5},
        "rounds": {"players": 3, "per_period": 3},
        "population": {"a": {"size": 5}, "b": {"size": 9}},
        "information": {"network": network, "own_round": own_round, "broadcast": broadcast},
        "periods": 1,
        "seed": seed,
    }).model()  # fmt: skip
    model.step()
    outcome, first, size = model.simulation.outcome, 5, 9
    observations, observers = Observations(first, model.setup.environment), Observers(first, size)
    seen = [
        (agent, seat)
        for agent in range(size)
        for seat in observations.seats[: bind(count_observed, observations)(outcome, agent)]
    ]
    shown = [
        (agent, seat)
        for seat in range(9)
        for agent in observers.agents[: bind(count_observers, observers)(outcome, seat)]
    ]
    assert sorted(seen) == sorted(shown) == sorted(set(shown))
