import logging
import runpy
import subprocess
import sys

import numba
import psutil
import pytest

from imitari.abm.engine import precompile
from imitari.native import cache, source_digest
from imitari.native.calls import bind
from imitari.native.struct import Nothing

KERNELS = """
from imitari.native.calls import Method
from imitari.native.jit import entry
from imitari.native.struct import Nothing

@Method
def double(nothing: Nothing, number: int) -> int:
    return 2 * number

@entry
def triple(number):
    return 3 * number
"""


def forget():
    for function in (cache.announce, cache.cache_folder):
        function.cache_clear()


@pytest.fixture
def start(tmp_path, monkeypatch, caplog):
    """Runs two kernels as a new process would, and gives what it said."""
    (tmp_path / "small_kernels.py").write_text(KERNELS)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(logging.getLogger("imitari"), "propagate", True)

    def start():
        forget()
        caplog.clear()
        made = runpy.run_path(str(tmp_path / "small_kernels.py"), run_name=__name__)
        assert (bind(made["double"], Nothing())(4), made["triple"](4)) == (8, 12)
        return caplog.text

    yield start
    forget()


def test_compiling_happens_once(start):
    assert start().count("This happens once") == 1
    assert not start()


def test_nothing_is_said_of_code_that_is_never_cached(start, caplog):
    forget()
    assert numba.njit(lambda: 1)() == 1
    assert not caplog.text


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:],
    ],
    ids=["empty", "truncated", "one bit"],
)
def test_a_damaged_file_is_compiled_again(start, damage):
    start()
    files = list(cache.cache_folder().iterdir())
    assert len(files) == 2
    for file in files:
        file.write_bytes(damage(file.read_bytes()))
    assert "Compiling" in start()
    assert not start()


def test_kernels_run_without_a_cache_where_none_can_be_written(start, tmp_path, monkeypatch):
    (tmp_path / "cache").write_text("a file is in the way")
    said = start()
    assert "NUMBA_CACHE_DIR" in said
    assert "once" not in said
    assert {path.name for path in tmp_path.rglob("*")} == {"cache", "small_kernels.py"}
    monkeypatch.setattr(subprocess, "Popen", None)  # nothing is compiled ahead
    precompile._fill_cache.__wrapped__()


def test_kernels_run_for_a_user_without_a_home(start, monkeypatch):
    def no_home(name):
        raise RuntimeError

    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.setattr(cache, "user_cache_path", no_home)
    assert "NUMBA_CACHE_DIR" in start()


@pytest.mark.parametrize(
    "imports",
    [
        "from imitari.made import other, callee",
        "from imitari.made import (  # of (two)\n    other,\n    callee as c,\n)",
        "from imitari.made import other, \\\n    callee",
        "from imitari.made import exported",
        "from imitari.made.middle import f",
        "import os, imitari.made.callee as c",
        "from . import other, callee",
        "from .callee import f",
        "if True:\n    from imitari.made.callee import f",
        '"""\nimport what imitari needs\n"""\nfrom .callee import f',
    ],
)
def test_the_key_follows_every_kind_of_import(imports, tmp_path, monkeypatch):
    folder = tmp_path / "made"
    folder.mkdir()
    monkeypatch.setattr(sys.modules["imitari"], "__path__", [str(tmp_path)])

    def key(**texts):
        for name, text in texts.items():
            (folder / f"{name}.py").write_text(text)
        for function in (source_digest.digest, source_digest._read, source_digest._file_of):
            function.cache_clear()
        return source_digest.digest("imitari.made.caller", folder / "caller.py")

    exports = "from imitari.made.callee import f as exported"
    first = key(__init__=exports, middle=exports, caller=imports, callee="f = 1", other="", idle="")
    assert key(idle="f = 2") == first
    assert key(callee="f = 2") != first


INTERRUPTED = """
import signal, subprocess
from imitari.abm.engine.precompile import prepare

wait = subprocess.Popen.wait

def waiting(process, *arguments, **options):
    subprocess.Popen.wait = wait
    print(flush=True)
    if input() == "Ctrl-C":
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
subprocess.Popen.wait = waiting
prepare()
"""


@pytest.mark.parametrize("how", ["Ctrl-C", "killed"])
def test_a_first_run_that_is_stopped_leaves_no_compiler(how, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", INTERRUPTED], text=True, **pipes) as run:
        run.stdout.readline()
        compilers = psutil.Process(run.pid).children()
        assert compilers
        if how == "killed":
            run.kill()
        run.communicate(how)
    while any(map(running, compilers)):
        psutil.wait_procs(compilers, 0.1)
    assert not list(tmp_path.rglob("*period.advance*"))


def running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
