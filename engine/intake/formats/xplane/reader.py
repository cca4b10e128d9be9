"""From one host's XSpace to a trace for each of its GPUs. `sql/ingest/_xplane_*.sql` do the work
on events; this adds what only the HLO knows."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ....runtime import duck
from ....runtime.text import counted, format_ranges
from ....warehouse.manifest import Problem, Recording
from ... import limits
from ...content import Content
from ...json.streaming import batches
from ...staged_trace import Remedies, StagedTrace, for_whole_file
from ...workshop import Order, Workshop
from ..format import Format, Sample
from ..traces import TRACE

if TYPE_CHECKING:
    from .space import Space

_VOCABULARY = ("vocabulary/_xplane_names", "vocabulary/_comm_kernels")
_MACROS = (*_VOCABULARY, "_xplane_spans", "_xplane_events", "_trace_audit")
# There is no magic number: this is the first plane's length, perhaps its id, and its name.
_NUMBER = rb"[\x80-\xff]{0,9}[\x00-\x7f]"
_OPENING = re.compile(rb"\n%s(\x08%s)?\x12%s(/host:|/device:|Task Env)" % ((_NUMBER,) * 3))
_TRANSFER = {
    **{"device": "INTEGER", "program_id": "BIGINT", "hlo_op": "VARCHAR", "collective": "VARCHAR"},
    **{"message_bytes": "BIGINT", "buffer_bytes": "BIGINT", "group_size": "INTEGER"},
    **{"process_group": "VARCHAR"},
}
_REMEDIES = Remedies(
    "their calls were not traced", "For a GPU job, check that JAX can load CUPTI or ROCm's tracer."
)


def _recognises(sample: Sample) -> object:
    return _OPENING.match(sample.content.peek(64))


def _read(
    content: Content, order: Order, workshop: Workshop
) -> tuple[list[Recording], list[Problem]]:
    from .space import SPAN

    space, cursor = _decoded(content), workshop.cursor(*_MACROS)
    duck.fill(cursor, "xplane", _watched(batches(space.spans()), workshop), SPAN)
    for table, query in {
        "xplane": "_xplane_spans('xplane')",
        "xplane_homes": "_xplane_homes('xplane')",
        "xplane_work": "_xplane_work('xplane', 'xplane_homes')",
    }.items():
        cursor.execute(f"CREATE OR REPLACE TEMP TABLE {table} AS FROM {query}")
    problems = _omissions(space) + _describe_transfers(space, cursor)
    used = cursor.execute("SELECT DISTINCT owner FROM xplane_work ORDER BY ALL").fetchall()
    recordings = []
    for place, (device,) in enumerate(used or [(None,)]):
        trace_id = f"{order.trace_id}g{place}"
        arguments = map(duck.literal, [trace_id, device, space.pid, not place])
        tables = "'xplane', 'xplane_homes', 'xplane_work', 'xplane_transfers'"
        query = f"FROM _xplane_events({tables}, {', '.join(arguments)})"
        trace = StagedTrace.of_query(cursor, trace_id, order.folder, query)
        trace.remedies = _REMEDIES
        recording, found = trace.finish("xplane", _devices(space, device))
        recording.host = space.host
        recording.pid = space.pid if device is None else f"{space.pid}/{device}"
        recordings.append(recording)
        problems += found
    cursor.execute("DROP TABLE xplane; DROP TABLE xplane_work")
    return recordings, for_whole_file(problems)


def _watched(rows: Iterator[list[duck.Row]], workshop: Workshop) -> Iterator[list[duck.Row]]:
    for batch in rows:
        workshop.on_read(0)
        yield batch


def _decoded(content: Content) -> "Space":
    from google.protobuf.message import DecodeError

    from .space import Space

    data = content.whole(limits.XPLANE_BYTES, "the profile")
    try:
        space = Space(data)
    except DecodeError:
        space = None
    if not space or content.damage:
        cause = content.damage or "the profile is cut short or corrupt"
        raise limits.Unusable("corrupt_file", f"Not loaded: {cause}. Export or copy it again.")
    return space


def _omissions(space: "Space") -> list[Problem]:
    problems = []
    if count := sum(space.unread.values()):
        message = (
            f"Left out: {counted(count, 'event')} of {min(space.unread)[:40]} and its like. Only "
            "the host and GPUs are read; use XProf for the rest."
        )
        problems.append(Problem("warning", "unread_planes", message, count))
    if space.complaints:
        message = f"The profiler reported: {space.complaints[0][:300]}"
        problems.append(Problem("warning", "profiler_warning", message, len(space.complaints)))
    return problems


def _describe_transfers(space: "Space", cursor: duck.Connection) -> list[Problem]:
    from google.protobuf.message import DecodeError

    from ..hlo import Program

    programs, rows, unknown = space.programs(), [], 0
    for program_id, names in cursor.execute("FROM _xplane_collectives('xplane_work')").fetchall():
        try:
            transfers = Program(programs[program_id]).transfers(set(names))
        except (DecodeError, LookupError, ValueError):
            unknown += 1
            continue
        for hlo_op, transfer in transfers.items():
            for device in space.gpus:
                group = _group_of(device, transfer.groups, space)
                row = vars(transfer) | {"process_group": group, "device": device}
                row |= {"program_id": program_id, "hlo_op": hlo_op}
                rows.append({column: row[column] for column in _TRANSFER})
    duck.fill(cursor, "xplane_transfers", [rows], _TRANSFER)
    message = (
        f"{counted(unknown, 'program')} with collectives but without readable HLO, so those have "
        "no size or group. Leave enable_hlo_proto on."
    )
    return [Problem("warning", "no_hlo", message, unknown)] if unknown else []


def _group_of(device: int, groups: Sequence[Sequence[int]], space: "Space") -> str:
    """A name that its members agree on, though no host knows which of the job's devices it has."""
    per_host = max(space.gpus) + 1
    own = [group for group in groups if any(id_ % per_host == device for id_ in group)]
    if len(own) <= 1:
        return format_ranges(own[0]) if own else "all"
    places = {format_ranges(id_ % per_host for id_ in group) for group in own}
    if len(places) == 1 and all(len({id_ // per_host for id_ in group}) == 1 for group in own):
        return f"{space.host}:{places.pop()}"
    return f"unknown, of {space.host}:{device}"


def _devices(space: "Space", device: int | None) -> dict[str, str]:
    if device is None:
        return {}
    stats = space.gpus[device].stats
    names = {"name": "gpu_device_name", "totalGlobalMem": "memory_size", "numSms": "core_count"}
    names |= {"computeMajor": "compute_cap_major", "computeMinor": "compute_cap_minor"}
    properties = {"id": device} | {ours: stats.get(theirs) for ours, theirs in names.items()}
    return {"deviceProperties": json.dumps([properties], default=repr)}


FORMAT = Format(_recognises, _read, TRACE, "JAX profiles")
