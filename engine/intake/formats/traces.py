"""What every format of timeline shares: how a trace gets its rank."""

from functools import cache
from itertools import count

from ...runtime import duck
from ...runtime.text import format_ranges, numbered
from ...warehouse.manifest import Problem, Recording, Run, Source
from ..file_names import Evidence
from .ascend import take_stated_ranks
from .copies import MERGED, drop_copies
from .format import Kind, leave_out

ODD_RANK = "odd_rank"


def _number_processes(sources: list[Source], run: Run) -> None:
    """By host, then pid, unless other traces know their ranks."""
    replaced = {source.path for source in sources}
    drop_copies([*(s for s in run.sources.values() if s.path not in replaced), *sources])
    for source in sources:
        if odd := [problem for problem in source.problems if problem.code == ODD_RANK]:
            remedy = "Give --rank, or put rank<N> in its name."
            message = f"Not loaded: {odd[0].message.partition('. ')[0].lower()}. {remedy}"
            source.recordings, source.problems = [], [Problem("error", ODD_RANK, message)]
    sources = [source for source in sources if source.recordings]
    others = [source for source in run.sources.values() if source.path not in replaced]
    traces = [r for source in others for r in source.recordings if r.kind == TRACE.name]
    if all(t.rank_source != "assigned" for t in traces) and take_stated_ranks(sources, run):
        return
    if any(trace.rank_source != "assigned" for trace in traces):
        for source in sources:
            leave_out(
                source,
                "Skipped: it states no rank, and other traces here do. To load it, ingest it "
                "alone, or with --run and an unused --rank.",
            )
        return
    ranks = {_process(trace): trace.rank for trace in traces}
    taken = set(ranks.values())
    processes = {_process(r) for source in sources for r in source.recordings} - set(ranks)
    ranks |= zip(sorted(processes), (n for n in count() if n not in taken), strict=False)
    for source in sources:
        for recording in source.recordings:
            recording.rank, recording.rank_source = ranks[_process(recording)], "assigned"
        if len(ranks) > 1:
            source.problems.append(_numbered(source))


def _numbered(source: Source) -> Problem:
    given = format_ranges(r.rank or 0 for r in source.recordings)
    if source.recordings[0].format == "xplane":
        held = numbered("rank", [r.rank or 0 for r in source.recordings])
        message = (
            "Each GPU, or each process without one, is a rank. They are numbered by host name, "
            f"then GPU or pid, which may not be JAX's order: this holds {held}."
        )
        return Problem("note", "rank_assigned", message)
    remedy = (
        f"is rank {given}. Put rank<N> in the file names to choose."
        if len(source.recordings) == 1
        else f"holds ranks {given}. To choose the first, ingest it with --rank."
    )
    message = f"No file states a rank, so processes were numbered by host, then pid: this {remedy}"
    return Problem("warning", "rank_assigned", message)


def _process(recording: Recording) -> tuple[str, int, str]:
    pid = recording.pid or ""
    return recording.host or "", len(pid), pid


def _are_rivals(source: Source, a: Recording, other: Source, b: Recording) -> bool:
    if (a.rank_source == MERGED) != (b.rank_source == MERGED):
        return False  # `drop_copies` decides between them.
    is_copy = source.digest == other.digest
    return _at_same_time(a, b) and (is_copy or not _are_replicas(source.path, other.path))


def _are_replicas(path: str, other_path: str) -> bool:
    one, other = (f"_named_replica({duck.literal(name)})" for name in (path, other_path))
    [(differ,)] = _vocabulary().cursor().execute(f"SELECT {one} <> {other}").fetchall()
    return bool(differ)


@cache
def _vocabulary() -> duck.Connection:
    return duck.scratch(duck.macros_of("vocabulary/_serving"))


def _at_same_time(a: Recording, b: Recording) -> bool:
    # By starts alone: one wrongly long kernel must not reach into the next profiling cycle.
    if a.start_ns is None or b.start_ns is None or a.start_ns == b.start_ns:
        return True
    return a.start_ns < (b.last_start_ns or 0) and b.start_ns < (a.last_start_ns or 0)


TRACE = Kind(
    "trace",
    Evidence.STATED,
    _number_processes,
    _are_rivals,
    states_rank=True,
    settle=lambda run: drop_copies(run.sources.values()),
)
