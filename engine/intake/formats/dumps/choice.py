"""Of several dumps of one rank, the one to believe. The others stay in `dump_records`."""

from collections import defaultdict

from ....warehouse.manifest import Problem, Recording, Run, Source


def choose_dumps(run: Run) -> None:
    by_rank: dict[int | None, list[tuple[Source, Recording]]] = defaultdict(list)
    for source in run.sources.values():
        for recording in source.recordings:
            if recording.kind == "dump":
                by_rank[recording.rank].append((source, recording))
    for rank, dumps in by_rank.items():
        are_all_timed = all(recording.last_start_ns for _, recording in dumps)
        best, _ = max(dumps, key=lambda dump: _merit(dump[0], dump[1], are_all_timed))
        for source, recording in dumps:
            recording.is_superseded = source is not best
            source.problems = [p for p in source.problems if p.code != "superseded_dump"]
            if recording.is_superseded:
                message = f"Rank {rank} counts once, by the later or fuller dump {best.path}."
                source.problems.append(Problem("note", "superseded_dump", message))


def _merit(source: Source, recording: Recording, by_time: bool) -> tuple[int, int, int, bool, str]:
    has_stacks = recording.format.endswith("pickle")
    latest_ns = (recording.last_start_ns or 0) if by_time else 0
    return latest_ns, recording.progress, recording.row_count, has_stacks, source.path
