"""Checks that constraints.txt pins all that each platform needs, and that none of it needs compiling."""

import itertools
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PLATFORMS = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-pc-windows-msvc",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
]
PYTHONS = ["3.11", "3.12", "3.13"]
WITHOUT_WHEEL = "solara-assets"  # published only as source, and holds only the page's scripts
UNPINNED = "setuptools"  # comes with the environment


def problem(platform: str, python: str) -> str:
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--extra", "dev"]
    command += ["-c", "constraints.txt", "--python-platform", platform, "--python-version", python]
    command += ["--only-binary", ":all:", "--no-binary", WITHOUT_WHEEL, "--no-python-downloads"]
    command += ["--no-header", "--no-annotate", "--no-emit-package", UNPINNED]
    resolved = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    if resolved.returncode:
        return resolved.stderr
    pins = (ROOT / "constraints.txt").read_text("utf-8").split()
    loose = sorted(set(resolved.stdout.split()) - set(pins))
    return f"not in constraints.txt: {', '.join(loose)}" if loose else ""


if __name__ == "__main__":
    for platform, python in itertools.product(PLATFORMS, PYTHONS):
        if found := problem(platform, python):
            sys.exit(f"{platform}, Python {python}: {found}")
    print(f"The pins resolve on {len(PLATFORMS)} platforms, for Python {', '.join(PYTHONS)}.")
