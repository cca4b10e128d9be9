"""Where statements and tasks run: a database, and cursors that remember what they have defined."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import duckdb

from ..runtime import duck
from ..runtime.errors import TracelakeError
from ..warehouse import stamps
from ..warehouse.layout import atomically
from .computation import Computation
from .once import Once
from .tasks import Solve, Statement, Task

_PARQUET = (
    "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, PARQUET_VERSION v2, "
    f"DICTIONARY_SIZE_LIMIT 4096, WRITE_BLOOM_FILTER false, USE_TMP_FILE false, {stamps.ROOM}"
)


class Database:
    """A connection that knows which macros it has."""

    def __init__(self, threads: int, memory_bytes: int | None) -> None:
        self.connection = duck.connect(threads=threads, memory_bytes=memory_bytes)
        self._once = Once()

    def share(self, macros: Statement) -> None:
        # No method, which would leave the connection to the cycle collector. If that closes it
        # while Dask's profiler looks at the threads, Python 3.11 can deadlock.
        self._once(_define, self.connection, macros)


def _define(connection: duck.Connection, macros: Statement) -> None:
    execute(connection.cursor(), macros.origin, macros.sql)


class Session:
    """A cursor with its own views and variables. Each name may get only one definition."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cursor = duck.cursor(database.connection)
        self._defined: set[Statement] = set()

    def close(self) -> None:
        self._cursor.close()

    def cursor(self, statements: Iterable[Statement]) -> duck.Connection:
        for statement in statements:
            if statement.is_shared:
                self._database.share(statement)
            elif statement not in self._defined:
                execute(self._cursor, statement.origin, statement.sql)
                self._defined.add(statement)
        return self._cursor

    def has_rows(self, setup: list[Statement], source: str, computation: Computation) -> bool:
        with computation.using(self.cursor(setup)) as cursor:
            return bool(cursor.execute(f"SELECT 1 FROM {source} LIMIT 1").fetchall())

    def build(self, solve: Solve, task: Task, computation: Computation) -> None:
        origin, query = task.query.origin, task.query.sql
        with computation.using(self.cursor(task.setup)) as cursor:
            if task.solver and task.solved_types:
                execute(cursor, origin, f"CREATE OR REPLACE TEMP TABLE solver_input AS {query}")
                solved = solve(task.solver, cursor.table("solver_input"))
                rows = (row | {"run": task.run} for row in solved)
                query = duck.hand_over(cursor, rows, task.solved_types)
            if isinstance(task.target, str):
                table = duck.identifier(task.target)
                return execute(cursor, origin, f"CREATE OR REPLACE TABLE {table} AS {query}")
            with atomically(task.target) as scratch:
                execute(cursor, origin, f"COPY ({query}) TO {duck.literal(scratch)} ({_PARQUET})")
                return stamps.stamp(scratch)


class Sessions:
    """Those of one query, by run. On small runs, to define its views again is a third of a task."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.computation = Computation()
        self._idle: defaultdict[str, deque[Session]] = defaultdict(deque)

    @contextmanager
    def borrow(self, run: str) -> Iterator[Session]:
        try:
            session = self._idle[run].pop()
        except IndexError:
            session = Session(self._database)
        yield session
        self._idle[run].append(session)

    def close(self) -> None:
        while self._idle:
            for session in self._idle.popitem()[1]:
                session.close()


def execute(cursor: duck.Connection, origin: str, sql: str) -> None:
    try:
        cursor.execute(sql)
    except (duckdb.OutOfMemoryException, duckdb.IOException):
        raise
    except duckdb.Error as error:
        raise TracelakeError(f"{origin}: {duck.brief(error)}") from error
