"""Stored results, named by everything that they depend on: Parquet files under `derived/`, or
tables in memory for small runs."""

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from ..runtime import cluster
from ..runtime.resources import Resources
from ..warehouse import stamps
from ..warehouse.layout import Layout
from ..warehouse.manifest import Run
from . import builder
from .computation import Computation
from .once import Once, Result
from .sessions import Database, Session, Sessions
from .tasks import Place, Probe, Solve, Statement, Task, run_in_order

#: Shows the progress of so many tasks, and gives the function to call after each.
Progress = Callable[[int], AbstractContextManager[Callable[[], None]]]

_MOST_SMALL_RUNS = 32
_MOST_TABLES = 4000


class Store:
    def __init__(
        self, layout: Layout, resources: Resources, solve: Solve, progress: Progress
    ) -> None:
        self.progress = progress
        self._builder = builder.Builder(resources, solve)
        self._layout = layout
        self._resources = resources
        self._solve = solve
        self._overflow: Path | None = None
        #: The results that `database` holds.
        self.tables: set[Place] = set()
        self._probed: dict[Probe, bool] = {}
        self._verified: dict[Path, tuple[int, int, int]] = {}
        self._filling = threading.Lock()
        self._choosing = threading.Lock()
        #: On a new thread, whose stack and heap are cold, a small task takes a tenth longer.
        self._cores = ThreadPoolExecutor(resources.jobs)

    @cached_property
    def database(self) -> Database:
        """Where queries run."""
        limit = self._resources.memory_bytes if self._resources.is_memory_fixed else None
        return Database(self._resources.jobs, limit)

    def fits_in_memory(self, runs: list[Run]) -> bool:
        records = (sum(recording.row_count for recording in run.recordings()) for run in runs)
        return (
            self._resources.scheduler is None
            and len(runs) <= _MOST_SMALL_RUNS
            and len(self.tables) < _MOST_TABLES
            and all(rows < builder.SMALL_RECORDS for rows in records)
        )

    @contextmanager
    def filling(self, sessions: Sessions) -> Iterator[Callable[[Task], None]]:
        """Gives a way to compute small tasks. Its settings are global, so queries take turns."""
        once = Once()

        def tune_for_now() -> None:
            builder.tune(self.database, is_for_small_tasks=True)
            afterwards.callback(builder.tune, self.database, is_for_small_tasks=False)

        def build(task: Task) -> None:
            once(tune_for_now)  # Most queries find all their results, and need not pay for it.
            self._on_a_core(
                sessions, task.run, lambda s: s.build(self._solve, task, sessions.computation)
            )
            self.tables.add(task.target)

        with self._filling, ExitStack() as afterwards:
            yield build

    def has_rows(
        self, probe: Probe, sessions: Sessions, prepare: Callable[[], list[Statement]]
    ) -> bool:
        if probe not in self._probed:
            setup = prepare()  # It may compute results, and so must not hold a core.
            self._probed[probe] = self._on_a_core(
                sessions, probe.run, lambda s: s.has_rows(setup, probe.source, sessions.computation)
            )
        return self._probed[probe]

    def _on_a_core(self, sessions: Sessions, run: str, work: Callable[[Session], Result]) -> Result:
        def in_session() -> Result:
            with sessions.borrow(run) as session:
                return work(session)

        try:
            future = self._cores.submit(in_session)
        except RuntimeError:  # Pools refuse work once the main thread has ended.
            return in_session()
        return future.result()

    def find(self, run: str, name: str, *, must_last: bool) -> Path | None:
        folders = [self._layout.derived_of(run)]
        if self._overflow and not must_last:
            folders.append(self._overflow / run)
        return next((folder / name for folder in folders if self._is_whole(folder / name)), None)

    def _is_whole(self, path: Path) -> bool:
        """Each file is read through once, and again when it has changed."""
        try:
            status = path.stat()
        except OSError:
            return False
        state = status.st_ino, status.st_size, status.st_ctime_ns
        if self._verified.get(path) != state and stamps.is_whole(path):
            self._verified[path] = state
        return self._verified.get(path) == state

    def is_writable(self, run: str) -> bool:
        folder = self._layout.derived_of(run)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:
            return False
        return os.access(folder, os.W_OK)

    def writable_folder(self, run: str, *, is_passing: bool = False) -> Path:
        """The run's folder in `derived/`, or a temporary one if that is read-only or not needed."""
        is_shared = self._resources.scheduler is not None  # Workers see only the warehouse.
        if (is_shared or not is_passing) and self.is_writable(run):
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
        with self.progress(len(tasks)) as on_done:
            if self._resources.scheduler is None or self._overflow:
                self._builder.build(tasks, on_done)
            else:
                self._build_on_cluster(tasks, on_done)

    def _build_on_cluster(self, tasks: list[Task], on_done: Callable[[], None]) -> None:
        with cluster.connect(self._resources.scheduler) as workers:
            here = threading.Lock()

            def build(task: Task, computation: Computation) -> None:
                if task.is_for_workers:
                    needs, share = [Path(task.target).parent], self._resources.for_one_task()
                    return workers.submit(needs, builder.build_on_worker, task, share).result()
                with here:
                    return self._builder.build([task], within=computation)

            run_in_order(tasks, build, 2 * workers.slots, on_done, shares_memory=False)
