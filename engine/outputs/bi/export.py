"""Flat tables for BI tools, with a dictionary of their columns."""

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from ...catalog.catalog import Catalog
from ...catalog.entry import Entry
from ...catalog.rules import is_rule
from ...query.doubts import doubts_about
from ...query.phases import chosen_phases
from ...query.queries import Queries
from ...query.shards import Shard
from ...runtime import duck
from ...runtime.errors import TracelakeError, writing
from ...version import VERSION
from .export_columns import FlatColumn, flat_columns, flat_query
from .export_targets import DATABASE, Database, ExportFormat, Files, open_target

#: What is exported when nothing is named: results whose size does not grow with every event.
SUMMARIES = (
    *("run_summary", "findings", "problems", "traces", "software_versions", "hang_verdicts"),
    *("steps", "job_steps", "step_breakdown", "temporal_breakdown", "idle_time", "comm_overlap"),
    *("kernel_stats", "operator_stats", "gpu_time_by_operator", "gpu_time_by_annotation"),
    *("kernel_families", "launch_stats", "host_syncs", "data_loading"),
    *("copy_bandwidth", "memory_peaks", "oom_events", "memory_growth"),
    *("phase_summary", "gpu_time_by_pass", "gpu_time_by_module", "flops_utilisation"),
    *("stragglers", "rank_roles", "collective_bandwidth"),
    *("critical_path_by_cause", "critical_path_by_rank"),
    *("critical_path_by_annotation", "critical_path_by_operator"),
    *("xla_module_summary", "xla_communication", "xla_compile_time"),
)
DICTIONARY = "data_dictionary"
_DICTIONARY_TYPES = {
    **{"name": "VARCHAR", "position": "INTEGER", "column_name": "VARCHAR", "type": "VARCHAR"},
    **{"meaning": "VARCHAR", "note": "VARCHAR", "summary": "VARCHAR", "grain": "VARCHAR"},
    **{"version": "INTEGER", "fingerprint": "VARCHAR", "tracelake_version": "VARCHAR"},
    "caveats": "VARCHAR",
}


def export(
    queries: Queries,
    folder: Path,
    names: Iterable[str] | None,
    format_: str,
    run: str | None,
    phase: str | None,
    warn: Callable[[str], None],
) -> list[Path]:
    if format_ not in list(ExportFormat):
        raise TracelakeError(f"Cannot export as {format_!r}. Choose {', '.join(ExportFormat)}.")
    chosen = [names] if isinstance(names, str) else list(names or _defaults(queries.catalog))
    entries = {name.lower(): queries.catalog.get(name) for name in ["runs", *chosen]}
    if DICTIONARY in entries:
        raise TracelakeError(f"Every export has its own {DICTIONARY}. Rename your analysis.")
    manifest = queries.layout.read()
    manifest.run(run)
    phases = {
        each: chosen_phases(queries, each, phase) for each in ([run] if run else manifest.runs)
    }
    values = {"phase": phase} if phase else {}
    with writing(folder), queries.explained():
        folder.mkdir(parents=True, exist_ok=True)
        with open_target(queries.cursor({}), folder, ExportFormat(format_)) as target:
            job = _Export(queries, target, run, values, format_ == ExportFormat.csv)
            warnings = job.outdated(but=entries)
            job.write(entries)
    for each, own in phases.items():
        warnings += _doubts(queries, entries, each, own, values)
    for warning in warnings:
        warn(warning)
    return list(dict.fromkeys(target.written))


def _doubts(
    queries: Queries,
    entries: dict[str, Entry],
    run: str,
    phases: list[str | None],
    values: duck.Row,
) -> list[str]:
    """What `show` would warn of, which the files cannot."""
    doubted: dict[str, list[str]] = {}
    for name in entries:
        for doubt in doubts_about(queries, name, run, None, values):
            doubted.setdefault(doubt, []).append(name)
    doubts = [f"Run {run}, in {', '.join(names)}: {doubt}" for doubt, names in doubted.items()]
    if len(phases) > 1 and "phase" in queries.catalog.parameters(entries.values()):
        doubts.append(
            f"Run {run} has several phases. Its findings and critical path are of {phases[0]}, "
            "and its sums are over all. Export each to its own folder with --run and --phase."
        )
    return doubts


def is_exported(catalog: Catalog) -> Callable[[str], bool]:
    """Tells, by its path in the folder, whether a file can be of an earlier export."""
    names = {DICTIONARY, *(name for e in catalog.entries for name in (e.name, e.view))}
    shape = re.compile(r"(\w+)(/[^/]+)?\.(parquet|csv)")
    return lambda path: path == DATABASE or bool((m := shape.fullmatch(path)) and m[1] in names)


def _defaults(catalog: Catalog) -> list[str]:
    own = [e.name for e in catalog.public() if not e.is_built_in and not is_rule(e)]
    return [*SUMMARIES, *own]


class _Export:
    def __init__(
        self,
        queries: Queries,
        target: Files | Database,
        run: str | None,
        values: duck.Row,
        is_csv: bool,
    ) -> None:
        self._queries = queries
        self._target = target
        self._run = run
        self._runs = [run] if run else list(queries.layout.read().runs)
        self._values = values
        self._is_csv = is_csv
        self._cursor = queries.cursor({})
        #: The dictionary's rows by table, those of earlier exports included.
        self._described: dict[str, list[duck.Row]] = {}
        if earlier := target.rows_of(DICTIONARY):
            for row in duck.records(self._cursor.sql(earlier)):
                self._described.setdefault(row["name"], []).append(row)

    def outdated(self, *, but: Collection[str]) -> list[str]:
        """Warnings of other tables here that hold a run as it was before it got more files."""
        if not (others := sorted(self._described.keys() - {*but})):
            return []
        if not (earlier := self._target.rows_of("runs")):
            return []
        cursor = self._queries.cursor({"runs": self._queries.catalog.get("runs")})
        changed = cursor.execute(
            f"SELECT run FROM ({earlier}) AS old INNER JOIN runs USING (run) "
            "WHERE old.ingested_at::TIMESTAMP <> runs.ingested_at ORDER BY run"
        ).fetchall()
        return [
            f"Run {run} has changed since it was exported to {', '.join(names)}, so those rows "
            "may not fit the others, or their origin in time. Export them again by name."
            for (run,) in changed
            if run in self._runs and (names := [name for name in others if self._holds(name, run)])
        ]

    def _holds(self, name: str, run: str) -> bool:
        rows = self._target.rows_of(name)
        if not rows or all(row["column_name"] != "run" for row in self._described[name]):
            return False
        found = self._cursor.execute(f"SELECT 1 FROM ({rows}) WHERE run = ? LIMIT 1", [run])
        return bool(found.fetchall())

    def write(self, entries: dict[str, Entry]) -> None:
        try:
            for name, entry in entries.items():
                self._write_table(name, self._as_begun(name, entry))
        finally:
            # Also after a failure, so that it describes the files that were replaced until then.
            if self._target.written:
                self._write_dictionary()

    def _as_begun(self, name: str, entry: Entry) -> Entry:
        """A series keeps the version that it began with, so an upgrade stops no nightly export."""
        is_series = name in self._described and (self._run or self._target.is_by_run(name))
        if not (is_series and entry.is_built_in and self._target.rows_of(name)):
            return entry
        version = int(self._described[name][0]["version"] or 0)
        is_older = 0 < version < (entry.version or 0)
        return self._queries.catalog.get(f"{entry.name}_v{version}") if is_older else entry

    def _write_table(self, name: str, entry: Entry) -> None:
        runs = self._queries.catalog.get("runs")
        shards = [Shard(self._run)] if self._run and entry.scope != "runs" else None
        values = self._queries.catalog.taken_by([entry], self._values)
        cursor = self._queries.cursor({name: entry, "runs": runs}, shards, values)
        columns = flat_columns(cursor, name, entry is runs)
        is_added = any(column.name == "run" for column in columns) and (
            self._run or self._target.is_by_run(name)
        )
        if is_added:
            self._fit_to_earlier(cursor, name, entry, columns)
        query = flat_query(columns, name, for_spreadsheet=self._is_csv)
        if is_added:
            for run in self._runs:
                self._target.add(cursor, name, run, f"{query} WHERE run = {duck.literal(run)}")
        else:
            self._target.replace(cursor, name, query)
        self._described[name] = _describe(name, entry, columns, values)

    def _fit_to_earlier(
        self, cursor: duck.Connection, name: str, entry: Entry, columns: list[FlatColumn]
    ) -> None:
        """Keep one schema and one method for all the runs of a table."""
        if name not in self._described or not self._target.rows_of(name):
            return
        earlier = {row["column_name"]: row["type"] for row in self._described[name]}
        changed = [column for column in columns if earlier.get(column.name) != column.type]
        version = self._described[name][0]["version"]
        if (
            int(version or 0) != (entry.version or 0)
            or list(earlier) != [column.name for column in columns]
            or any({earlier[c.name], c.type} != {"BIGINT", "VARCHAR"} for c in changed)
        ):
            raise TracelakeError(
                f"The exported {name} has another version or other columns than {entry.view}, "
                "so runs cannot be added to it. Delete it from the export, or use a new folder."
            )
        if widened := [column.name for column in changed if column.type == "VARCHAR"]:
            self._target.widen(cursor, name, widened)
        for column in changed:
            if column.type == "BIGINT":
                column.widen()

    def _write_dictionary(self) -> None:
        rows = [row for name in sorted(self._described) for row in self._described[name]]
        rows = [{"caveats": None} | row for row in rows]  # The first release wrote none.
        query = duck.rows_query(rows, _DICTIONARY_TYPES)
        self._cursor.execute(f"CREATE TEMP TABLE {DICTIONARY} AS {query}")
        columns = flat_columns(self._cursor, DICTIONARY, is_runs=False)
        query = flat_query(columns, DICTIONARY, for_spreadsheet=self._is_csv)
        self._target.replace(self._cursor, DICTIONARY, query)


def _describe(
    name: str, entry: Entry, columns: list[FlatColumn], values: duck.Row
) -> list[duck.Row]:
    caveats = [
        *(f"Last exported for the {key} {value} only." for key, value in values.items()),
        *entry.caveats,
    ]
    meanings = {column.name: column.meaning for column in entry.columns}
    return [
        {
            "name": name,
            "position": position,
            "column_name": column.name,
            "type": column.type,
            "meaning": meanings.get(column.name) or None,
            "note": column.note or None,
            "summary": entry.summary or None,
            "grain": ", ".join(entry.grain) or None,
            "version": entry.version,
            "fingerprint": None if entry.table else entry.fingerprint,
            "tracelake_version": VERSION,
            "caveats": " ".join(caveats) or None,
        }
        for position, column in enumerate(columns, 1)
    ]
