"""Nsight Systems SQLite exports: a trace for each process, or for each of its GPUs if they are
peers, in the shape of PyTorch's."""

import json
import re
import shlex
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from ....runtime import duck, storage
from ....runtime.text import counted
from ....warehouse.manifest import Problem, Recording
from ...content import Content
from ...limits import Unusable
from ...staged_trace import Remedies, StagedTrace, for_whole_file
from ...workshop import Order, Workshop
from ..format import Format, Sample, refused, skipped
from ..traces import TRACE
from .tables import Export, drop_copies

_SQLITE = b"SQLite format 3\0"
_MACROS = ("vocabulary/_formats", "_nsight_events", "_nsight_gpus", "_trace_audit")
# Under mpirun, every process inherits the SLURM_PROCID of the batch script.
_RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")
_VERSIONS = {
    "nsight_version": ("META_DATA_EXPORT", "EXPORT_PRODUCT_VERSION"),
    "cuda_driver_version": ("TARGET_INFO_SYSTEM_ENV", "CudaDriverVersion"),
}
_REMEDIES = Remedies(
    "their calls were not traced", "For a GPU job, profile with nsys profile --trace=cuda,nvtx."
)


def _is_report(sample: Sample) -> bool:
    is_named_so = sample.order.name.endswith(".nsys-rep")
    return sample.head.startswith(b"NVIDIA Tegra Profiler Report") or is_named_so


def _needs_export(order: Order) -> Unusable:
    exported = order.path.removesuffix(Path(order.path).suffix) + ".sqlite"
    if not order.is_named and not order.archive and storage.exists(exported):
        return Unusable("skipped", "Skipped: its SQLite export is read instead.", "note")
    return Unusable(
        "needs_export",
        "Not loaded: only Nsight Systems reads this format. Run "
        f"`nsys export --type sqlite {shlex.quote(order.name)}` and give the .sqlite file.",
    )


def _read(
    content: Content, order: Order, workshop: Workshop
) -> tuple[list[Recording], list[Problem]]:
    try:
        with _as_file(content, order.local_file) as path, closing(Export(path)) as export:
            if not export.is_nsight():
                raise skipped("a SQLite database, but not an Nsight Systems export.", order)
            export.copy_to(workshop.cursor(), lambda: workshop.on_read(0))
            return _stage(export, order, workshop.cursor(*_MACROS))
    except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite quotes a damaged schema.
        raise _corrupt(f"SQLite cannot read it ({str(error)[:100]})") from error
    finally:
        drop_copies(workshop.cursor())


@contextmanager
def _as_file(content: Content, source: Path) -> Iterator[Path]:
    with source.open("rb") as file:
        is_plain = file.read(len(_SQLITE)) == _SQLITE
    if is_plain:
        yield source
        return
    # Not in the warehouse's staging folder: the copy holds the job's environment.
    with tempfile.TemporaryDirectory(prefix="tracelake-") as folder:
        path = Path(folder) / "export.sqlite"
        with path.open("wb") as copy:
            copy.writelines(iter(content.read, b""))
        if content.damage:
            raise _corrupt(content.damage)
        yield path


def _stage(
    export: Export, order: Order, cursor: duck.Connection
) -> tuple[list[Recording], list[Problem]]:
    processes = duck.records(cursor.sql("FROM _nsys_processes('nsys_')"))
    if not processes:
        raise Unusable(
            "no_events",
            "Not loaded: the export holds no CUDA or NVTX events. "
            "Record with nsys profile --trace=cuda,nvtx.",
        )
    # Launchers and data loaders are not ranks.
    workers = [process for process in processes if process["has_gpu_work"]] or processes
    host = export.setting("TARGET_INFO_SYSTEM_ENV", "Hostname")
    versions = {key: export.setting(*place) for key, place in _VERSIONS.items()}
    metadata = {key: json.dumps(version) for key, version in versions.items() if version}
    recordings, problems = [], _omissions(processes, workers)
    for place, (process, rank) in enumerate(zip(workers, _ranks(export, workers), strict=True)):
        query = f"FROM _nsys_devices('nsys_', {process['pid']})"
        [(devices,)] = cursor.execute(query).fetchall()
        for part in _parts(cursor, process, rank, f"{order.trace_id}p{place}"):
            trace = StagedTrace.of_query(cursor, part.trace_id, order.folder, part.query)
            trace.remedies = _REMEDIES
            recording, found = trace.finish(
                "nsight_sqlite", metadata | ({"deviceProperties": devices} if devices else {})
            )
            recording.rank, recording.host, recording.pid = part.rank, host or None, part.pid
            recordings.append(recording)
            problems += found
    return recordings, for_whole_file(problems)


class _Part(NamedTuple):
    trace_id: str
    query: str
    rank: int | None
    pid: str


def _parts(
    cursor: duck.Connection, process: duck.Row, rank: int | None, trace_id: str
) -> Iterator[_Part]:
    events = f"FROM _nsys_events('nsys_', {process['process']}, {duck.literal(trace_id)})"
    peers = f"FROM _nsys_peer_gpus('nsys_', {process['process']})"
    cursor.execute(f"CREATE OR REPLACE TEMP TABLE nsys_peers AS {peers}")
    gpus = duck.records(cursor.execute("FROM nsys_peers"))
    if not gpus:
        yield _Part(trace_id, events, rank, str(process["pid"]))
        return
    cursor.execute(f"CREATE OR REPLACE TEMP TABLE nsys_events AS {events}")
    are_stated = len({gpu["xla_rank"] for gpu in gpus} - {None}) == len(gpus)
    for place, gpu in enumerate(gpus):
        own_id, device = f"{trace_id}g{place}", gpu["device"]
        query = f"FROM _nsys_one_gpu('nsys_events', 'nsys_peers', {device}, {duck.literal(own_id)})"
        own_rank = gpu["xla_rank"] if are_stated else None
        yield _Part(own_id, query, own_rank, f"{process['pid']}/{device}")
    cursor.execute("DROP TABLE nsys_events")


def _ranks(export: Export, processes: list[duck.Row]) -> list[int | None]:
    """Stated ranks count only if every process has one of its own."""
    for column in ("mpi_rank", "xla_rank"):
        ranks = [process[column] for process in processes]
        if len(set(ranks) - {None}) == len(ranks):
            return ranks
    # The environment is that of the launched command, so it cannot tell processes apart.
    for variable in _RANK_VARIABLES if len(processes) == 1 else ():
        stated = export.setting(
            "META_DATA_CAPTURE", "PROCESS_0:ENVIRONMENT_VARIABLE", f"{variable}=*"
        )
        if match := re.fullmatch(r'\w+="?([0-9]{1,9})"?', stated or ""):
            return [int(match[1])]
    return [None] * len(processes)


def _omissions(processes: list[duck.Row], workers: list[duck.Row]) -> list[Problem]:
    problems = []
    if events := sum(p["events"] for p in processes) - sum(p["events"] for p in workers):
        message = f"Left out: {counted(events, 'event')} of processes that ran nothing on a GPU."
        problems.append(Problem("note", "host_only_process", message, events))
    if graphs := sum(process["graphs"] for process in workers):
        message = (
            f"Kernels inside CUDA graphs were not recorded, so {counted(graphs, 'graph run')} "
            "became one compute kernel each. Record with --cuda-graph-trace=node."
        )
        problems.append(Problem("warning", "whole_graphs", message, graphs))
    return problems


def _corrupt(cause: str) -> Unusable:
    return Unusable("corrupt_file", f"Not loaded: {cause}. Export or copy it again.")


EXPORT = Format(
    lambda s: s.head.startswith(_SQLITE), _read, TRACE, "Nsight Systems profiles", needs_file=True
)
REPORT = refused(_is_report, _needs_export)
