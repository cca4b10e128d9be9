"""PyTorch execution traces: their nodes, and the rank that each belongs to."""

import re

from ...runtime import duck
from ...warehouse import parquet
from ...warehouse.manifest import Problem, Recording, Run, Source
from ...warehouse.tables import TABLES
from .. import limits
from ..content import Content
from ..file_names import Evidence, rank_in
from ..json.chunk import Dialect
from ..json.document import read_document
from ..json.loose_metadata import find_array, whole_number
from ..limits import Unusable
from ..staged_trace import write_metadata
from ..workshop import Order, Workshop
from .format import Format, Kind, Sample, are_copies, give_rank, leave_out, skipped

_NODES = Dialect("nodes", "_execution_nodes", "_read_nodes", "_flatten_nodes", "execution_nodes")
# A larger number at the end of a name is a process id or a time.
_MOST_RANKS = 100_000
_UNTERMINATED = (
    "The execution trace was never closed, so its last nodes are missing; the whole ones were "
    "kept. Call the observer's unregister_callback() before the job exits."
)


def _recognises(sample: Sample) -> bool:
    head, content = sample.head, sample.content
    is_marked = re.search(rb'"schema"\s*:\s*"1\.|\|execution_(trace|graph)\||"ctrl_deps"', head)
    return bool(
        is_marked and head[:1] == b"{" and b'"nodes"' in head and find_array(content, "nodes")
    )


def _read(
    content: Content, order: Order, workshop: Workshop
) -> tuple[list[Recording], list[Problem]]:
    if re.search(rb'"(inclusive_dur|exclusive_dur)"', content.peek(1 << 20)):
        raise skipped("a linked trace. Give the execution trace that it was made from.", order)
    document = read_document(content, order, workshop, _NODES)
    if not document.parts:
        message = "Skipped: an execution trace with no nodes. Start its observer before the work."
        raise Unusable("no_nodes", message, "warning")
    count = f"SELECT count(*) FROM {duck.read_parquet(document.parts)}"
    [(nodes,)] = workshop.cursor().execute(count).fetchall()
    pid = whole_number(document.metadata.get("pid"), limits.LARGEST)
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


def _place(sources: list[Source], run: Run) -> None:
    for source in sources:
        pid = source.recordings[0].pid
        rank, how = _find_rank(pid, source.path, run)
        if rank is None:
            leave_out(
                source,
                f"Skipped: no one profiler trace here is of its process, {pid}. "
                "Add that trace, or put rank<N> in this file's name.",
            )
        else:
            give_rank(source, rank, how)


def _find_rank(pid: str | None, path: str, run: Run) -> tuple[int | None, str]:
    """By its process id among the run's profiler traces, else by its name, and which it was."""
    traces = [trace for trace in run.recordings() if trace.kind == "trace"]
    same_process = {trace.rank for trace in traces if trace.pid == pid}
    if len(same_process) == 1:
        return same_process.pop(), "process"
    # Containers on different hosts hand out the same process ids.
    ranks = same_process or {trace.rank for trace in traces}
    number = rank_in(path, Evidence.TRAILING)
    if rank_in(path, Evidence.STATED) is not None or number in ranks:
        return number, "file_name"
    if ranks:
        return ranks.pop() if len(ranks) == 1 else None, "assigned"
    return number if number and number < _MOST_RANKS else 0, "assigned"


FORMAT = Format(_recognises, _read, Kind("execution", None, _place, are_copies), "execution traces")
