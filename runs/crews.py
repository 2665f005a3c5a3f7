"""Who does the tasks: threads, other processes, or a Dask cluster."""

import gc
import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Protocol

import psutil

from imitari.abm.kernels import prepare
from imitari.agents.native.calls import Control
from imitari.runs.errors import RunError
from imitari.runs.plan import Plan, Task
from imitari.runs.versions import version_difference, versions
from imitari.runs.work import Done, do_task

CONNECT_SECONDS = 10


class Crew(Protocol):
    def room(self) -> int:
        """How many tasks it should hold at once, just now."""

    def submit(self, task: Task, control: Control) -> "Future[Done]": ...

    def close(self) -> None: ...


class Threads:
    def __init__(self, plan: Plan, count: int) -> None:
        self.plan, self.count = plan, count
        self.pool = ThreadPoolExecutor(count, "imitari")

    def room(self) -> int:
        return self.count + 1

    def submit(self, task: Task, control: Control) -> "Future[Done]":
        return self.pool.submit(do_task, self.plan, task, control)

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)


class Processes:
    """They get tasks only once they have started, so a short job never waits for them."""

    def __init__(self, plan: Plan, count: int) -> None:
        import loky  # unlike multiprocessing, it needs no __main__ guard and works in notebooks

        self.pool = loky.ProcessPoolExecutor(
            count, initializer=_start_worker, initargs=(plan, os.getpid())
        )
        self.started = [self.pool.submit(int) for _ in range(count)]

    def room(self) -> int:
        return 2 * sum(future.done() for future in self.started)

    def submit(self, task: Task, control: Control) -> "Future[Done]":
        return self.pool.submit(_work, task)

    def close(self) -> None:
        self.pool.shutdown(kill_workers=True)


_plan: Plan


def _start_worker(plan: Plan, parent: int) -> None:
    global _plan
    _plan = plan
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C

    def leave_with_parent() -> None:
        while os.getppid() == parent and psutil.pid_exists(parent):
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()
    prepare()
    gc.freeze()  # or every collection would walk through all that was imported
    gc.set_threshold(50_000)


def _work(task: Task) -> Done:
    return do_task(_plan, task)


class Cluster:
    """The plan travels with its files, so workers need no shared disk."""

    def __init__(self, plan: Plan, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise RunError(
                'A scheduler needs Dask. In the clone, run: pip install ".[dask]"'
            ) from None
        try:
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RunError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        # Made by a task, so that Dask can make it again if the worker that holds it dies.
        self.plan = self.client.submit(_received, plan, versions(), pure=False)
        self.futures = self.client.get_executor(pure=False)
        self._threads, self._asked = 0, -1.0
        if not self.client.nthreads():
            logging.getLogger("imitari").warning(
                "The scheduler has no workers yet; waiting for one."
            )

    def room(self) -> int:
        if time.monotonic() > self._asked + 1:
            try:
                self._threads = sum(self.client.nthreads().values())
            except Exception as error:  # Dask raises a bare one once it has lost the scheduler
                raise RunError(
                    "The Dask scheduler was lost. The same command carries on."
                ) from error
            self._asked = time.monotonic()
        return 2 * self._threads + 2

    def submit(self, task: Task, control: Control) -> "Future[Done]":
        return self.futures.submit(_work_on, self.plan, task)

    def close(self) -> None:
        self.futures.shutdown(wait=False)
        self.client.close()


def _received(plan: Plan, wanted: dict[str, str]) -> tuple[Plan, dict[str, str]]:
    return plan, wanted


def _work_on(sent: tuple[Plan, dict[str, str]], task: Task) -> Done:
    if difference := version_difference(sent[1]):
        raise RunError(f"A Dask worker has other versions than this machine: {difference}.")
    return do_task(sent[0], task)


@contextmanager
def hired(plan: Plan, workers: int, scheduler: str | None) -> Iterator[list[Crew]]:
    crews: list[Crew] = []
    try:
        if scheduler:
            crews.append(Cluster(plan, scheduler))
        else:
            prepare()  # before any worker, so that only one process compiles
            processes = workers > 1 and plan.needs_processes(workers)
            crews.append(Threads(plan, 1 if processes else workers))
            if processes:
                crews.append(Processes(plan, workers - 1))
        yield crews
    finally:
        for crew in crews:
            crew.close()
