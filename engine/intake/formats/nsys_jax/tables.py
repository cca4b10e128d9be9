"""An archive's tables under one set of column names, whichever version wrote them."""

from collections.abc import Mapping
from pathlib import Path

from ....runtime import duck
from .archive import PROJECTION, Archive, corrupt

#: Each column's type, then the names that it has had.
Columns = Mapping[str, tuple[str, ...]]

_RANGE = {
    "name": ("VARCHAR", "Name", "Text"),
    "tid": ("BIGINT", "TID"),
    "range_id": ("BIGINT", "RangeId", "Range ID"),
    "stack": ("VARCHAR", "RangeStack", "Range Stack"),
    "pid": ("BIGINT", "PID"),
}
_PROJECTED = _RANGE | {
    "start_ns": ("BIGINT", "Projected Start", "Start"),
    "end_ns": ("BIGINT", "End"),
    "duration_ns": ("BIGINT", "Projected Duration"),
    "host_start_ns": ("BIGINT", "Orig Start"),
    "host_duration_ns": ("BIGINT", "Orig Duration"),
    "gpu_ops": ("BIGINT", "NumGPUOps"),
}
_HOST = _RANGE | {
    "start_ns": ("BIGINT", "Start (ns)", "Start"),
    "end_ns": ("BIGINT", "End (ns)", "End"),
}
_THREADS = {"name": ("VARCHAR", "Name"), "pid": ("BIGINT", "PID"), "tid": ("BIGINT", "TID")}
_SYSTEM = {"name": ("VARCHAR", "name"), "value": ("VARCHAR", "value")}
_DEVICES = {
    "id": ("INTEGER", "cuDevice"),
    "name": ("VARCHAR", "('TARGET_INFO_GPU', 'name')"),
    "totalGlobalMem": ("BIGINT", "('TARGET_INFO_GPU', 'totalMemory')"),
    "numSms": ("INTEGER", "('TARGET_INFO_GPU', 'smCount')"),
}
_PUSH_POP = "report_nvtx_pushpop_trace"
_TABLES: dict[str, tuple[Columns, tuple[str, ...]]] = {
    "jax_projected": (_PROJECTED, (PROJECTION,)),
    "jax_host": (_HOST, (f"{_PUSH_POP}.parquet", f"{_PUSH_POP}.csv.xz")),
    "jax_threads": (_THREADS, ("thread-metadata.parquet",)),
    "jax_system": (_SYSTEM, ("system-metadata.parquet",)),
    "jax_devices": (_DEVICES, ("device-metadata.parquet",)),
}
_NEEDED = ("name", "tid", "range_id", "stack", "start_ns")


def define_views(cursor: duck.Connection, archive: Archive, process: str, scratch: Path) -> None:
    """A view for each table, over a copy in `scratch`. An absent table or column is empty."""
    for view, (columns, paths) in _TABLES.items():
        source, present = "(SELECT 1 WHERE false)", []
        if member := archive.find(process, *paths):
            source = _copied(cursor, archive, member, scratch / view)
            present = cursor.sql(f"FROM {source}").columns
        selected = []
        for column, (type_, *names) in columns.items():
            found = next((duck.identifier(name) for name in names if name in present), "NULL")
            if found == "NULL" and view == "jax_projected" and column in _NEEDED:
                raise corrupt(f"{member} has no column {names[0]!r}")
            selected.append(f"try_cast({found} AS {type_}) AS {duck.identifier(column)}")
        cursor.execute(
            f"CREATE OR REPLACE TEMP VIEW {view} AS SELECT {', '.join(selected)} FROM {source}"
        )


def _copied(cursor: duck.Connection, archive: Archive, member: str, path: Path) -> str:
    with path.open("wb") as file:
        archive.copy(member, file)
    if ".csv.xz" in member:
        with path.open(errors="replace") as text:
            header = text.readline(1 << 16).strip().split(",")
        # Stated, because guessing the dialect takes longer than reading the file.
        columns = duck.literal({name.strip('"'): "VARCHAR" for name in header})
        return (
            f"read_csv({duck.file_list([path])}, columns = {columns}, header = true, "
            "auto_detect = false, quote = '\"', escape = '\"', hive_partitioning = false)"
        )
    # Parquet is compressed too, and a few bytes of it can stand for any number of rows.
    [(size,)] = cursor.execute(
        "SELECT sum(greatest(total_uncompressed_size, num_values)) "
        f"FROM parquet_metadata({duck.file_list([path])})"
    ).fetchall()
    archive.count(size or 0)
    return duck.read_parquet([path])
