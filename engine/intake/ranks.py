"""Giving each recording a rank, and keeping two files from claiming the same one."""

from collections import defaultdict
from itertools import pairwise

from ..runtime.text import numbered
from ..warehouse.manifest import Problem, Recording, Run, Source
from . import limits
from .file_names import rank_in
from .formats.copies import is_with_counters
from .formats.table import KINDS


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
        by_kind = {name: [s for s in rankless if s.recordings[0].kind == name] for name in KINDS}
        for name, sources in by_kind.items():
            if sources:
                KINDS[name].place(sources, self._run)
            for source in sources:
                self._admit(source)
        self._waiting = []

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
            f"{numbered('rank', present)}. Add the missing files if they were recorded."
        )
        return [Problem("warning", "absent_ranks", message, absent)]

    def _find_rank(self, source: Source, recording: Recording) -> None:
        kind = KINDS[recording.kind]
        old = self._run.sources.get(source.path, source)
        earlier = next((r for r in old.recordings if r.trace_id == recording.trace_id), recording)
        if not kind.has_one_rank:
            if self._given_rank is not None:
                message = "--rank was not used: a log's lines say their ranks, or else its name."
                source.problems.append(Problem("warning", "rank_option_unused", message))
        elif recording.rank is not None:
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
        elif kind.evidence and len(source.recordings) == 1:
            recording.rank, recording.rank_source = rank_in(source.path, kind.evidence), "file_name"
            if kind.states_rank and recording.rank is not None:
                message = (
                    f"The file states no rank, so rank {recording.rank} was taken from its name. "
                    "Use --rank if that is wrong."
                )
                source.problems.append(Problem("warning", "rank_from_name", message))

    def _admit(self, source: Source) -> None:
        for recording in source.recordings:
            are_rivals = KINDS[recording.kind].are_rivals
            for other, held in self._claims[recording.kind, recording.rank]:
                if other.path != source.path and are_rivals(source, recording, other, held):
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


def _conflict(source: Source, other: Source, recording: Recording) -> Problem:
    if source.digest == other.digest:
        return Problem("note", "duplicate", f"Counted once: identical to {other.path}.")
    if is_with_counters(source.path, other.path):
        return Problem("note", "duplicate", f"Counted once: {other.path} holds the same recording.")
    return Problem(
        "error",
        "rank_conflict",
        f"Not loaded: it and {other.path} both claim rank {recording.rank} at the same time. "
        "Remove one, or ingest it as a run of its own with --run.",
    )
