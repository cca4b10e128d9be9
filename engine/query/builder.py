"""Running tasks in this process, within the memory budget."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import duckdb

from ..runtime import duck
from ..runtime.errors import TracelakeError
from ..runtime.resources import Resources
from ..warehouse import stamps
from .computation import Computation
from .sessions import Database, Session
from .tasks import Solve, Task, run_in_order

#: Below this, planning and storing take longer than running.
SMALL_RECORDS = 50_000
#: On small runs these cost more than they gain.
_COSTLY_OPTIMIZERS = "common_subplan,statistics_propagation,compressed_materialization"
_MOST_MEMORY_DOUBLINGS = 6
#: Each shortage wastes the work in progress, so after so many, half as many cores are quicker.
_SHORTAGES_PER_HALVING = 3


class Builder:
    """A task that runs out of memory is tried again on one core, then with more memory."""

    def __init__(self, resources: Resources, solve: Solve) -> None:
        self._resources = resources
        self._solve = solve
        self._database: Database | None = None
        self._size: tuple[int, int] | None = None

    def build(
        self,
        tasks: list[Task],
        on_done: Callable[[], None] = lambda: None,
        *,
        within: Computation | None = None,
    ) -> None:
        attempt = partial(self._attempt, on_done=on_done, within=within)
        jobs, budget = self._resources.jobs, self._resources.memory_bytes
        most_bytes = budget if self._resources.is_memory_fixed else budget << _MOST_MEMORY_DOUBLINGS
        lone_bytes, shortages = budget, 0
        while starved := attempt(tasks, jobs, budget):
            has_failed = jobs == 1 and lone_bytes == budget
            while has_failed or attempt([starved], 1, lone_bytes):
                if lone_bytes >= most_bytes:
                    raise TracelakeError(
                        f"{starved.query.origin} ran out of memory or of temporary space. "
                        "Raise --memory-limit, or point $TMPDIR at a larger disk."
                    )
                has_failed, lone_bytes = False, 2 * lone_bytes
            tasks = [task for task in tasks if not stamps.is_whole(Path(task.target))]
            shortages += 1
            jobs = max(self._resources.jobs >> shortages // _SHORTAGES_PER_HALVING, 1)

    def _attempt(
        self,
        tasks: list[Task],
        jobs: int,
        memory_bytes: int,
        *,
        on_done: Callable[[], None],
        within: Computation | None,
    ) -> Task | None:
        """Returns the task that ran out of memory, if one did."""
        if self._database is None or self._size != (jobs, memory_bytes):
            self._database, self._size = Database(jobs, memory_bytes), (jobs, memory_bytes)
        database = self._database
        starved: list[Task] = []

        def build_one(task: Task, own: Computation) -> None:
            try:
                with closing(Session(database)) as session:
                    session.build(self._solve, task, within or own)
            except duckdb.OutOfMemoryException:
                starved.append(task)
                raise

        tune(database, is_for_small_tasks=all(task.records < SMALL_RECORDS for task in tasks))
        try:
            run_in_order(tasks, build_one, jobs, on_done)
        except duckdb.OutOfMemoryException:
            self._database = None
            return starved[0]
        return None


def build_on_worker(task: Task, resources: Resources) -> None:
    Builder(resources, lambda _name, _edges: []).build([task])  # Graph steps are of run scope.


def tune(database: Database, *, is_for_small_tasks: bool) -> None:
    """A small task stays on its own thread: to share out its parts costs a fifth more."""
    disabled = duck.literal(_COSTLY_OPTIMIZERS if is_for_small_tasks else "")
    callers = "current_setting('threads')" if is_for_small_tasks else "1"
    database.connection.cursor().execute(
        f"SET GLOBAL disabled_optimizers = {disabled}; SET GLOBAL external_threads = {callers}"
    )
