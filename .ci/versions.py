"""Installs imitari with the lowest and with the newest versions that it allows, and tries it on both.

Arguments go to pytest in place of the tests of the games: `.ci/versions.py tests` runs them all.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
UV = [sys.executable, "-m", "uv", "--no-python-downloads"]
GAME_TESTS = [
    f"tests/abm/{name}.py" for name in ("games/test_games", "engine/test_histories", "test_model")
]
JOBS = [
    "run three_rules",
    "run lab --set replicates=1 --out lab --no-report",
    "fit lab/choices.parquet --game lab --rule gci",
]
_VERSION = """
import sys
if sys.implementation.name == "cpython" and sys.version_info.releaselevel == "final" and not sys.abiflags:
    print(*sys.version_info[:3])
"""


def pythons() -> dict[tuple[int, ...], Path]:
    """By version, those on the path and those that pyenv keeps."""
    folders = list(map(Path, os.get_exec_path()))
    if shutil.which("pyenv"):
        root = subprocess.check_output(["pyenv", "root"], text=True).strip()
        folders += Path(root).glob("versions/*/bin")
    found = {}
    for file in (file for folder in folders for file in folder.glob("python3*")):
        runs = re.fullmatch(r"python3\.\d\d", file.name) and os.access(file, os.X_OK)
        if runs and (version := subprocess.run([file, "-c", _VERSION], capture_output=True).stdout):
            found[tuple(map(int, version.split()))] = file
    return found


def lowest_pins() -> list[str]:
    """Exact, since a resolver asked for the lowest would pass over a bound that cannot be installed."""
    pins = []
    for each in map(
        Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dask"]
    ):
        bounds = [bound.version for bound in each.specifier if bound.operator in (">=", "~=")]
        if not bounds and not each.marker:
            sys.exit(f"pyproject.toml gives {each.name} no lower bound.")
        pins += [f"{each.name}=={bound}" for bound in bounds]
    return pins


def passes(folder: Path, python: Path, wheel: Path, pins: list[str]) -> bool:
    """Prints its log whole, as two run at once."""
    folder.mkdir()
    (folder / "pins.txt").write_text("\n".join(pins), "utf-8")
    scripts = folder / "venv/bin"
    unset = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment["NUMBA_CACHE_DIR"] = str(folder / "kernels")
    steps = [
        ([*UV, "venv", "--quiet", "--python", python, "venv"], folder),
        ([*UV, "pip", "install", "--python", "venv", "-c", "pins.txt", f"{wheel}[dev]"], folder),
        *(([scripts / "imitari", *job.split()], folder) for job in JOBS),
        ([scripts / "pytest", "-q", "-p", "no:cacheprovider", *(sys.argv[1:] or GAME_TESTS)], ROOT),
    ]
    with (folder / "log").open("wb") as log:
        passed = all(
            subprocess.call(command, cwd=place, env=environment, stdout=log, stderr=log) == 0
            for command, place in steps
        )
    outcome = f"The {folder.name} versions, on {python.name}: {'passed' if passed else 'FAILED'}"
    print(f"{(folder / 'log').read_text('utf-8', 'replace')}\n{outcome}\n", flush=True)
    return passed


def main() -> None:
    found = pythons()
    oldest = tuple(map(int, PROJECT["requires-python"].removeprefix(">=").split(".")))
    lowest = min((version for version in found if version[:2] == oldest), default=None)
    if lowest is None:
        sys.exit(f"There is no Python {oldest[0]}.{oldest[1]} to try the lowest versions on.")
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as pool:
        scratch = Path(name)
        subprocess.run([*UV, "build", "--quiet", "--out-dir", scratch, ROOT], check=True)
        wheel = next(scratch.glob("*.whl"))
        trials = [
            pool.submit(passes, scratch / "lowest", found[lowest], wheel, lowest_pins()),
            pool.submit(passes, scratch / "newest", found[max(found)], wheel, []),
        ]
        if not all(trial.result() for trial in trials):
            sys.exit(1)


if __name__ == "__main__":
    main()
