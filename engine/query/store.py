"""Stored results: Parquet files under `derived/`, named by everything that they depend on."""

import os
import shutil
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path

import duckdb

from ..runtime import cluster, duck
from ..runtime.errors import TracelakeError
from ..runtime.resources import Resources
from ..warehouse.layout import Layout, atomically

#: Runs the named graph step over a query's rows.
Solve = Callable[[str, duck.Relation], list[duck.Row]]

_MOST_MEMORY_DOUBLINGS = 8
_LARGE_RECORDS = 2_000_000
#: Below this, planning takes longer than running, and these optimizers cost more than they gain.
_SMALL_RECORDS = 50_000
_COSTLY_OPTIMIZERS = "common_subplan,statistics_propagation,compressed_materialization"


@dataclass(frozen=True)
class Statement:
    #: What an error in it is blamed on.
    origin: str
    sql: str
    #: The stored results that it opens.
    reads: frozenset[Path] = frozenset()


@dataclass(frozen=True)
class Task:
    """One result to compute. Plain data, so that any worker can take it."""

    setup: list[Statement]
    query: Statement
    run: str
    target: Path
    #: Those of the recordings that it is about.
    records: int
    is_by_rank: bool
    #: For a graph step: its solver, and the types of the columns that it returns.
    solver: str | None = None
    solved_types: dict[str, str] | None = None

    @property
    def is_large(self) -> bool:
        """DuckDB keeps all cores busy with it alone, and it wants all the memory."""
        return self.records > _LARGE_RECORDS

    def reads(self) -> set[Path]:
        return {path for statement in self.setup for path in statement.reads}


def execute(cursor: duck.Connection, statements: Iterable[Statement]) -> None:
    for statement in statements:
        try:
            cursor.execute(statement.sql)
        except (duckdb.OutOfMemoryException, duckdb.IOException):
            raise
        except duckdb.Error as error:
            raise TracelakeError(f"{statement.origin}: {duck.brief(error)}") from error


class Store:
    def __init__(self, layout: Layout, resources: Resources, solve: Solve) -> None:
        self._builder = _Builder(resources, solve)
        self._layout = layout
        self._resources = resources
        self._overflow: Path | None = None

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
        if not self._overflow:
            self._overflow = Path(tempfile.mkdtemp(prefix="tracelake-"))
            # Tied to the module, not to us: lazy relations outlive the warehouse that made them.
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
                    needs, share = [task.target.parent], self._resources.for_one_task()
                    return workers.submit(needs, _build_alone, task, share).result()
                with here:
                    return self._builder.build([task])

            return _run_in_order(tasks, build, 2 * workers.slots, shares_memory=False)


class _Builder:
    """Runs tasks in this process. Short of memory, it tries one at a time, then with more."""

    def __init__(self, resources: Resources, solve: Solve) -> None:
        self._resources = resources
        self._solve = solve
        self._database: duck.Connection | None = None

    def build(self, tasks: list[Task]) -> None:
        jobs, memory_bytes = self._resources.jobs, self._resources.memory_bytes
        for _ in range(_MOST_MEMORY_DOUBLINGS):
            self._database = self._database or duck.connect(threads=jobs, memory_bytes=memory_bytes)
            is_small = all(task.records < _SMALL_RECORDS for task in tasks)
            disabled = duck.literal(_COSTLY_OPTIMIZERS if is_small else "")
            self._database.execute(f"SET GLOBAL disabled_optimizers = {disabled}")
            try:
                return _run_in_order(tasks, partial(_build_one, self._database, self._solve), jobs)
            except duckdb.OutOfMemoryException:
                self._database = None
                tasks = [task for task in tasks if not _is_whole(task.target)]
                if self._resources.is_memory_fixed and jobs == 1:
                    break
                jobs, memory_bytes = (1, memory_bytes) if jobs > 1 else (1, 2 * memory_bytes)
        raise TracelakeError(
            f"{tasks[0].query.origin} ran out of memory or of temporary space. "
            "Raise --memory-limit, or point $TMPDIR at a larger disk."
        )


def _build_alone(task: Task, resources: Resources) -> None:
    _Builder(resources, lambda _name, _edges: []).build([task])  # Graph steps are of run scope.


def _run_in_order(
    tasks: list[Task], build: Callable[[Task], None], jobs: int, *, shares_memory: bool = True
) -> None:
    """Run each task once those that it reads are done, several at a time unless one is large."""
    by_target = {task.target: task for task in tasks}
    order = TopologicalSorter({task.target: task.reads() & by_target.keys() for task in tasks})
    order.prepare()
    ready: deque[Task] = deque()
    running: dict[Future[None], Task] = {}
    with ThreadPoolExecutor(jobs) as pool:
        while order.is_active():
            ready.extend(by_target[target] for target in order.get_ready())
            while ready and len(running) < jobs:
                wants_all = any(task.is_large for task in (ready[0], *running.values()))
                if shares_memory and running and wants_all:
                    break
                task = ready.popleft()
                running[pool.submit(build, task)] = task
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                future.result()
                order.done(running.pop(future).target)


def _build_one(database: duck.Connection, solve: Solve, task: Task) -> None:
    with duck.cursor(database) as cursor, atomically(task.target) as scratch:
        execute(cursor, task.setup)
        query = task.query.sql
        if task.solver and task.solved_types:
            edges = f"CREATE TEMP TABLE solver_input AS {query}"
            execute(cursor, [Statement(task.query.origin, edges)])
            solved = solve(task.solver, cursor.table("solver_input"))
            rows = (row | {"run": task.run} for row in solved)
            query = duck.rows_query(rows, task.solved_types)
        copy = (
            f"COPY ({query}) TO {duck.literal(scratch)} "
            "(FORMAT parquet, COMPRESSION snappy, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 4096, "
            "WRITE_BLOOM_FILTER false, USE_TMP_FILE false)"
        )
        execute(cursor, [Statement(task.query.origin, copy)])


def _is_whole(path: Path) -> bool:
    """Results are not flushed to disk, so one that a power cut left short is made again."""
    try:
        with path.open("rb") as file:
            file.seek(-4, os.SEEK_END)
            return file.read() == b"PAR1"
    except OSError:
        return False
