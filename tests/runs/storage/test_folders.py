import json
import shutil
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from jobs import SMALL, SWEEP, assert_pandas_reads, assert_same

from imitari.runs import ResultsError, export_csv, load, run
from imitari.runs.storage.locking import default_folder
from imitari.scenarios import Scenario, load_scenario
from imitari.visualization import write_report


def listing(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("change", [{"seed": 2}, {"periods": 13}])
def test_another_scenarios_results_are_replaced_only_on_request(tmp_path, change):
    run(SMALL, tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = listing(tmp_path)
    with pytest.raises(ResultsError, match="different scenario"):
        run(SMALL | change, tmp_path)
    assert listing(tmp_path) == before
    assert_same(run(SMALL | change, tmp_path, overwrite=True), run(SMALL | change))
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_foreign_folder_is_shared_only_on_request(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(ResultsError, match="not empty"):
        run(SMALL, tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.tex"]
    assert run(SMALL, tmp_path, overwrite=True).complete
    assert (tmp_path / "thesis.tex").read_text() == "mine"


@pytest.mark.parametrize(
    "name", ["scenario.yaml", "manifest.json", "agents.parquet", "report.html"]
)
def test_a_foreign_file_with_one_of_our_names_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(ResultsError, match=name):
        run(SMALL, tmp_path, overwrite=True)
    assert listing(tmp_path) == {tmp_path / name: b"{}"}


@pytest.mark.parametrize("overwrite", [False, True])
def test_two_runs_cannot_write_one_folder(tmp_path, overwrite):
    def intrude(*_):
        with pytest.raises(ResultsError, match="Another run"):
            run(SMALL, tmp_path, overwrite=overwrite)

    assert_same(run(SMALL, tmp_path, started=intrude), run(SMALL))


@pytest.fixture
def with_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, window in (("one.csv", 1), ("two.csv", 2)):
        Path(name).write_text("w\n" + f"{window}\n3\n" * 3)
    windows = [{"file": name, "column": "w"} for name in ("one.csv", "two.csv")]
    network = {"network": nx.path_graph(10)}
    return SMALL | {"information": network, "sweep": {"grid": {"population.a.window": windows}}}


def test_moved_results_run_again_from_their_own_scenario(with_files):
    run(with_files, "first")
    shutil.move("first", "moved")
    for name in ("one.csv", "two.csv"):
        Path(name).unlink()
    stored = load("moved")
    before = {name: stored.arrow(name) for name in stored.table_names[1:]}
    for out, overwrite in (("again", False), ("moved", False), ("moved", True)):
        again = run("moved/scenario.yaml", out, overwrite=overwrite)
        assert all(again.arrow(name).equals(table) for name, table in before.items())


def test_the_default_folder_is_kept_until_a_file_changes(with_files):
    folder = default_folder(load_scenario(with_files))
    run(with_files, folder)
    assert default_folder(load_scenario(with_files)) == folder
    Path("two.csv").write_text("w\n" + "4\n" * 6)
    assert default_folder(load_scenario(with_files)) == Path("results/scenario-2")


def test_format_1_opens_whatever_has_become_of_its_scenario(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "old")
    (folder / "scenario.yaml").write_text("no: longer valid")
    results = load(folder)
    assert_pandas_reads(folder, results)
    assert (results.seed, len(results.difference()), len(results.by_trait("group"))) == (1, 3, 4)
    today = run(SMALL | {"twin": True})
    for name in results.table_names:
        assert set(results.arrow(name).schema) <= set(today.arrow(name).schema)


def test_format_1_is_reported_on_but_never_carried_on(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "old")
    assert "Exploit" not in write_report(load(folder), tmp_path / "report.html").read_text()
    with pytest.raises(ResultsError, match="format version 1 and 2"):
        run(folder, folder)


def test_a_run_is_not_carried_on_under_another_history_version(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = default_folder(load_scenario(SMALL))
    manifest = run(SMALL, folder).manifest
    other = manifest["history_version"] + 1
    (folder / "manifest.json").write_text(json.dumps(manifest | {"history_version": other}))
    with pytest.raises(ResultsError, match=f"history version {other} and"):
        run(SMALL, folder)
    assert default_folder(load_scenario(SMALL)) != folder


def test_a_manifest_without_a_key_is_named_before_any_work(tmp_path):
    manifest = run(SMALL, tmp_path).manifest
    for key in manifest.keys() - {"format", "metrics"}:  # the first folders did not list them
        for damaged in (manifest | {key: None}, {k: v for k, v in manifest.items() if k != key}):
            (tmp_path / "manifest.json").write_text(json.dumps(damaged))
            for use in (load, lambda folder: run(SMALL, folder)):
                with pytest.raises(ResultsError, match=f"damaged: its '{key}'"):
                    use(tmp_path)


def test_a_later_format_and_a_lost_table_are_named(tmp_path):
    manifest = run(SMALL, tmp_path).manifest
    (tmp_path / "metrics.parquet").unlink()
    with pytest.raises(ResultsError, match="lost"):
        load(tmp_path).table("metrics")
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"format_version": 3}))
    with pytest.raises(ResultsError, match="Upgrade"):
        load(tmp_path)


def test_part_of_a_table(tmp_path):
    results = run(SMALL | {"sweep": {"grid": {"population.a.window": [1, 2, 3]}}}, tmp_path)
    chosen = results.table("points", ["population.a.window"], point=[0, 2])
    assert chosen.to_dict("list") == {"population.a.window": [1, 3]}
    assert results.table("metrics", point=[]).empty


def test_csv_keeps_every_digit_and_text_stays_text(tmp_path):
    group = {"=1+1": {"size": 10}}
    results = run(SWEEP | {"population": group}, tmp_path / "out")
    export_csv(results, tmp_path)
    metrics = pd.read_csv(tmp_path / "metrics.csv", engine="pyarrow")
    expected = results.metrics.assign(group="'=1+1")
    pd.testing.assert_frame_equal(metrics, expected, check_exact=True)
    with pytest.raises(ResultsError, match="exists"):
        export_csv(results, tmp_path)


def test_a_run_resolves_and_describes_its_scenario_once(tmp_path, monkeypatch):
    calls, resolved, in_words = [], Scenario.resolved, Scenario.in_words.fget
    monkeypatch.setattr(Scenario, "resolved", lambda s: calls.append("resolved") or resolved(s))
    described = property(lambda s: calls.append("in words") or in_words(s))
    monkeypatch.setattr(Scenario, "in_words", described)
    run(SMALL, tmp_path, started=lambda plan, *_: plan.in_words)
    assert sorted(calls) == ["in words", "resolved"]
