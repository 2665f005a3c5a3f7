"""Whether a job fits in this machine's memory and on its disk."""

import shutil
from contextlib import suppress
from pathlib import Path

import psutil

from imitari.runs.errors import RunError
from imitari.runs.plan import Footprint, Plan

PROCESS_BYTES = 3 * 10**8  # Python with its libraries
# For cgroups 2 and 1: the folder, the file with the limit, and the count of what cannot be evicted.
_CGROUPS = {
    "": ("sys/fs/cgroup", "memory.max", "anon"),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"),
}


def free_memory() -> float:
    return min([psutil.virtual_memory().available, *container_room(Path("/"))])


def container_room(root: Path) -> list[int]:
    """What is left under each memory limit that a container or a batch job puts on this process."""
    rooms, listing = [], root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in _CGROUPS:
            mount, limit, used = _CGROUPS[controller]
            for group in [Path(path.lstrip("/")), *Path(path.lstrip("/")).parents]:
                folder = root / mount / group
                with suppress(OSError, ValueError, KeyError):  # no limit at this level
                    counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                    rooms.append(int((folder / limit).read_text()) - int(counts[used]))
    return rooms


def refuse_if_too_large(footprint: Footprint, folder: Path | None, local: bool) -> None:
    """Without a folder the tables stay in memory. Unless `local`, the work is done elsewhere."""
    working, kept = footprint.worker_bytes * local, 0 if folder else footprint.table_bytes
    if working + kept > (free := free_memory()):
        mend = "Use fewer agents, actions or recorded periods"
        if kept > working:
            mend = "Write the results to a folder with out=, or record less"
        raise RunError(
            f"This job needs about {(working + kept) / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free. {mend}."
        )
    if folder and footprint.disk_bytes > (free := _free_disk(folder)):
        raise RunError(
            f"This job writes about {footprint.disk_bytes / 1e9:,.1f} GB, and the disk has room for "
            f"{free / 1e9:,.1f} GB. Use fewer replicates or points, or a lower record.periods."
        )


def _free_disk(folder: Path) -> float:
    """Tables already in the folder count as room: they are carried on from or replaced."""
    existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    free = shutil.disk_usage(existing).free
    for pattern in ("*.parquet", "*.parquet/*", ".parts/*/*"):
        with suppress(OSError):  # another run is moving them, which the lock will tell
            free += sum(file.stat().st_size for file in folder.glob(pattern))
    return free


def usable_workers(plan: Plan, wanted: int | None, in_memory: bool = False) -> int:
    """As many as wanted, or as there are cores, that have a task and fit in memory."""
    if wanted is not None and wanted < 1:
        raise RunError(f"The number of workers must be at least 1, not {wanted}.")
    if len(plan.tasks) == 1 or wanted == 1:
        return 1
    from loky import cpu_count  # which knows of containers and batch jobs

    free = free_memory() - in_memory * plan.footprint.table_bytes
    fitting = int(free // (plan.footprint.worker_bytes + PROCESS_BYTES))
    return max(1, min(wanted or cpu_count(), len(plan.tasks), fitting))
