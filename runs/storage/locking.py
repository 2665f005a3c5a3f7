"""Decides whether a run may write to a folder, and keeps other runs out while it does."""

import errno
import itertools
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from imitari.runs.errors import ResultsError
from imitari.runs.storage.filesystem import remove, safe_name
from imitari.runs.storage.manifest import MANIFEST, Manifest, read_manifest, write_manifest
from imitari.runs.tables.building import NAMES
from imitari.runs.versions import version_difference
from imitari.scenarios import Scenario

PARTS = ".parts"
FIGURE_LIST = ".figures"  # the names of the files saved in figures/, one a line
_LOCK = ".lock"
_MARKER = ".running"  # stands for the lock on a file system that has none
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP)
_HARMLESS = {_LOCK, _MARKER, f".{MANIFEST}.draft", ".DS_Store", "Thumbs.db", "desktop.ini"}
_TABLES = [f"{name}.parquet" for name in ("points", *NAMES)]
_WRITTEN = [MANIFEST, PARTS, "scenario.yaml", "report.html", "figure.png", *_TABLES]


def _other_versions(manifest: Manifest) -> str:
    return version_difference(manifest | manifest["versions"])


def _is_empty(folder: Path) -> bool:
    if folder.is_dir():
        return {each.name for each in folder.iterdir()} <= _HARMLESS
    return not folder.exists()


def resumed(scenario: Scenario, folder: Path) -> Scenario:
    """A scenario that gave no seed takes the one that its results in `folder` were started with."""
    manifest = read_manifest(folder)
    if manifest and scenario.seed_drawn and manifest["fingerprint"] == scenario.fingerprint():
        return replace(scenario, data=scenario.data | {"seed": manifest["seed"]}, seed_drawn=False)
    return scenario


def default_folder(scenario: Scenario) -> Path:
    """results/NAME, or the first of NAME-2, NAME-3, ... that is free or holds this very job."""
    name, fingerprint = safe_name(scenario.name), cache(scenario.fingerprint)
    for count in itertools.count(1):
        folder = Path("results", name if count == 1 else f"{name}-{count}")
        if manifest := read_manifest(folder):
            unfinished = not manifest["complete"] or manifest["failures"]
            wanted = unfinished if scenario.seed_drawn else manifest["seed"] == scenario.seed
            if (
                wanted
                and not _other_versions(manifest)
                and manifest["fingerprint"] == fingerprint()
            ):
                break
        elif _is_empty(folder):
            break
    return folder


def _refuse_if_taken(folder: Path, new: Manifest) -> Manifest | None:
    manifest = read_manifest(folder)
    mend = "Choose another folder, or pass --overwrite (overwrite=True)."
    if manifest is None:
        if not _is_empty(folder):
            _refuse_to_replace(folder)
            raise ResultsError(f"{folder} is not empty, and holds no imitari results. {mend}")
    elif difference := _other_versions(manifest):
        raise ResultsError(f"{folder} was written with other versions ({difference}). {mend}")
    elif any(manifest[key] != new[key] for key in ("fingerprint", "seed")):
        digests = {each["name"]: each["digest"] for each in manifest["plugins"]}
        edited = [
            p["name"] for p in new["plugins"] if digests.get(p["name"]) not in (None, p["digest"])
        ]
        other = f"another version of {edited[0]}" if edited else "a different scenario or seed"
        raise ResultsError(f"{folder} holds the results of {other}. {mend}")
    return manifest


def lost(folder: Path, name: str) -> ResultsError:
    return ResultsError(
        f"{folder} has lost all or part of its table {name}. To run it again, pass --overwrite."
    )


def _refuse_to_replace(folder: Path) -> None:
    """Without a manifest, files that have our names are somebody else's."""
    for name in _WRITTEN:
        if os.path.lexists(folder / name):
            raise ResultsError(
                f"{folder} holds no imitari results, and a run would replace its {name}. "
                "Choose another folder."
            )


@contextmanager
def locked(folder: Path, new: Manifest, overwrite: bool) -> Iterator[Manifest | None]:
    """Gives the manifest of the same job's earlier work, if there is any to carry on from."""
    if folder.exists() and not folder.is_dir():
        raise ResultsError(f"{folder} is a file. Choose a folder for the results.")
    if not (folder / _LOCK).exists() and read_manifest(folder) is None:
        # Before the lock leaves a trace there.
        _refuse_to_replace(folder) if overwrite else _refuse_if_taken(folder, new)
    folder.mkdir(parents=True, exist_ok=True)
    with _lock(folder):
        if overwrite:
            _clear(folder, new["inputs"])
        yield None if overwrite else _refuse_if_taken(folder, new)


def _lock(folder: Path) -> AbstractContextManager[Any]:
    from filelock import FileLock, SoftFileLock, Timeout

    try:
        try:
            # Its own fallback, in some versions, deletes the marker of another run.
            return FileLock(folder / _LOCK, fallback_to_soft=False).acquire(timeout=0)
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            return SoftFileLock(folder / _MARKER).acquire(timeout=0)
    except Timeout as held:
        # Without the system's locks, one outlives a run that was killed on another machine.
        raise ResultsError(
            f"Another run is writing to {folder}. Wait for it, or choose another folder. If you are "
            f"sure that it has ended, on every machine, delete {held.lock_file} and run the same "
            "command again."
        ) from None


def _clear(folder: Path, needed: list[str]) -> None:
    """Removes what a run wrote and nothing else, leaving the scenario and its `needed` inputs."""
    manifest = read_manifest(folder)
    if manifest is None:
        _refuse_to_replace(folder)
        return
    # Should this be cut short, the folder is still ours, and is taken for nobody's results.
    emptied = {"fingerprint": "", "tables": [], "points_done": 0, "failures": [], "complete": False}
    write_manifest(folder, manifest | emptied)
    inputs = {f"inputs/{Path(name).name}" for name in manifest["inputs"]} - set(needed)
    for name in set(_WRITTEN) - {MANIFEST, "scenario.yaml"}:
        remove(folder / name)
    exported = {f"csv/{name}.csv" for name in ("points", *NAMES)}
    listing = folder / FIGURE_LIST
    drawn = listing.read_text("utf-8").splitlines() if listing.exists() else []
    figures = [f"figures/{Path(each).name}" for each in drawn]
    for name in [*inputs, *exported, *figures, FIGURE_LIST]:
        if (folder / name).is_file():
            remove(folder / name)
