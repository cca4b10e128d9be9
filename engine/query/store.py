"""Stored results, named by everything that they depend on: Parquet files under `derived/`, or
tables in memory for small runs."""

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

import duckdb

from ..runtime import cluster, duck
from ..runtime.errors import TracelakeError
from ..runtime.resources import Resources
from ..warehouse.layout import Layout
from ..warehouse.manifest import Run
from .tasks import Database, Place, Solve, Task, run_in_order

_MOST_MEMORY_DOUBLINGS = 8
#: Below this, planning and storing take longer than running.
SMALL_RECORDS = 50_000
_MOST_SMALL_RUNS = 32
_MOST_TABLES = 4000
#: On small runs these cost more than they gain.
_COSTLY_OPTIMIZERS = "common_subplan,statistics_propagation,compressed_materialization"


class Store:
    def __init__(self, layout: Layout, resources: Resources, solve: Solve) -> None:
        self._builder = _Builder(resources, solve)
        self._layout = layout
        self._resources = resources
        self._solve = solve
        self._overflow: Path | None = None
        #: The results that `database` holds.
        self.tables: set[Place] = set()
        self._filling = threading.Lock()
        self._choosing = threading.Lock()
        self._cores = threading.Semaphore(resources.jobs)

    @cached_property
    def database(self) -> Database:
        """Where queries run."""
        limit = self._resources.memory_bytes if self._resources.is_memory_fixed else None
        return Database(self._resources.jobs, limit)

    def fits_in_memory(self, runs: list[Run]) -> bool:
        return (
            self._resources.scheduler is None
            and len(runs) <= _MOST_SMALL_RUNS
            and len(self.tables) < _MOST_TABLES
            and all(sum(r.row_count for r in run.recordings()) < SMALL_RECORDS for run in runs)
        )

    @contextmanager
    def filling(self) -> Iterator[None]:
        """Around calls of `build_small`. The setting is global, so one query fills at a time."""
        with self._filling:
            _disable_costly_optimizers(self.database, are_disabled=True)
            try:
                yield
            finally:
                _disable_costly_optimizers(self.database, are_disabled=False)

    def build_small(self, task: Task) -> None:
        with self._cores:
            self.database.build(task, self._solve)
        self.tables.add(task.target)

    def find(self, run: str, name: str) -> Path | None:
        folders = [self._layout.derived_of(run)] + (
            [self._overflow / run] if self._overflow else []
        )
        return next((folder / name for folder in folders if _is_whole(folder / name)), None)

    def is_writable(self, run: str) -> bool:
        folder = self._layout.derived_of(run)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:
            return False
        return os.access(folder, os.W_OK)

    def writable_folder(self, run: str) -> Path:
        """The run's folder in `derived/`, or a temporary one for a read-only warehouse."""
        if self.is_writable(run):
            return self._layout.derived_of(run)
        with self._choosing:
            if not self._overflow:
                self._overflow = Path(tempfile.mkdtemp(prefix="tracelake-"))
                # Tied to the module: lazy relations outlive the warehouse that made them.
                weakref.finalize(Store, shutil.rmtree, self._overflow, ignore_errors=True)
        (self._overflow / run).mkdir(exist_ok=True)
        return self._overflow / run

    def build(self, tasks: list[Task]) -> None:
        """Compute tasks that are listed after those they read."""
        if self._resources.scheduler is None or self._overflow:
            return self._builder.build(tasks)
        with cluster.connect(self._resources.scheduler) as workers:
            here = threading.Lock()

            def build(task: Task) -> None:
                if task.is_by_rank:
                    needs, share = [Path(task.target).parent], self._resources.for_one_task()
                    return workers.submit(needs, _build_alone, task, share).result()
                with here:
                    return self._builder.build([task])

            return run_in_order(tasks, build, 2 * workers.slots, shares_memory=False)


class _Builder:
    """Runs tasks in this process. Short of memory, it tries one at a time, then with more."""

    def __init__(self, resources: Resources, solve: Solve) -> None:
        self._resources = resources
        self._solve = solve
        self._database: Database | None = None

    def build(self, tasks: list[Task]) -> None:
        jobs, memory_bytes = self._resources.jobs, self._resources.memory_bytes
        for _ in range(_MOST_MEMORY_DOUBLINGS):
            self._database = self._database or Database(jobs, memory_bytes)
            is_small = all(task.records < SMALL_RECORDS for task in tasks)
            _disable_costly_optimizers(self._database, are_disabled=is_small)
            try:
                return run_in_order(tasks, partial(self._database.build, solve=self._solve), jobs)
            except duckdb.OutOfMemoryException:
                self._database = None
                tasks = [task for task in tasks if not _is_whole(Path(task.target))]
                if self._resources.is_memory_fixed and jobs == 1:
                    break
                jobs, memory_bytes = (1, memory_bytes) if jobs > 1 else (1, 2 * memory_bytes)
        raise TracelakeError(
            f"{tasks[0].query.origin} ran out of memory or of temporary space. "
            "Raise --memory-limit, or point $TMPDIR at a larger disk."
        )


def _disable_costly_optimizers(database: Database, *, are_disabled: bool) -> None:
    disabled = duck.literal(_COSTLY_OPTIMIZERS if are_disabled else "")
    database.connection.cursor().execute(f"SET GLOBAL disabled_optimizers = {disabled}")


def _build_alone(task: Task, resources: Resources) -> None:
    _Builder(resources, lambda _name, _edges: []).build([task])  # Graph steps are of run scope.


def _is_whole(path: Path) -> bool:
    """Results are not flushed to disk, so one that a power cut left short is made again."""
    try:
        with path.open("rb") as file:
            file.seek(-4, os.SEEK_END)
            return file.read() == b"PAR1"
    except OSError:
        return False
