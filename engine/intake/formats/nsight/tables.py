"""Copying the tables that we need from an Nsight Systems export into DuckDB, in batches."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from ....runtime import duck

_BATCH_ROWS = 20_000
#: Longer strings are the job's captured output, not names.
_TEXT_CHARACTERS = 1 << 16

_CUPTI = "CUPTI_ACTIVITY_KIND_"
_ON_GPU = "start end globalPid deviceId contextId streamId correlationId"
#: Our name for each table, the export's, and the columns. All but `_TEXT` ones are integers.
_COPIED = {
    "nsys_strings": ("StringIds", "id value"),
    "nsys_kernels": (
        f"{_CUPTI}KERNEL",
        f"{_ON_GPU} demangledName shortName gridX gridY gridZ blockX blockY blockZ "
        "registersPerThread staticSharedMemory dynamicSharedMemory graphNodeId",
    ),
    "nsys_graphs": (f"{_CUPTI}GRAPH_TRACE", f"{_ON_GPU} graphId"),
    "nsys_copies": (f"{_CUPTI}MEMCPY", f"{_ON_GPU} bytes copyKind srcKind dstKind"),
    "nsys_memsets": (f"{_CUPTI}MEMSET", f"{_ON_GPU} bytes memKind"),
    "nsys_syncs": (f"{_CUPTI}SYNCHRONIZATION", f"{_ON_GPU} syncType eventId"),
    "nsys_cuda_events": (f"{_CUPTI}CUDA_EVENT", "globalPid streamId correlationId eventId"),
    "nsys_calls": (f"{_CUPTI}RUNTIME", "start end globalTid correlationId nameId eventClass"),
    "nsys_ranges": ("NVTX_EVENTS", "start end globalTid eventType text textId"),
    "nsys_threads": ("ThreadNames", "globalTid nameId"),
    "nsys_programs": ("PROCESSES", "globalPid name"),
    "nsys_mpi_ranks": ("MPI_RANKS", "globalTid rank"),
    "nsys_gpus": (
        "TARGET_INFO_GPU",
        "id cuDevice name totalMemory smCount computeMajor computeMinor",
    ),
    "nsys_cuda_devices": ("TARGET_INFO_CUDA_DEVICE", "pid gpuId cudaId"),
    "nsys_origin": ("TARGET_INFO_SESSION_START_TIME", "utcEpochNs"),
}
_TEXT = {"name", "text", "value"}


class Export:
    """An export, opened so that nothing is written and none of its own SQL is run."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(
            f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True
        )
        self._database.text_factory = lambda data: data.decode("utf-8", "replace")

    def close(self) -> None:
        self._database.close()

    def is_nsight(self) -> bool:
        return any(map(self._columns, ("StringIds", "META_DATA_EXPORT", f"{_CUPTI}KERNEL")))

    def setting(self, table: str, name: str, pattern: str = "*") -> str | None:
        """One value of a table of names and values. The others never leave SQLite."""
        if not {"name", "value"} <= self._columns(table):
            return None
        query = f"SELECT {_read('value')} FROM {table} WHERE name = ? AND value GLOB ?"
        row = self._database.execute(query, (name, pattern)).fetchone()
        return row[0] if row else None

    def copy_to(self, cursor: duck.Connection, on_batch: Callable[[], None]) -> None:
        """A missing table is empty, and a missing column NULL."""
        import pyarrow as pa

        for ours, (theirs, listed) in _COPIED.items():
            names, present = listed.split(), self._columns(theirs)
            declared = (f'"{name}" {"VARCHAR" if name in _TEXT else "BIGINT"}' for name in names)
            cursor.execute(f"CREATE OR REPLACE TEMP TABLE {ours} ({', '.join(declared)})")
            if not present:
                continue
            values = ", ".join(_read(name) if name in present else "NULL" for name in names)
            rows = self._database.execute(f"SELECT {values} FROM {theirs}")
            while batch := rows.fetchmany(_BATCH_ROWS):
                columns = {
                    name: pa.array(column, pa.string() if name in _TEXT else pa.int64())
                    for name, column in zip(names, zip(*batch, strict=True), strict=True)
                }
                cursor.register("nsys_batch", pa.table(columns))
                cursor.execute(f"INSERT INTO {ours} FROM nsys_batch")
                cursor.unregister("nsys_batch")
                on_batch()

    def _columns(self, table: str) -> set[str]:
        """Stored columns of a real table: no view, virtual table or generated column."""
        is_real = self._database.execute(
            "SELECT 1 FROM sqlite_master WHERE name = ? AND sql LIKE 'CREATE TABLE %'", (table,)
        ).fetchone()
        listed = self._database.execute(f"PRAGMA table_info({table})") if is_real else []
        return {row[1] for row in listed}


def drop_copies(cursor: duck.Connection) -> None:
    for table in _COPIED:
        cursor.execute(f"DROP TABLE IF EXISTS {table}")


def _read(column: str) -> str:
    # SQLite lets any column hold any type.
    if column in _TEXT:
        return f'substr(CAST("{column}" AS TEXT), 1, {_TEXT_CHARACTERS})'
    return f"""CASE typeof("{column}") WHEN 'integer' THEN "{column}" END"""
