"""DuckDB connections, and the only place where values become SQL text."""

import json
import os
import re
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import duckdb

from .errors import TracelakeError
from .per_process import kept_by_children, per_process

Connection: TypeAlias = duckdb.DuckDBPyConnection
Relation: TypeAlias = duckdb.DuckDBPyRelation
Row: TypeAlias = dict[str, Any]

_BATCH_ROWS = 20_000
_LOST_IN_ARROW = re.compile(r"\b(UHUGEINT|BIT|TIME WITH TIME ZONE|TIMETZ|VARIANT)\b")
_opened_ahead: deque[Future[Connection]] = deque()
_PACKAGE = Path(__file__).parent.parent
# Installed, the SQL sits inside the package; in a checkout, beside it.
SQL_ROOT = next(folder for folder in (_PACKAGE / "sql", _PACKAGE.parent / "sql") if folder.is_dir())


def connect(*, threads: int | None = None, memory_bytes: int | None = None) -> Connection:
    """An in-memory database that never downloads and spills to a folder of its own."""
    try:
        database = _opened_ahead.popleft().result()
    except IndexError:
        database = _open()
    database.execute(f"SET threads = {threads}" if threads else "RESET threads")
    if memory_bytes:
        database.execute(f"SET memory_limit = '{memory_bytes}B'")
    return database


def open_ahead(count: int) -> None:
    """Start databases for `connect` to hand out. Each takes 50 ms, which needs no Python."""
    pool = ThreadPoolExecutor(1)
    _opened_ahead.extend(pool.submit(_open) for _ in range(count - len(_opened_ahead)))
    pool.shutdown(wait=False)


def _open() -> Connection:
    spill = Path(tempfile.gettempdir()) / f"tracelake-{os.urandom(8).hex()}"
    config: dict[str, Any] = {
        # Row counts after our filters are guessed far too low, and a looped ASOF join is quadratic.
        "asof_loop_join_threshold": 0,
        "autoinstall_known_extensions": False,
        "python_enable_replacements": False,
        "temp_directory": str(spill),
        "threads": 1,
    }
    return kept_by_children(duckdb.connect(config=config))


@per_process
def _small_database() -> Connection:
    return connect(threads=1)


def scratch(statements: Iterable[str] = ()) -> Connection:
    """A cursor for a few rows. Opening a database for each would take longer than the work."""
    return cursor(_small_database(), statements)


def cursor(database: Connection, statements: Iterable[str] = ()) -> Connection:
    """A cursor with its own temporary views, macros and variables."""
    result = kept_by_children(database.cursor())
    result.execute("SET enable_progress_bar = false")
    for statement in statements:
        result.execute(statement)
    return result


def macros_of(*files: str) -> list[str]:
    """The text of built-in files of macros, for use outside the catalogue."""
    return [(SQL_ROOT / f"{file}.sql").read_text(encoding="utf-8") for file in files]


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """A Python value as a SQL constant."""
    if value is None:
        return "NULL"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, list | tuple | range | set | frozenset):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    text = printable_unicode(str(value)).replace("'", "''")
    return "'" + text.replace("\0", "' || chr(0) || '") + "'"


def printable_unicode(text: str) -> str:
    """Text that encodes as UTF-8, which file names need not."""
    return text.encode("utf-8", "backslashreplace").decode()


def file_list(paths: Iterable[Path | str]) -> str:
    """Paths for DuckDB's readers, which would take `*`, `?` and `[` as a pattern."""
    return literal([re.sub(r"([*?\[])", r"[\1]", str(path)) for path in paths])


def read_parquet(paths: Iterable[Path | str], *, filename: bool = False) -> str:
    # Hive partitioning would also read `key=value` folders above the warehouse.
    return f"read_parquet({file_list(paths)}, hive_partitioning = false, filename = {filename})"


def rows_query(rows: Iterable[Row], types: Mapping[str, str]) -> str:
    """A query that returns a few Python rows with the given column types."""
    text = printable_unicode(json.dumps(list(rows), ensure_ascii=False))
    shape = literal(json.dumps([dict(types)]))
    return f"SELECT r.* FROM unnest(json_transform_strict({literal(text)}, {shape})) AS t(r)"


def hand_over(cursor: Connection, rows: Iterable[Row], types: Mapping[str, str]) -> str:
    """A query that returns any number of Python rows, once, on this cursor."""
    rest = iter(rows)
    batch = list(islice(rest, _BATCH_ROWS))
    if len(batch) < _BATCH_ROWS:  # Importing pyarrow would take longer.
        return rows_query(batch, types)
    import pyarrow as pa

    schema = scratch().sql(no_rows(types)).to_arrow_table().schema
    batches = []
    while batch:
        batches.append(pa.RecordBatch.from_pylist(batch, schema))
        batch = list(islice(rest, _BATCH_ROWS))
    cursor.register("handed_over", pa.Table.from_batches(batches).__arrow_c_stream__())
    return "FROM handed_over"


def fill(
    cursor: Connection, table: str, batches: Iterable[list[Row]], types: Mapping[str, str]
) -> None:
    """Make a temporary table, which can spill, of rows that come a batch at a time."""
    cursor.execute(f"CREATE OR REPLACE TEMP TABLE {table} AS {no_rows(types)}")
    for batch in batches:
        cursor.execute(f"INSERT INTO {table} {hand_over(cursor, batch, types)}")


def stream(relation: Relation) -> Iterator[tuple[Any, ...]]:
    """The rows as they come. `iter_rows` waits for them all, and only Arrow leaves in batches."""
    if _LOST_IN_ARROW.search(str(relation.types)):
        yield from relation.iter_rows()
        return
    columns = ", ".join(f"#{n}::{type_}" for n, type_ in enumerate(relation.types, 1))
    with scratch() as reader:
        for batch in _batches(relation):
            reader.register("batch", batch.__arrow_c_stream__())
            yield from reader.execute(f"SELECT {columns} FROM batch").fetchall()


def _batches(relation: Relation) -> Iterator[Any]:
    try:
        yield from relation.to_arrow_reader(_BATCH_ROWS)
    except OSError as error:  # How pyarrow passes on a query's error.
        raise duckdb.Error(str(error)) from error


def no_rows(types: Mapping[str, str]) -> str:
    nulls = ", ".join(f"NULL::{type_} AS {identifier(name)}" for name, type_ in types.items())
    return f"SELECT {nulls} WHERE false"


def records(result: Relation | Connection) -> list[Row]:
    """The rows of a relation, or of what a cursor has executed, which binds its query only once."""
    columns = [name for name, *_ in result.description]
    return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]


def brief(error: duckdb.Error) -> str:
    """DuckDB's message without its error class and its copy of the query."""
    message = re.split(r"\n+LINE \d+:", str(error))[0]
    return " ".join(re.sub(r"^[\w ]+ Error: ", "", message).split())


def with_remedy(error: duckdb.Error) -> str:
    """The brief message, and what to do if it is about a file of a warehouse."""
    message = brief(error)
    if re.search(r"[/\\](tables|derived)[/\\].*run=", message):
        message += " `tracelake check` finds damaged files; derived/ is safe to delete."
    return message


def parse_size(size: str | int) -> int:
    """Bytes in a size such as `1GB` or `512MiB`."""
    match = re.fullmatch(r"(?i)\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", str(size))
    if not match:
        raise TracelakeError(f"Cannot read the size {size!r}. Write it like 800MB or 4GB.")
    number, unit, binary = match.groups()
    power = "kmgt".index(unit.lower()) + 1 if unit else 0
    return int(float(number) * (1024 if binary else 1000) ** power)
