"""Giving each recording a rank, and keeping two files from claiming the same one."""

import re
from collections import defaultdict
from itertools import count, pairwise
from pathlib import PurePath

from ..runtime.text import format_ranges
from ..warehouse.manifest import Problem, Recording, Run, Source
from . import limits
from .formats import execution
from .formats.dumps.names import rank_in

_RANK_IN_NAME = re.compile(r"(?i)(?<![a-z])rank[-_]?([0-9]{1,9})(?![0-9])")


class Roster:
    """The recordings of a run by rank. Sources enter it whole or not at all."""

    def __init__(self, run: Run, given_rank: int | None) -> None:
        self._run = run
        self._given_rank = given_rank
        self._claims: dict[tuple[str, int | None], list[tuple[Source, Recording]]]
        self._claims = defaultdict(list)
        self._waiting: list[Source] = []
        for source in run.sources.values():
            self._record_claims(source)

    def offer(self, source: Source) -> None:
        """Admit a source now, or hold it until `close` when others have the better claim."""
        for recording in source.recordings:
            self._find_rank(source, recording)
        is_partial = any(problem.code == "truncated" for problem in source.problems)
        if is_partial or any(recording.rank is None for recording in source.recordings):
            self._waiting.append(source)
        else:
            self._admit(source)

    def remove(self, source: Source) -> None:
        for recording in source.recordings:
            claims = self._claims[recording.kind, recording.rank]
            claims[:] = [claim for claim in claims if claim[0] is not source]
        del self._run.sources[source.path]

    def close(self) -> None:
        rankless = [s for s in self._waiting if any(r.rank is None for r in s.recordings)]
        for source in self._waiting:
            if all(recording.rank is not None for recording in source.recordings):
                self._admit(source)
        dumps = [source for source in rankless if source.recordings[0].kind == "dump"]
        exports = [source for source in rankless if source.recordings[0].kind == "memory"]
        self._assign([source for source in rankless if source.recordings[0].kind == "trace"])
        for source in dumps:
            self._place_unnumbered_dump(source, is_alone=len(dumps) == 1 and not self._run.ranks())
        for source in rankless:
            if source.recordings and source.recordings[0].kind == "execution":
                self._place_execution_trace(source)
        for source in exports:
            self._place_unnumbered_export(source, is_alone=len(exports) == 1)
        self._waiting = []

    def _place_execution_trace(self, source: Source) -> None:
        [recording] = source.recordings
        recording.rank, recording.rank_source = execution.find_rank(
            recording, source.path, self._run
        )
        if recording.rank is not None:
            self._admit(source)
            return
        message = (
            f"Skipped: no one profiler trace here is of its process, {recording.pid}. "
            "Add that trace, or put rank<N> in this file's name."
        )
        self._turn_away(source, Problem("warning", "no_rank", message))

    def _place_unnumbered_export(self, source: Source, *, is_alone: bool) -> None:
        """A memory export names no process, so it joins the first rank."""
        ranks = self._run.ranks() or [0]
        source.recordings[0].rank, source.recordings[0].rank_source = ranks[0], "assigned"
        if len(ranks) > 1 or not is_alone:
            message = (
                f"A memory export states no rank, so it was taken as rank {ranks[0]}. "
                "Put rank<N> in the file name to choose."
            )
            source.problems.append(Problem("warning", "rank_assigned", message))
        self._admit(source)

    def _place_unnumbered_dump(self, source: Source, *, is_alone: bool) -> None:
        remedy = "A dump's rank is the last number in its name: rename it, or use --rank."
        if not is_alone:
            self._turn_away(source, Problem("warning", "no_rank", f"Skipped. {remedy}"))
            return
        source.recordings[0].rank, source.recordings[0].rank_source = 0, "assigned"
        source.problems.append(Problem("warning", "rank_assigned", f"Taken as rank 0. {remedy}"))
        self._enter(source)

    def absent_ranks(self) -> list[Problem]:
        sizes = [r.world_size for r in self._run.recordings() if r.world_size]
        present = self._run.ranks()
        if not present:
            return []
        world_size = max([*sizes, present[-1] + 1]) if sizes else None
        # A lone file that states no world size says nothing about other ranks.
        edges = [-1 if sizes else present[0] - 1, *present, world_size or present[-1] + 1]
        gaps = [(a + 1, b - 1) for a, b in pairwise(edges) if b - a > 1]
        if not gaps:
            return []
        absent = sum(high - low + 1 for low, high in gaps)
        ranges = ",".join(str(low) if low == high else f"{low}-{high}" for low, high in gaps)
        subject = f"Rank {ranges}" if absent == 1 else f"Ranks {ranges}"
        of = f" of {world_size}" if world_size else ""
        message = (
            f"{subject}{of} {'is' if absent == 1 else 'are'} absent, so results describe only "
            f"{format_ranges(present)}. Add the missing files if they were recorded."
        )
        return [Problem("warning", "absent_ranks", message, absent)]

    def _find_rank(self, source: Source, recording: Recording) -> None:
        path = source.path.removeprefix(f"{source.archive}!") if source.archive else source.path
        named = _RANK_IN_NAME.findall(PurePath(path).name)
        old = self._run.sources.get(source.path, source)
        earlier = next((r for r in old.recordings if r.trace_id == recording.trace_id), recording)
        if recording.rank is not None:
            recording.rank_source = recording.rank_source or "metadata"
            if self._given_rank not in (None, recording.rank):
                message = f"--rank was not used: the file itself says rank {recording.rank}."
                source.problems.append(Problem("warning", "rank_option_unused", message))
        elif self._given_rank is not None:
            # The processes of one file take consecutive ranks.
            rank = self._given_rank + source.recordings.index(recording)
            recording.rank, recording.rank_source = min(rank, limits.RANK), "option"
        elif earlier.rank_source == "option" or (
            earlier.rank_source == "assigned" and old.digest == source.digest
        ):
            # A file that is read again, as after `check`, keeps the rank that it was given.
            recording.rank, recording.rank_source = earlier.rank, earlier.rank_source
            if recording is source.recordings[0]:
                source.problems += [p for p in old.problems if p.code == "rank_assigned"]
        elif recording.kind == "execution":
            pass  # It takes the rank of its profiler trace, once all of those are in.
        elif recording.kind == "dump":
            recording.rank, recording.rank_source = rank_in(path), "file_name"
        elif named and int(named[-1]) <= limits.RANK and len(source.recordings) == 1:
            recording.rank, recording.rank_source = int(named[-1]), "file_name"
            message = (
                f"The file states no rank, so rank {recording.rank} was taken from its name. "
                "Use --rank if that is wrong."
            )
            source.problems.append(Problem("warning", "rank_from_name", message))

    def _assign(self, sources: list[Source]) -> None:
        """Number processes by host, then pid, unless other traces know their ranks."""
        replaced = {source.path for source in sources}
        others = [source for source in self._run.sources.values() if source.path not in replaced]
        traces = [r for source in others for r in source.recordings if r.kind == "trace"]
        if any(trace.rank_source != "assigned" for trace in traces):
            message = (
                "Skipped: it states no rank, and other traces here do. To load it, ingest it "
                "alone, or with --run and an unused --rank."
            )
            for source in sources:
                self._turn_away(source, Problem("warning", "no_rank", message))
            return
        ranks = {_process(trace): trace.rank for trace in traces}
        taken = set(ranks.values())
        processes = {_process(r) for source in sources for r in source.recordings} - set(ranks)
        ranks |= zip(sorted(processes), (n for n in count() if n not in taken), strict=False)
        for source in sources:
            for recording in source.recordings:
                recording.rank, recording.rank_source = ranks[_process(recording)], "assigned"
            if len(ranks) > 1:
                given = format_ranges(r.rank or 0 for r in source.recordings)
                remedy = (
                    f"is rank {given}. Put rank<N> in the file names to choose."
                    if len(source.recordings) == 1
                    else f"holds ranks {given}. To choose the first, ingest it with --rank."
                )
                message = (
                    "No file states a rank, so processes were numbered by host, then pid: this "
                    f"{remedy}"
                )
                source.problems.append(Problem("warning", "rank_assigned", message))
            self._admit(source)

    def _admit(self, source: Source) -> None:
        for recording in source.recordings:
            for other, held in self._claims[recording.kind, recording.rank]:
                # Dumps of one rank do not conflict: the better one is chosen later.
                is_rival = other.path != source.path and recording.kind != "dump"
                if recording.kind in ("memory", "execution"):  # They have no times to compare.
                    is_rival = is_rival and other.digest == source.digest
                if is_rival and _at_same_time(recording, held):
                    self._turn_away(source, _conflict(source, other, recording))
                    return
        self._enter(source)

    def _turn_away(self, source: Source, reason: Problem) -> None:
        source.recordings, source.problems = [], [reason]
        self._enter(source)

    def _enter(self, source: Source) -> None:
        old = self._run.sources.get(source.path)
        if old and old.recordings and not source.recordings:
            # A replacement that cannot be loaded must not cost the user what they had.
            kept = [problem for problem in old.problems if problem.code != "not_replaced"]
            reasons = " ".join(problem.message for problem in source.problems)
            message = f"The file changed, but its earlier content stays in the run. {reasons}"
            old.problems = [*kept, Problem("error", "not_replaced", message)]
            return
        if old:
            self.remove(old)
        self._run.sources[source.path] = source
        self._record_claims(source)

    def _record_claims(self, source: Source) -> None:
        for recording in source.recordings:
            self._claims[recording.kind, recording.rank].append((source, recording))


def _process(recording: Recording) -> tuple[str, int, str]:
    pid = recording.pid or ""
    return recording.host or "", len(pid), pid


def _at_same_time(a: Recording, b: Recording) -> bool:
    # By starts alone: one wrongly long kernel must not reach into the next profiling cycle.
    if a.start_ns is None or b.start_ns is None or a.start_ns == b.start_ns:
        return True
    return a.start_ns < (b.last_start_ns or 0) and b.start_ns < (a.last_start_ns or 0)


def _conflict(source: Source, other: Source, recording: Recording) -> Problem:
    if source.digest == other.digest:
        return Problem("note", "duplicate", f"Counted once: identical to {other.path}.")
    return Problem(
        "error",
        "rank_conflict",
        f"Not loaded: it and {other.path} both claim rank {recording.rank} at the same time. "
        "Remove one, or ingest it as a run of its own with --run.",
    )
