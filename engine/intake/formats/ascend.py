"""The Trace Event files of Ascend's profiler, whose device tasks are known by their process."""

import re

from ...runtime import duck
from ...warehouse.manifest import Problem, Recording, Run, Source
from ..file_names import Evidence, rank_in
from ..json.loose_metadata import Metadata
from ..staged_trace import Remedies, StagedTrace
from ..workshop import Order, Workshop
from .format import give_rank

_MACROS = ("vocabulary/_ascend_names", "_ascend_events")
_REMEDIES = Remedies(no_gpu="Profile with ProfilerActivity.NPU.")
# Every rank's file has the same name, in a folder named after the worker: by default host and pid.
_WORKER = re.compile(r"([^/!]+?)(?:_\d+)?_\d+_ascend_pt/")
_RANK_FILE = re.compile(r"(.*_ascend_pt/)profiler_info_(\d{1,7})\.json")


def is_ascend(workshop: Workshop) -> bool:
    """Of the trace that this thread has just staged."""
    cursor = workshop.cursor(*_MACROS)
    cursor.execute("CREATE OR REPLACE TEMP TABLE processes AS FROM _ascend_processes('staged')")
    return bool(cursor.execute("FROM processes WHERE part IN ('tasks', 'runtime')").fetchall())


def finish(
    trace: StagedTrace, metadata: Metadata, order: Order, workshop: Workshop
) -> tuple[Recording, list[Problem]]:
    cursor = workshop.cursor(*_MACROS)
    cursor.execute("CREATE OR REPLACE TEMP TABLE links AS FROM _ascend_links('staged')")
    cursor.execute("CREATE OR REPLACE TEMP TABLE groups AS FROM _ascend_groups('staged')")
    [(pid,)] = cursor.execute("SELECT mode(pid) FROM staged WHERE category = 'cpu_op'").fetchall()
    tables = "'part', 'processes', 'groups', 'links'"
    trace.rewrite(f"FROM _ascend_events({tables}, {duck.literal(pid)})")
    trace.remedies = _REMEDIES
    recording, problems = trace.finish("ascend", metadata.values)
    if worker := _WORKER.search(order.path):
        recording.rank = rank_in(worker[0], Evidence.STATED)
        if recording.rank is None:
            recording.host = worker[1]
        else:
            recording.rank_source = "file_name"
    return recording, problems


def take_stated_ranks(sources: list[Source], run: Run) -> bool:
    """The profiler puts the rank only in the name of another file in the trace's folder.

    They are taken only if each process has one of its own, as otherwise some would be left out.
    """
    stated = {m[1]: int(m[2]) for path in run.sources if (m := _RANK_FILE.fullmatch(path))}
    ranks = [stated.get("".join(s.path.rpartition("_ascend_pt/")[:2])) for s in sources]
    known = [
        (source, rank) for source, rank in zip(sources, ranks, strict=True) if rank is not None
    ]
    claims = {(s.recordings[0].host, s.recordings[0].pid, rank) for s, rank in known}
    if len(known) < len(sources) or len(claims) > len(set(ranks)):
        return False
    for source, rank in known:
        give_rank(source, rank, "file_name")
    return True
