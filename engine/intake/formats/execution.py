"""PyTorch execution traces: their nodes, and the rank that each belongs to."""

import re
from pathlib import PurePath

from ...runtime import duck
from ...warehouse import parquet
from ...warehouse.manifest import Problem, Recording, Run
from ...warehouse.tables import TABLES
from ..content import Content
from ..json.chunk import Dialect
from ..json.document import read_document
from ..json.loose_metadata import find_array, whole_number
from ..limits import Unusable
from ..staged_trace import write_metadata
from ..workshop import Order, Workshop

_NODES = Dialect("nodes", "_execution_nodes", "_read_nodes", "_flatten_nodes", "execution_nodes")
_UNTERMINATED = (
    "The execution trace was never closed, so its last nodes are missing; the whole ones were "
    "kept. Call the observer's unregister_callback() before the job exits."
)


def is_execution_trace(content: Content, head: bytes) -> bool:
    is_marked = re.search(rb'"schema"\s*:\s*"1\.|\|execution_(trace|graph)\||"ctrl_deps"', head)
    return bool(
        is_marked and head[:1] == b"{" and b'"nodes"' in head and find_array(content, "nodes")
    )


def read_execution_trace(
    content: Content, order: Order, workshop: Workshop
) -> tuple[list[Recording], list[Problem]]:
    if re.search(rb'"(inclusive_dur|exclusive_dur)"', content.peek(1 << 20)):
        message = "Skipped: a linked trace. Give the execution trace that it was made from."
        raise Unusable("skipped", message, "warning" if order.is_named else "note")
    document = read_document(content, order, workshop, _NODES)
    if not document.parts:
        message = "Skipped: an execution trace with no nodes. Start its observer before the work."
        raise Unusable("no_nodes", message, "warning")
    count = f"SELECT count(*) FROM {duck.read_parquet(document.parts)}"
    [(nodes,)] = workshop.cursor().execute(count).fetchall()
    pid = whole_number(document.metadata.get("pid"), 2**62)
    recording = Recording(order.trace_id, "execution_trace", "execution", row_count=nodes)
    recording.pid = None if pid is None else str(pid)
    recording.files = [parquet.seal(TABLES[_NODES.table], part) for part in document.parts]
    recording.files += write_metadata(
        workshop.cursor(), order.trace_id, order.folder, document.metadata.values
    )
    for problem in document.problems:
        if problem.code == "truncated" and not content.damage:
            problem.message = _UNTERMINATED
    return [recording], document.problems


def find_rank(recording: Recording, path: str, run: Run) -> tuple[int | None, str]:
    """By its process id among the run's profiler traces, else by its name, and which it was."""
    traces = [trace for trace in run.recordings() if trace.kind == "trace"]
    same_process = {trace.rank for trace in traces if trace.pid == recording.pid}
    if len(same_process) == 1:
        return same_process.pop(), "process"
    name = re.sub(r"\d+\.\d+\.\d+", "", PurePath(path).name)  # A version is no rank.
    stated = re.findall(r"(?i)rank[-_]?([0-9]{1,9})(?![0-9])", name)
    numbers = [int(n) for n in stated or re.findall(r"[-_.a-z]([0-9]{1,5})\.[a-z]", name)[-1:]]
    ranks = same_process or {trace.rank for trace in traces}
    # Containers on different hosts hand out the same process ids.
    if numbers and (stated or numbers[-1] in ranks):
        return numbers[-1], "file_name"
    if len(ranks) == 1:
        return ranks.pop(), "assigned"
    return (None if ranks else numbers[-1] if numbers else 0), "assigned"
