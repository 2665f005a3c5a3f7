"""Small jobs, and ways to compare their results, for the tests of scenarios, runs and the command."""

import pandas as pd

from imitari.runs import plan
from imitari.runs.storage import destinations

SMALL = {
    "game": {"type": "lupi", "actions": 6},
    "rounds": {"players": 4},
    "population": {
        "a": {"size": 6, "window": {"integers": [1, 3]}},
        "b": {"size": 4, "rule": "pairwise"},
    },
    "information": {"network": {"type": "small_world", "degree": 2, "rewire": 0.5}},
    "periods": 12,
    "replicates": 3,
    "seed": 1,
    "record": {"agents": True, "choices": True},
}
# Under `fine_grained`, the first point is divided among tasks and the others are not.
SWEEP = SMALL | {"sweep": {"grid": {"replicates": [25, 2, 3]}}}

TEXT = """\
game: {type: lupi, actions: 20}
rounds: {players: 10}
population:
  a:
    size: 30
    window: 2
periods: 50
"""


def fine_grained(monkeypatch):
    """Many tasks, each saved as it ends, so that a small job takes the paths of a large one."""
    monkeypatch.setattr(plan, "TASK_SECONDS", 1.0)
    monkeypatch.setattr(plan, "_parts", lambda setup, *_: 1 + setup.replicates // 10)
    monkeypatch.setattr(destinations, "BATCH_SECONDS", 0)


def assert_same(results, expected, notes=True):
    assert results.complete
    assert results.table_names == expected.table_names
    for name in expected.table_names:
        left_out = ["notes"] * (name == "summary" and not notes)
        ours, theirs = (each.arrow(name).drop_columns(left_out) for each in (results, expected))
        assert ours.equals(theirs), name


def assert_pandas_reads(folder, expected):
    for name in expected.table_names:
        stored = pd.read_parquet(folder / f"{name}.parquet")
        pd.testing.assert_frame_equal(stored, expected.table(name), check_exact=True)
