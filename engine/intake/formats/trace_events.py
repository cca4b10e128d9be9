"""Traces in the Trace Event format, such as the PyTorch profiler's."""

import re
from collections.abc import Iterator

from ...runtime.text import counted
from ...warehouse.manifest import Problem, Recording
from .. import limits
from ..content import Content
from ..json.chunk import Dialect
from ..json.document import read_document
from ..json.loose_metadata import Metadata, find_array, whole_number
from ..staged_trace import Remedies, StagedTrace
from ..workshop import Order, Workshop
from . import ascend, merged
from .format import Format, Sample, refused
from .traces import ODD_RANK, TRACE

# The name that `tensorboard_trace_handler` gives when no worker name is chosen.
_HOST_AND_PID = re.compile(r"(?!rank_|worker)([A-Za-z0-9][\w.-]*)_\d{3,}\.\d{13,}\.pt\.trace\.json")
_EVENT_LINES = re.compile(
    rb'\{(?![^\r\n]*"traceEvents")(?=[^\r\n]*"ph"\s*:)[^\r\n]*\}[ \t]*[\r\n]\s*\{'
)
_OTHER_TOOL = "It seems to be another tool's trace: its spans are read, and advice is for PyTorch."

TRACE_EVENTS = Dialect(
    "traceEvents", "_trace_events", "_read_chunk", "_flatten", "events", "_flatten_scanned"
)


def _read(
    content: Content, order: Order, workshop: Workshop
) -> tuple[list[Recording], list[Problem]]:
    document = read_document(content, order, workshop, TRACE_EVENTS, _base_ns)
    metadata = document.metadata
    cursor = workshop.cursor("_trace_audit", "_merged_traces")
    if merged.is_merged(cursor, document.parts):
        recordings, problems = merged.split(cursor, document, order, _base_ns(metadata))
        return recordings, document.problems + problems
    trace = StagedTrace(cursor, order.trace_id, order.folder, document.parts)
    trace.settle_times(document.assumed_base_ns, _base_ns(metadata))
    if not trace.has_gpu_events() and ascend.is_ascend(workshop):
        recording, problems = ascend.finish(trace, metadata, order, workshop)
        return [recording], document.problems + problems
    is_kineto = "schemaVersion" in metadata.values or trace.has_kineto_events()
    if "highres-ticks" in metadata.values.get("metadata", ""):
        trace.remedies = Remedies(no_gpu="For a GPU job, give the .xplane.pb that JAX wrote too.")
    elif not is_kineto:
        trace.remedies = Remedies(no_gpu=_OTHER_TOOL)
    recording, problems = trace.finish("kineto" if is_kineto else "chrome", metadata.values)
    problems += _identify(recording, metadata, order.name)
    return [recording], document.problems + problems


def _read_lines(
    content: Content, order: Order, workshop: Workshop
) -> tuple[list[Recording], list[Problem]]:
    content.rewrite(_as_array)
    return _read(content, order, workshop)


def _as_array(blocks: Iterator[bytes]) -> Iterator[bytes]:
    carried = b"["
    for block in blocks:
        # The last byte waits, as it may be the line's end before the next block's first event.
        text = carried + (block.lstrip() if carried == b"[" else block)
        text = text.replace(b"\r{", b"\n{").replace(b"\n{", b",\n{")
        yield text[:-1]
        carried = text[-1:]
    yield carried + (b"]" if text.rstrip().endswith(b"}") or text.isspace() else b"")


def _base_ns(metadata: Metadata) -> int:
    stated = metadata.get("baseTimeNanoseconds")
    if isinstance(stated, float) and 0 <= stated < limits.LARGEST:
        return round(stated / 1e9) * 10**9  # Re-saved as a double; the base is in whole seconds.
    return whole_number(stated, limits.LARGEST) or 0


def _identify(recording: Recording, metadata: Metadata, file_name: str) -> list[Problem]:
    host, named = metadata.get("host_name"), _HOST_AND_PID.match(file_name)
    recording.host = host if isinstance(host, str) and host else named and named[1]
    stated = metadata.get("distributedInfo")
    if not isinstance(stated, dict):
        return []
    recording.rank = whole_number(stated.get("rank"), limits.RANK)
    recording.world_size = whole_number(stated.get("world_size"), limits.RANK) or None
    groups = stated["pg_config"] if isinstance(stated.get("pg_config"), list) else []
    sizes = [stated.get("world_size"), *(g.get("pg_size") for g in groups if isinstance(g, dict))]
    problems = []
    if _is_odd(stated.get("rank")):
        message = f"No job has the rank that it states ({str(stated['rank'])[:30]})."
        problems.append(Problem("warning", ODD_RANK, f"{message} Check the writer of the file."))
    if count := sum(map(_is_odd, sizes)):
        message = (
            f"{counted(count, 'size')} of the job or a group cannot be true, and read as unknown."
        )
        problems.append(
            Problem("warning", "odd_group_size", f"{message} Check the writer of the file.", count)
        )
    return problems


def _is_odd(stated: object) -> bool:
    return stated is not None and whole_number(stated, limits.RANK) is None


def _is_json(sample: Sample) -> object:
    """A header may have lost its opening, but code and logs that quote a trace are not one."""
    is_named_so = re.search(r"(?i)\.json(\.\w+)?$", sample.order.path)
    return sample.head.startswith((b"{", b'"')) or is_named_so


def _is_bare_array(sample: Sample) -> bool:
    return sample.head.startswith(b"[") and b'"ph"' in sample.head


FORMAT = Format(
    lambda s: _is_bare_array(s) or (_is_json(s) and find_array(s.content, "traceEvents")),
    _read,
    TRACE,
    "PyTorch profiler traces",
)
LINES = Format(lambda s: _EVENT_LINES.match(s.head), _read_lines, TRACE)
LEGACY = refused(
    lambda s: _is_bare_array(s) and re.search(rb'"pid"\s*:\s*"CPU functions"', s.head),
    lambda _: limits.Unusable(
        "legacy_profiler",
        "Not loaded: this is the legacy autograd profiler's format, which has no kernels. "
        "Record with torch.profiler.",
    ),
)
HEADER_ONLY = refused(
    lambda s: _is_json(s) and re.search(rb'"(?:deviceProperties|distributedInfo)"\s*:', s.head),
    lambda _: limits.Unusable(
        "no_events", "Not loaded: the trace ends before its events. Export or copy it again."
    ),
)
