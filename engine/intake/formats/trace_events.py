"""Reading one whole trace: its metadata, then its events."""

import re

from ...warehouse.manifest import Problem, Recording
from .. import limits
from ..content import Content
from ..json.chunk import Dialect
from ..json.document import read_document
from ..json.loose_metadata import Metadata, whole_number
from ..staged_trace import StagedTrace
from ..workshop import Order, Workshop

# The name that `tensorboard_trace_handler` gives when no worker name is chosen.
_HOST_AND_PID = re.compile(r"(?!rank_|worker)([A-Za-z0-9][\w.-]*)_\d{3,}\.\d{13,}\.pt\.trace\.json")
_LATEST_NS = 2**62


TRACE_EVENTS = Dialect("traceEvents", "_trace_events", "_read_chunk", "_flatten", "events")


def read_trace(
    content: Content, order: Order, workshop: Workshop
) -> tuple[list[Recording], list[Problem]]:
    document = read_document(content, order, workshop, TRACE_EVENTS, _base_ns)
    metadata = document.metadata
    trace = StagedTrace(
        workshop.cursor("_trace_audit"), order.trace_id, order.folder, document.parts
    )
    trace.settle_times(document.assumed_base_ns, _base_ns(metadata))
    is_kineto = "schemaVersion" in metadata.values or trace.has_kineto_events()
    recording, problems = trace.finish("kineto" if is_kineto else "chrome", metadata.values)
    _identify(recording, metadata, order.name)
    return [recording], document.problems + problems


def _base_ns(metadata: Metadata) -> int:
    stated = metadata.get("baseTimeNanoseconds")
    if isinstance(stated, float) and 0 <= stated < _LATEST_NS:
        return round(stated / 1e9) * 10**9  # Re-saved as a double; the base is in whole seconds.
    return whole_number(stated, _LATEST_NS) or 0


def _identify(recording: Recording, metadata: Metadata, file_name: str) -> None:
    distributed = metadata.get("distributedInfo")
    if isinstance(distributed, dict):
        recording.rank = whole_number(distributed.get("rank"), limits.RANK)
        recording.world_size = whole_number(distributed.get("world_size"), limits.RANK) or None
    host, named = metadata.get("host_name"), _HOST_AND_PID.match(file_name)
    recording.host = host if isinstance(host, str) and host else named and named[1]
