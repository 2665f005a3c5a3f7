"""A copy of the folder at any moment is what a run killed at that moment leaves."""

import errno
import itertools
import os
import shutil
import warnings
from contextlib import contextmanager

import pytest
from jobs import SMALL, SWEEP, assert_pandas_reads, assert_same, fine_grained

from imitari.runs import IncompleteResults, ResultsError, RunError, load, run, storage, work

pytestmark = pytest.mark.filterwarnings("ignore::imitari.runs.IncompleteResults")
LIGHT = SWEEP | {"record": {"choices": True}}


@pytest.fixture(autouse=True)
def _fine(monkeypatch):
    fine_grained(monkeypatch)
    monkeypatch.setattr(os, "fsync", lambda file: None)


@contextmanager
def every_moment(folder):
    """Gives copies of the folder from before each file is moved into place or deleted."""
    copies = []

    def copying_first(change):
        def changed(*arguments, **options):
            copies.append(shutil.copytree(folder, folder.with_name(f"copy-{len(copies)}")))
            return change(*arguments, **options)

        return changed

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "rmdir"):
            patch.setattr(os, name, copying_first(getattr(os, name)))
        patch.setattr(storage, "remove", copying_first(storage.remove))
        yield copies


@contextmanager
def failing(when):
    real = work.run_batch

    def run_batch(setup, replicates, *rest):
        if when(setup, replicates):
            raise MemoryError("no room")
        return real(setup, replicates, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(work, "run_batch", run_batch)
        yield


def late_in_the_first_and_in_the_last(setup, replicates):
    return replicates.stop == 25 or setup.replicates == 3


@pytest.mark.parametrize("one_file_bytes", [0, 10**9])
def test_a_run_carries_on_from_any_moment(tmp_path, monkeypatch, one_file_bytes):
    monkeypatch.setattr(storage, "ONE_FILE_BYTES", one_file_bytes)
    expected, states = run(LIGHT), set()
    with every_moment(tmp_path / "out") as copies:
        run(LIGHT, tmp_path / "out", workers=1)
    # Only finishing depends on the size of one file.
    for copy in copies if one_file_bytes == 0 else copies[-12:]:
        if (copy / "points.parquet").exists():
            manifest = load(copy).manifest
            states.add((manifest["points_done"], manifest["point_in_hand"]))
        assert_same(run(LIGHT, copy, workers=1), expected)
        assert not (copy / ".parts").exists()
    assert one_file_bytes or states >= {(0, False), (0, True), (1, False), (3, False)}
    assert_pandas_reads(tmp_path / "out", expected)
    assert (tmp_path / "out/metrics.parquet").is_dir() == (one_file_bytes == 0)


def test_a_failed_point_is_recorded_and_leaves_no_rows(tmp_path):
    expected = run(SWEEP)
    for out in (None, tmp_path):
        with failing(late_in_the_first_and_in_the_last), pytest.warns(IncompleteResults):
            results = run(SWEEP, out)
        assert results.failures.to_numpy().tolist() == [[p, "MemoryError: no room"] for p in (0, 2)]
        for name in results.table_names[1:]:
            assert results.arrow(name).equals(expected.arrow(name, point=1))
    with pytest.warns(IncompleteResults, match="2 of 3 points failed"):
        assert_pandas_reads(tmp_path, load(tmp_path))


@pytest.mark.parametrize("one_file_bytes", [0, 10**9])
def test_failed_points_are_tried_again_from_any_moment(tmp_path, monkeypatch, one_file_bytes):
    monkeypatch.setattr(storage, "ONE_FILE_BYTES", one_file_bytes)
    expected, out = run(LIGHT), tmp_path / "out"
    with failing(late_in_the_first_and_in_the_last):
        run(LIGHT, out)
    with failing(lambda setup, replicates: setup.replicates == 2):
        with every_moment(out) as copies:
            run(LIGHT, out, workers=1)
        for copy in [out, *copies[:10:3], *copies[-10:]]:
            assert_same(run(LIGHT, copy, workers=1), expected)
    assert_pandas_reads(out, expected)


def test_a_run_in_which_everything_fails(tmp_path):
    with failing(lambda *_: True), pytest.raises(RunError, match="no room"):
        run(SMALL, tmp_path)
    assert_same(run(SMALL, tmp_path), run(SMALL))


def test_overwriting_mixes_nothing_at_any_moment(tmp_path):
    out, other = tmp_path / "out", SMALL | {"seed": 2, "record": {}}
    expected = {1: run(SMALL), 2: run(other)}
    run(SMALL, out)
    with every_moment(out) as copies:
        run(other, out, overwrite=True)
    for copy in copies:
        if (found := load(copy)).complete:
            assert_same(found, expected[found.seed])
        assert_same(run(other, copy, overwrite=True), expected[2])
        assert not (copy / "agents.parquet").exists()


def stop_with_a_full_disk(scenario, folder, after):
    writes = itertools.count()

    def fsync(file):
        if next(writes) >= after:
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.MonkeyPatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", fsync)
        run(scenario, folder, workers=1)


def test_a_scenario_without_a_seed_carries_on_with_the_one_it_drew(tmp_path):
    sample = {"points": 2, "ranges": {"population.a.noise": [0, 1]}}
    scenario = SWEEP | {"seed": None, "sweep": SWEEP["sweep"] | {"sample": sample}}
    stop_with_a_full_disk(scenario, tmp_path, after=40)
    with pytest.warns(IncompleteResults, match="of 6 points are done"):
        partial = load(tmp_path)
    expected, done = run(scenario | {"seed": partial.seed}), partial.manifest["points_done"]
    assert 0 < done < 6
    assert partial.arrow("summary").equals(expected.arrow("summary", point=range(done)))
    with warnings.catch_warnings(action="error", category=IncompleteResults):
        assert_same(run(scenario, tmp_path), expected)


def test_lost_parts_are_noticed(tmp_path):
    stop_with_a_full_disk(SWEEP, tmp_path, after=20)
    next((tmp_path / ".parts/metrics").iterdir()).unlink()
    with pytest.raises(ResultsError, match="lost"):
        run(SWEEP, tmp_path)
