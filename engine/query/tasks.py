"""Computing results: statements, the tasks that they make up, and the order of those."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..runtime import duck
from .computation import Computation

#: Runs the named graph step over a query's rows.
Solve = Callable[[str, duck.Relation], Iterable[duck.Row]]

_LARGE_RECORDS = 2_000_000


@dataclass(frozen=True)
class Statement:
    #: What an error in it is blamed on.
    origin: str
    sql: str
    #: The results that it opens.
    reads: frozenset["Place"] = frozenset()
    #: It defines macros, which a database needs only once.
    is_shared: bool = False


#: Where a result lies: a Parquet file, or the name of a table in memory.
Place = Path | str


@dataclass(frozen=True)
class Task:
    """One result to compute. Plain data, so that any worker can take it."""

    setup: list[Statement]
    query: Statement
    run: str
    target: Place
    #: Those of the recordings that it is about.
    records: int
    #: A user's SQL is not: it may open files by a path that means another on a worker.
    is_for_workers: bool
    #: For a graph step: its solver, and the types of the columns that it returns.
    solver: str | None = None
    solved_types: dict[str, str] | None = None

    @property
    def is_large(self) -> bool:
        """DuckDB keeps all cores busy with it alone, and it wants all the memory."""
        return self.records > _LARGE_RECORDS

    def reads(self) -> set[Place]:
        return {place for statement in (*self.setup, self.query) for place in statement.reads}


class Probe(NamedTuple):
    """The question of a `requires: rows of` line."""

    run: str
    #: A name, with a condition if need be.
    source: str
    #: All else that the answer depends on.
    inputs: tuple[object, ...]


def run_in_order(
    tasks: list[Task],
    build: Callable[[Task, Computation], None],
    jobs: int,
    on_done: Callable[[], None],
    *,
    shares_memory: bool = True,
) -> None:
    """Run each task once those that it reads are done, several at a time unless one is large."""
    by_target = {task.target: task for task in tasks}
    order = TopologicalSorter({task.target: task.reads() & by_target.keys() for task in tasks})
    order.prepare()
    ready: deque[Task] = deque()
    running: dict[Future[None], Task] = {}

    def finish(task: Task) -> None:
        order.done(task.target)
        on_done()

    with ExitStack() as stack, Computation() as computation:
        pool = ThreadPoolExecutor(jobs)
        stack.callback(pool.shutdown, wait=False)  # A cluster's tasks end with its client.
        while order.is_active():
            ready.extend(by_target[target] for target in order.get_ready())
            wants_all = any(task.is_large for task in (*islice(ready, 1), *running.values()))
            if not ready or len(running) == jobs or (shares_memory and running and wants_all):
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    future.result()
                    finish(running.pop(future))
            elif (task := ready.popleft()).solver:
                build(task, computation)  # Python code hears Ctrl-C on this thread only.
                finish(task)
            else:
                running[pool.submit(build, task, computation)] = task
