"""Where exported tables go: a folder of Parquet or CSV files, or one DuckDB file."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path

from ...runtime import duck
from ...runtime.errors import TracelakeError
from ...warehouse.layout import atomically, remove_scratch_files

DATABASE = "tracelake.duckdb"
#: What a file of all runs is called once runs are added beside it. No run can have this name.
EARLIER = "earlier+runs"
_ALIAS = "exported"


class ExportFormat(StrEnum):
    parquet = "parquet"
    csv = "csv"
    duckdb = "duckdb"


class Files:
    """`NAME.parquet` holds every run, until one is added: then `NAME/RUN.parquet` do."""

    def __init__(self, folder: Path, format_: ExportFormat) -> None:
        self._folder = folder
        self._suffix = f".{format_}"
        self._is_csv = format_ == ExportFormat.csv
        self.written: list[Path] = []

    def is_by_run(self, name: str) -> bool:
        return bool(self._parts(name))

    def rows_of(self, name: str) -> str | None:
        """A query over what the table already holds."""
        paths = self._paths(name)
        return self._read(paths) if paths else None

    def replace(self, cursor: duck.Connection, name: str, query: str) -> None:
        self._write(cursor, query, self._whole(name))

    def add(self, cursor: duck.Connection, name: str, run: str, query: str) -> None:
        earlier = self._folder / name / (EARLIER + self._suffix)
        earlier.parent.mkdir(exist_ok=True)
        if self._whole(name).exists():
            self._whole(name).replace(earlier)
        target = earlier.with_name(run + self._suffix)
        with atomically(target) as scratch:
            self._copy(cursor, query, scratch)
            # Once the new rows are whole and before they appear, so that none is seen twice.
            if earlier.exists():
                # Other runs too, which an upload that was cut short leaves in both places.
                others = {path.stem for path in self._parts(name)}
                self._take_out(cursor, earlier, {run, *others})
        remove_scratch_files(target)
        self.written.append(target)

    def widen(self, cursor: duck.Connection, name: str, columns: list[str]) -> None:
        """Turn integer columns of the earlier rows into text, which in CSV they are."""
        casts = ", ".join(f"{c}::VARCHAR AS {c}" for c in map(duck.identifier, columns))
        for path in [] if self._is_csv else self._paths(name):
            self._write(cursor, f"SELECT * REPLACE ({casts}) FROM ({self._read([path])})", path)

    def _take_out(self, cursor: duck.Connection, path: Path, moved: set[str]) -> None:
        rows = self._read([path])
        runs = {name for (name,) in cursor.sql(f"SELECT DISTINCT run FROM ({rows})").fetchall()}
        if not runs - moved:
            path.unlink()
        elif both := runs & moved:
            self._write(
                cursor, f"{rows} WHERE run IS NULL OR run NOT IN {duck.literal(both)}", path
            )

    def _whole(self, name: str) -> Path:
        return self._folder / (name + self._suffix)

    def _parts(self, name: str) -> list[Path]:
        return sorted((self._folder / name).glob(f"[!.]*{self._suffix}"))

    def _paths(self, name: str) -> list[Path]:
        return [self._whole(name)] if self._whole(name).exists() else self._parts(name)

    def _read(self, paths: list[Path]) -> str:
        if not self._is_csv:
            return f"FROM {duck.read_parquet(paths)}"
        return (
            f"FROM read_csv({duck.file_list(paths)}, header = true, all_varchar = true, "
            "delim = ',', quote = '\"', escape = '\"', allow_quoted_nulls = false, "
            "hive_partitioning = false)"
        )

    def _write(self, cursor: duck.Connection, query: str, path: Path) -> None:
        with atomically(path) as scratch:
            self._copy(cursor, query, scratch)
        remove_scratch_files(path)
        self.written.append(path)

    def _copy(self, cursor: duck.Connection, query: str, path: Path) -> None:
        options = "csv, HEADER" if self._is_csv else "parquet, COMPRESSION snappy"
        # DuckDB marks a column as required when it can prove that it has no NULL, and the files
        # of one table would then differ in schema. It cannot see through a list.
        query = f"SELECT [COLUMNS(*)][1] FROM ({query})"
        cursor.execute(
            f"COPY ({query}) TO {duck.literal(path)} (FORMAT {options}, USE_TMP_FILE false)"
        )


class Database:
    """The tables of an attached DuckDB file."""

    def __init__(self, path: Path, tables: set[str]) -> None:
        self._tables = tables
        self.written = [path]

    def is_by_run(self, name: str) -> bool:
        return False

    def rows_of(self, name: str) -> str | None:
        return f"FROM {_table(name)}" if name in self._tables else None

    def replace(self, cursor: duck.Connection, name: str, query: str) -> None:
        cursor.execute(f"CREATE OR REPLACE TABLE {_table(name)} AS {query}")
        self._tables.add(name)

    def add(self, cursor: duck.Connection, name: str, run: str, query: str) -> None:
        if name not in self._tables:
            return self.replace(cursor, name, query)
        cursor.execute(f"DELETE FROM {_table(name)} WHERE run = {duck.literal(run)}")
        cursor.execute(f"INSERT INTO {_table(name)} BY NAME {query}")
        return None

    def widen(self, cursor: duck.Connection, name: str, columns: list[str]) -> None:
        for column in map(duck.identifier, columns):
            cursor.execute(f"ALTER TABLE {_table(name)} ALTER {column} TYPE VARCHAR")


@contextmanager
def open_target(
    cursor: duck.Connection, folder: Path, format_: ExportFormat
) -> Iterator[Files | Database]:
    if format_ != ExportFormat.duckdb:
        yield Files(folder, format_)
        return
    path = folder / DATABASE
    if Path(f"{path}.wal").exists():
        raise TracelakeError(
            f"{path} has unsaved changes in {DATABASE}.wal. Close the program that writes it, "
            "or open and close the file once, then export again."
        )
    # A copy is changed, because a dashboard may hold the file's lock.
    with atomically(path) as scratch:
        if path.exists():
            shutil.copy(path, scratch)
        version = "" if path.exists() else ", STORAGE_VERSION 'v1.0.0'"
        cursor.execute(f"ATTACH {duck.literal(scratch)} AS {_ALIAS} (TYPE duckdb{version})")
        try:
            listed = cursor.sql("FROM duckdb_tables()").filter(f"database_name = '{_ALIAS}'")
            yield Database(path, {name for (name,) in listed.select("table_name").fetchall()})
            cursor.execute(f"CHECKPOINT {_ALIAS}")
        finally:
            cursor.execute(f"DETACH {_ALIAS}")
            Path(f"{scratch}.wal").unlink(missing_ok=True)
    remove_scratch_files(path)


def _table(name: str) -> str:
    return f"{_ALIAS}.main.{duck.identifier(name)}"
