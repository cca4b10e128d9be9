"""Files that tell again what a fuller file of the run has recorded."""

import re
from collections.abc import Iterable

from ...warehouse.manifest import Problem, Recording, Source

#: The `rank_source` of a rank's part of a merged file.
MERGED = "merged"
#: The profiler's base time is a multiple of this, and a merger may have dropped it.
_BASE_PERIOD_NS = 7_889_238 * 10**9
#: The path of a lesser file, and that of the fuller one. Their first groups must agree.
_LESSER_AND_FULLER = (
    (re.compile(r"(.*)\.trace\.json(\.gz)?"), re.compile(r"(.*)\.xplane\.pb(\.\w+)?")),
    (
        re.compile(r"(.*[/!])perfetto_trace\.json(\.gz)?"),
        re.compile(r"(.*[/!]).*\.xplane\.pb(\.\w+)?"),
    ),
    (
        re.compile(r"(.*_ascend_pt/)PROF_.*"),
        re.compile(r"(.*_ascend_pt/).*trace_view\.json(\.\w+)?"),
    ),
)


def drop_copies(sources: Iterable[Source]) -> None:
    """Whichever came first, so that the order of ingests does not matter."""
    loaded = [s for s in sources if s.recordings and s.recordings[0].kind == "trace"]
    for lesser, fuller in _LESSER_AND_FULLER:
        originals = {match[1]: s for s in loaded if (match := fuller.fullmatch(s.path))}
        for source in loaded if originals else []:
            if (match := lesser.fullmatch(source.path)) and match[1] in originals:
                _keep(source, [], f"{originals[match[1]].path} holds the same recording")
    own = [r for source in loaded for r in source.recordings if r.rank_source != MERGED]
    for source in loaded:
        if source.recordings and source.recordings[0].rank_source == MERGED:
            rest = [part for part in source.recordings if not any(_is_part(part, r) for r in own)]
            _keep(source, rest, "its ranks are read from their own files, where those are here")


def is_with_counters(path: str, other: str) -> bool:
    """Whether one is the copy that HTA writes beside the other."""
    return path.replace("_with_counters.", ".") == other.replace("_with_counters.", ".")


def _keep(source: Source, recordings: list[Recording], reason: str) -> None:
    if len(recordings) < len(source.recordings):
        others = [p for p in source.problems if recordings and p.code != "duplicate"]
        source.recordings = recordings
        source.problems = [*others, Problem("note", "duplicate", f"Counted once: {reason}.")]


def _is_part(part: Recording, own: Recording) -> bool:
    if part.start_ns is None or part.end_ns is None or own.start_ns is None or own.end_ns is None:
        return False
    shift_ns = round((own.start_ns - part.start_ns) / _BASE_PERIOD_NS) * _BASE_PERIOD_NS
    if (part.pid, part.end_ns + shift_ns) == (own.pid, own.end_ns):
        return True  # A merger numbers the ranks that it was given from 0.
    return (
        part.rank == own.rank
        and part.start_ns + shift_ns <= (own.last_start_ns or 0)
        and own.start_ns <= (part.last_start_ns or 0) + shift_ns
    )
