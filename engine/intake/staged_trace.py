"""The last step for a trace of any format: correct it as a whole, audit it and seal its files."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..runtime import duck
from ..runtime.text import counted
from ..warehouse import parquet
from ..warehouse.manifest import DataFile, Problem, Recording
from ..warehouse.tables import TABLES
from .limits import Unusable

# An event at time 0 that ends this many trace lengths before any other lost its real start.
_STRAY_DISTANCE = 10


@dataclass(frozen=True)
class Remedies:
    """What to say of a recording that lacks something, in the words of its profiler."""

    no_launch: str = "ProfilerActivity.CPU was off"
    no_gpu: str = "For a GPU job, profile with ProfilerActivity.CUDA."


class StagedTrace:
    def __init__(
        self, cursor: duck.Connection, trace_id: str, folder: Path, parts: list[Path]
    ) -> None:
        self.remedies = Remedies()
        self._cursor = cursor
        self._trace_id = trace_id
        self._folder = folder
        self._parts = parts
        self._audit(0)

    def settle_times(self, assumed_base_ns: int, base_ns: int) -> None:
        """Join begin and end events, apply a base time that came late, and blank lost starts."""
        if self._facts["halves"]:
            self._cursor.execute(
                "CREATE OR REPLACE TEMP TABLE pairs AS FROM _begin_end_pairs('staged')"
            )
            self.rewrite("FROM _joined_halves('part', 'pairs')")
        lost_ns = assumed_base_ns if self._has_stray_zero_starts(assumed_base_ns) else None
        if lost_ns is not None or base_ns != assumed_base_ns:
            shift_ns = base_ns - assumed_base_ns
            self.rewrite(f"FROM _retimed('part', {shift_ns}, {duck.literal(lost_ns)})")

    @classmethod
    def of_query(
        cls, cursor: duck.Connection, trace_id: str, folder: Path, query: str
    ) -> "StagedTrace":
        part = folder / f"{trace_id}-events.parquet"
        has_rows = parquet.write_query(cursor, TABLES["events"], query, part)
        return cls(cursor, trace_id, folder, [part] if has_rows else [])

    def has_gpu_events(self) -> bool:
        return bool(self._facts["gpu_events"])

    def has_kineto_events(self) -> bool:
        return bool(self._facts["kineto_events"] or self._facts["gpu_events"])

    def finish(self, format_: str, metadata: dict[str, str]) -> tuple[Recording, list[Problem]]:
        """Seal the files. `metadata` holds JSON text by key."""
        if self._facts["start_ns"] is None:
            raise _no_events()
        if self._facts["overlay_flows"] and not self._count("_work_off_path"):
            raise Unusable(
                "path_overlay",
                "Not loaded: this overlay of a critical path lacks all other events, so the GPU "
                "would look idle. Give the trace that it was made from.",
            )
        problems = self._problems()
        shared = ("pid", "start_ns", "last_start_ns", "end_ns", "row_count")
        recording = Recording(
            self._trace_id, format_, "trace", **{k: self._facts[k] for k in shared}
        )
        recording.files = [parquet.seal(TABLES["events"], part) for part in self._parts]
        recording.files += write_metadata(self._cursor, self._trace_id, self._folder, metadata)
        return recording, problems

    def _audit(self, base_ns: int) -> None:
        if not self._parts:
            raise _no_events()
        self._cursor.execute(
            f"CREATE OR REPLACE TEMP VIEW staged AS FROM {duck.read_parquet(self._parts)}"
        )
        facts = self._cursor.execute(f"FROM _trace_facts('staged', {base_ns})")
        [self._facts] = duck.records(facts)

    def _has_stray_zero_starts(self, base_ns: int) -> bool:
        if self._facts["start_ns"] != base_ns:
            return False
        self._audit(base_ns)
        first_ns, reach_ns = self._facts["first_nonzero_ns"], self._facts["zero_start_reach_ns"]
        if first_ns is None:
            return False
        length_ns = max(self._facts["end_ns"] - first_ns, 10**7)
        return bool(first_ns - (reach_ns or base_ns) > _STRAY_DISTANCE * length_ns)

    def rewrite(self, query: str) -> None:
        """Replace each part by a query over it, which sees it as `part`."""
        kept = []
        for part in self._parts:
            old = part.replace(part.with_suffix(".old"))
            self._cursor.execute(
                f"CREATE OR REPLACE TEMP VIEW part AS FROM {duck.read_parquet([old])}"
            )
            if parquet.write_query(self._cursor, TABLES["events"], query, part):
                kept.append(part)
            old.unlink()
        self._parts = kept
        self._audit(0)

    def _count(self, macro: str) -> int:
        [(count,)] = self._cursor.execute(f"FROM {macro}('staged')").fetchall()
        return int(count)

    def _problems(self) -> list[Problem]:
        facts = self._facts
        unlaunched = facts["kernels"] and self._count("_kernels_without_launch")
        oversized = facts["sized_calls"] and self._count("_odd_group_sizes")
        untimed = facts["untimed_kernels"] + facts["untimed_others"]
        left_out = "left out of analyses (`events` keeps the rows)."
        found = [
            (
                "no_usable_time",
                untimed,
                "event" if facts["untimed_others"] else "kernel",
                f"no usable time: {left_out}",
            ),
            (
                "negative_duration",
                facts["unended"],
                "event",
                f"a negative or missing duration: {left_out}",
            ),
            ("unpaired_event", facts["halves"], "event", f"no matching begin or end: {left_out}"),
            (
                "no_launch",
                unlaunched,
                "kernel",
                "no launch in the trace, so no operator or launch delay. They were launched "
                f"before recording began, or {self.remedies.no_launch}.",
            ),
            (
                "odd_group_size",
                oversized,
                "event",
                "a group size that no job can have, read as unknown. Check the writer of the file.",
            ),
        ]
        problems = [
            Problem("warning", code, f"{counted(n, noun)} {'has' if n == 1 else 'have'} {text}", n)
            for code, n, noun, text in found
            if n
        ]
        if facts["gpu_events"]:
            return problems
        if devices := self._count("_viewer_devices"):
            message = (
                f"The rows of {counted(devices, 'device')} are not read as GPU work, since this is "
                "a viewer's copy of an XPlane. Ingest the .xplane.pb that was written beside it."
            )
            problems.append(Problem("warning", "unread_planes", message, devices))
        elif not self._count("_begun_captures"):  # A capture runs nothing.
            message = f"There is no GPU activity, so GPU results are empty. {self.remedies.no_gpu}"
            problems.append(Problem("warning", "no_gpu_events", message))
        return problems


def for_whole_file(problems: list[Problem]) -> list[Problem]:
    """One problem of each kind, counted over all the traces of a file."""
    merged = []
    for code in dict.fromkeys(problem.code for problem in problems):
        alike = [problem for problem in problems if problem.code == code]
        largest = max(alike, key=lambda problem: problem.count)
        total = sum(problem.count for problem in alike)
        noun = "kernels" if " kernel" in largest.message[:24] else "events"
        message = largest.message
        if len(alike) > 1:
            message = re.sub(r"^[\d,]+ \w+ ha(s|ve)", f"{total:,} {noun} have", message)
        merged.append(Problem(largest.severity, code, message, total))
    return merged


def write_metadata(
    cursor: duck.Connection, trace_id: str, folder: Path, metadata: dict[str, str]
) -> list[DataFile]:
    rows = [{"trace_id": trace_id, "key": key, "value": text} for key, text in metadata.items()]
    table, path = TABLES["trace_metadata"], folder / f"{trace_id}.parquet"
    return (
        [parquet.seal(table, path)]
        if rows and parquet.write_rows(cursor, table, rows, path)
        else []
    )


def _no_events() -> Unusable:
    return Unusable(
        "no_events",
        "Not loaded: the trace holds no whole event with a time. "
        "Check that the profiler was active and its export finished.",
    )
