"""A server and headless Chromium, both on loopback, for the app's benchmark and tests."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
START_SECONDS = 180  # the kernels may have to compile


class Server(NamedTuple):
    address: str
    pid: int
    log: Path


def chromium_path() -> str | None:
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium_path(), args=FLAGS) as browser,
    ):
        yield browser


@contextmanager
def serving(*arguments: str, settings: Mapping[str, str] | None = None) -> Iterator[Server]:
    """Runs Python with these arguments, until it has printed its address."""
    with TemporaryDirectory() as folder, Path(folder, "log").open("w") as output:
        log, deadline = Path(output.name), time.monotonic() + START_SECONDS
        environment = {**os.environ, **(settings or {})}
        command = [sys.executable, "-u", *arguments]
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
        try:
            while not (found := re.search(r"http://127\.0\.0\.1:\d+\b", log.read_text())):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
                time.sleep(0.05)
            yield Server(found[0], process.pid, log)
        finally:
            process.kill()
            process.wait()


def serving_app(*arguments: str) -> Any:
    return serving("-m", "imitari.cli.main", "app", *arguments, "--port", "0", "--no-open")
