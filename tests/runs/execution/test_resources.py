import shutil
from types import SimpleNamespace

import pytest
from jobs import SMALL

from imitari.runs import Plan, RunError, run, runner
from imitari.runs.execution import resources
from imitari.scenarios import ScenarioError, load_scenario


@pytest.fixture
def small_machine(monkeypatch):
    """8 GB of memory and of disk, on which nothing may get as far as a full plan."""
    monkeypatch.setattr(resources, "free_memory", lambda: 8e9)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=8e9))
    monkeypatch.setattr(runner, "Plan", None)


MILLION = {"seed": list(range(1000)), "population.a.size": list(range(1005, 5, -1))}
ROW_EACH = {
    "size": 10**6,
    "precision": {"uniform": [0.5, 2]},
    "initial": {"shape": {"dirichlet": 1}},
}


@pytest.mark.parametrize(
    ("overrides", "stored", "cause"),
    [
        ({"replicates": 10**8}, False, "to a folder"),
        ({"replicates": 10**8}, True, "disk has room"),
        ({"replicates": 100, "sweep.grid": MILLION}, True, "disk has room"),
        ({"game.actions": 10**6, "population.a": ROW_EACH}, True, "of memory"),
    ],
)
def test_a_job_that_cannot_fit_is_refused(tmp_path, small_machine, overrides, stored, cause):
    with pytest.raises(RunError, match=cause):
        run(SMALL, tmp_path / "out" if stored else None, overrides=overrides)
    assert not (tmp_path / "out").exists()


def test_a_late_fault_in_a_huge_sweep_is_found_early(small_machine):
    with pytest.raises(ScenarioError, match="periods"):
        run(SMALL, overrides={"sweep.grid": {"periods": [5, 0], "seed": list(range(10**4))}})


def test_every_point_is_checked_before_any_runs(tmp_path):
    with pytest.raises(ScenarioError, match="point 2"):
        run(SMALL, tmp_path / "out", overrides={"sweep.grid.periods": [5, 6, 0, 7]})
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("line", "mount", "limit", "used"),
    [
        ("0::/job/step", "", "memory.max", "anon"),
        ("4:memory:/job/step", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_container_limit_is_found_above_our_own_group(tmp_path, line, mount, limit, used):
    job = f"sys/fs/cgroup/{mount}/job"
    files = {"proc/self/cgroup": f"1:cpu:/\n{line}\n", f"{job}/{limit}": "1000\n"}
    files |= {f"{job}/memory.stat": f"file 600\n{used} 300\n", f"{job}/step/{limit}": "max\n"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert resources.container_room(tmp_path) == [700]


@pytest.mark.parametrize("overrides", [{"replicates": 500}, {"game.actions": 3000}])
def test_the_estimate_of_disk_space(tmp_path, overrides):
    scenario = load_scenario(SMALL, overrides)
    run(scenario, tmp_path)
    written = sum(file.stat().st_size for file in tmp_path.rglob("*.parquet"))
    assert written / 3 < Plan(scenario).footprint.disk_bytes < 3 * written
