"""Naming, writing and removing files."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

BUSY_SECONDS = 5.0  # how long a file that another program holds is waited for
_DEVICES = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\d")  # no names for files on Windows


def safe_name(name: str) -> str:
    """A scenario's name as that of a file or folder."""
    name = re.sub(r"[^\w-]+", "-", name).strip("-")[:80] or "scenario"
    return f"{name}_" if os.name == "nt" and _DEVICES.fullmatch(name) else name


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    _when_free(target, lambda: source.replace(target))


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        _when_free(path, lambda: shutil.rmtree(path))
    else:
        _when_free(path, lambda: path.unlink(missing_ok=True))


def _when_free(path: Path, change: Callable[[], object]) -> None:
    """Windows lets no file be replaced or deleted while a reader or a virus scanner has it open."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            change()
            return
        except PermissionError as error:
            if time.monotonic() >= deadline:
                mend = "If another program has it open, close that and run the same command again"
                raise PermissionError(error.errno, f"{error.strerror}. {mend}", str(path)) from None
        time.sleep(0.02)
