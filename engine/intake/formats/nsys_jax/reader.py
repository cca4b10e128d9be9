"""From an nsys-jax archive to one trace for each device. `sql/ingest/_xla_*.sql` do the work
on ranges; this adds what only the HLO knows."""

import hashlib
import io
import json
import zipfile
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from ....runtime import duck
from ....runtime.text import counted, format_ranges
from ....warehouse import parquet
from ....warehouse.manifest import Problem, Recording, Severity
from ....warehouse.tables import TABLES
from ...content import Content
from ...limits import Unusable
from ...staged_trace import StagedTrace
from ...workshop import Order, Workshop
from ..format import Format
from ..traces import TRACE
from .archive import Archive, corrupt, is_nsys_jax
from .tables import define_views

_MACRO_FILES = ("_xla_ranges", "_xla_compile_ranges", "_xla_events", "_trace_audit")
_PROGRAM = {"program_id": "BIGINT", "program": "VARCHAR", "fingerprint": "VARCHAR"}
_CALL = {"program_id": "BIGINT", "hlo_op": "VARCHAR", "target": "VARCHAR"}
_TRANSFER = {
    "slot": "INTEGER",
    "program_id": "BIGINT",
    "hlo_op": "VARCHAR",
    "collective": "VARCHAR",
    "message_bytes": "BIGINT",
    "buffer_bytes": "BIGINT",
    "group_size": "INTEGER",
    "is_offload": "BOOLEAN",
    "process_group": "VARCHAR",
    "members": "VARCHAR",
}
_PROBLEMS: dict[str, tuple[Severity, str, str]] = {
    "no_hlo": (
        "warning",
        "program",
        "without an HLO dump: collectives were told by their names, and have no size or group. "
        "Let nsys-jax set XLA's dump options.",
    ),
    "unknown_element_type": (
        "warning",
        "program",
        "with collectives of an unknown element type, which have no size. Upgrade tracelake.",
    ),
    "cut_execution": ("note", "last execution", "left out: the recording seems to end within it."),
    "no_launch": ("note", "thunk", "with no time on the host, so no launch delay."),
}


def _read(_: Content, order: Order, workshop: Workshop) -> tuple[list[Recording], list[Problem]]:
    # The copies lie outside the warehouse, since one of them holds the job's environment.
    with zipfile.ZipFile(order.local_file) as zipped, TemporaryDirectory() as scratch:
        archive = Archive(zipped, order.size())
        reader = _Reader(archive, order, workshop.cursor(*_MACRO_FILES))
        try:
            for process in archive.processes:
                workshop.on_read(0)
                reader.read(process, Path(scratch))
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.Error as error:
            raise corrupt(duck.brief(error).replace(f"{scratch}/", "")[:150]) from error
    if not reader.recordings:
        raise Unusable(
            "no_events",
            "Not loaded: the archive records no XLA program on a GPU. "
            "Check that one ran while the profiler was collecting.",
        )
    return reader.recordings, reader.problems()


class _Reader:
    def __init__(self, archive: Archive, order: Order, cursor: duck.Connection) -> None:
        self._archive = archive
        self._order = order
        self._cursor = cursor
        self.recordings: list[Recording] = []
        self._counts: Counter[str] = Counter()
        self._messages: dict[str, Problem] = {}
        self._unknown_types: set[int] = set()
        self._world_size = 0

    def read(self, process: str, scratch: Path) -> None:
        define_views(self._cursor, self._archive, process, scratch)
        self._keep("jax_launchers", "FROM _xla_launchers('jax_threads', 'jax_projected')")
        self._keep("jax_host_ranges", "FROM _xla_ranges('jax_host')")
        self._keep("jax_compiles", "FROM _xla_compile_ranges('jax_host_ranges')")
        self._keep(
            "jax_ranges", "FROM _xla_placed('jax_projected', 'jax_host_ranges', 'jax_launchers')"
        )
        self._keep("jax_thunks", "FROM _xla_leaf_thunks('jax_ranges')")
        devices = self._rows("FROM _xla_devices('jax_thunks', 'jax_launchers')")
        self._read_programs(process, devices)
        self._keep(
            "jax_modules",
            "FROM _xla_module_runs('jax_ranges', 'jax_thunks', 'jax_programs', 'jax_compiles')",
        )
        self._counts["cut_execution"] += len(self._rows("FROM jax_modules WHERE is_cut"))
        hosts = self._rows("SELECT value FROM jax_system WHERE name = 'Hostname'")
        for device in devices:
            self._write(process, device, hosts[0]["value"] if hosts else None)

    def problems(self) -> list[Problem]:
        found = list(self._messages.values())
        for code, (severity, noun, text) in _PROBLEMS.items():
            if count := self._counts[code]:
                if code == "unknown_element_type":
                    text += f" Its code: {', '.join(map(str, sorted(self._unknown_types)))}."
                found.append(Problem(severity, code, f"{counted(count, noun)} {text}", count))
        return found

    def _keep(self, name: str, query: str) -> None:
        self._cursor.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS {query}")

    def _rows(self, query: str) -> list[duck.Row]:
        return duck.records(self._cursor.sql(query))

    def _read_programs(self, process: str, devices: list[duck.Row]) -> None:
        from google.protobuf.message import DecodeError

        from ..hlo import Program

        programs, transfers, calls = [], [], []
        for used in self._rows("FROM _xla_used_programs('jax_thunks')"):
            member = self._archive.find_hlo(process, used["program_id"], used["program"])
            if not member:
                self._counts["no_hlo"] += 1
                continue
            content, names = io.BytesIO(), set(used.pop("hlo_ops"))
            self._archive.copy(member, content)
            try:
                program = Program(content.getvalue())
                found = program.transfers(names)
            except (DecodeError, LookupError, ValueError) as error:
                raise corrupt(f"{member} is not an HLO program") from error
            self._counts["unknown_element_type"] += bool(program.unknown_types)
            self._unknown_types |= program.unknown_types
            programs.append(used | {"fingerprint": program.fingerprint or None})
            for hlo_op, target in program.call_targets(names).items():
                calls.append({"program_id": used["program_id"], "hlo_op": hlo_op, "target": target})
            for hlo_op, transfer in found.items():
                self._world_size = max(self._world_size, sum(map(len, transfer.groups)))
                for device in devices:
                    row = vars(transfer) | used | {"hlo_op": hlo_op, "slot": device["slot"]}
                    own = sorted(next((g for g in transfer.groups if device["rank"] in g), []))
                    if own:
                        row |= {"process_group": format_ranges(own), "members": str(own)}
                    transfers.append({column: row.get(column) for column in _TRANSFER})
        self._keep("jax_programs", duck.rows_query(programs, _PROGRAM))
        self._keep("jax_transfers", duck.rows_query(transfers, _TRANSFER))
        self._keep("jax_calls", duck.rows_query(calls, _CALL))

    def _write(self, process: str, device: duck.Row, host: str | None) -> None:
        slot, folder = device["slot"], self._order.folder
        identity = f"{self._order.trace_id}{process}\0{slot}".encode(errors="replace")
        trace_id = hashlib.sha256(identity).hexdigest()[:12]
        part = folder / f"{trace_id}-0.parquet"
        query = (
            "FROM _xla_events('jax_modules', 'jax_thunks', 'jax_transfers', 'jax_calls', "
            f"'jax_programs', 'jax_compiles', '{trace_id}', {slot}, {device['device']}, "
            f"{duck.literal(device['pid'])}, {device['is_first']})"
        )
        parquet.write_query(self._cursor, TABLES["events"], query, part)
        gpus = self._rows("SELECT DISTINCT * FROM jax_devices WHERE id IS NOT NULL ORDER BY ALL")
        staged = StagedTrace(self._cursor, trace_id, folder, [part])
        recording, problems = staged.finish(
            "nsys_jax", {"deviceProperties": json.dumps(gpus)} if gpus else {}
        )
        recording.rank, recording.host = device["rank"], host
        recording.world_size = self._world_size or None
        self.recordings.append(recording)
        for problem in problems:
            if problem.code in _PROBLEMS:
                self._counts[problem.code] += problem.count
            else:
                self._messages.setdefault(problem.code, problem)


FORMAT = Format(
    lambda s: (
        s.head.startswith(b"PK") and isinstance(s.order.file, Path) and is_nsys_jax(s.order.file)
    ),
    _read,
    TRACE,
    claims_archive=is_nsys_jax,
)
