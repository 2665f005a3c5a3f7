"""Runs the failed points of finished results again, and puts their rows in place."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from imitari.runs.plan import Plan
from imitari.runs.results import Results
from imitari.runs.storage.destinations import Folder, refuse_if_damaged, without, write_table
from imitari.runs.storage.filesystem import remove
from imitari.runs.storage.locking import PARTS
from imitari.runs.storage.manifest import Manifest, read_manifest, write_manifest
from imitari.runs.tables.building import NAMES, Tables


class Retry(Folder):
    """A run of its own inside the folder, so that it too can be interrupted at any moment."""

    def __init__(self, plan: Plan, manifest: Manifest, path: Path, earlier: Manifest) -> None:
        refuse_if_damaged(path, earlier)
        self.home, self.earlier = path, earlier
        self.failed = [failure["point"] for failure in earlier["failures"]]
        # An interrupted retry may have left its folder after shortening the list.
        inner = path / PARTS / f"retry-{len(self.failed)}"
        plan = plan.only(self.failed)
        super().__init__(plan, manifest | {"tasks": len(plan.tasks)}, inner, read_manifest(inner))

    def finish(self) -> Tables:
        super().finish()
        retried = Results(self.manifest, self.path, {})
        for name in self.manifest["tables"]:
            self._insert(name, retried)
        tables = {*self.earlier["tables"], *self.manifest["tables"]}
        self.manifest = self.earlier | {
            "tables": [name for name in NAMES if name in tables],
            "failures": self.manifest["failures"],
        }
        write_manifest(self.home, self.manifest)
        remove(self.home / PARTS)
        return {}

    def _insert(self, name: str, retried: Results) -> None:
        """Doing it twice does no harm."""
        table, waiting = self.home / f"{name}.parquet", self.failed
        files = sorted(table.glob("*.parquet")) if table.is_dir() else [table]
        for file in files:
            old = [without(pq.ParquetFile(file).read(), self.failed)] if file.exists() else []
            last = max(waiting, default=0)
            if file != files[-1]:
                last = pc.max(old[0]["point"]).as_py() or 0
            points, waiting = [p for p in waiting if p <= last], [p for p in waiting if p > last]
            if points:
                rows = pa.concat_tables([*old, retried.arrow(name, point=points)])
                write_table(file, rows.sort_by("point"))  # the sort is stable
