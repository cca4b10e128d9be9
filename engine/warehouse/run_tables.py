"""The small tables that restate a run's entry in the manifest, so that SQL can read it."""

from datetime import UTC, datetime

from ..runtime.duck import Row
from .manifest import Run

# Earlier times count from the start of a recording or a boot, not from 1970.
_EARLIEST_WALL_CLOCK_NS = 10**18


def run_tables(run: Run) -> dict[str, list[Row]]:
    settings = {
        "step_annotation": run.step_annotation,
        "kernel_kinds": list(run.kernel_rules.values()),
        "kernel_patterns": list(run.kernel_rules),
    }
    sources = [
        {key: value for key, value in vars(recording).items() if key != "files"} | {"path": path}
        for path, source in sorted(run.sources.items())
        for recording in source.recordings
    ]
    return {
        "runs": [_run_row(run)],
        "run_settings": [settings],
        "sources": sources,
        "problems": problem_rows(run),
    }


def problem_rows(run: Run) -> list[Row]:
    rows = [vars(problem) | {"rank": None, "path": None} for problem in run.problems]
    for path, source in sorted(run.sources.items()):
        ranks = {recording.rank for recording in source.recordings}
        rank = ranks.pop() if len(ranks) == 1 else None
        known = {"path": path} | ({} if rank is None else {"rank": rank})
        rows += [vars(problem) | known for problem in source.problems]
    return rows


def _run_row(run: Run) -> Row:
    starts = [r.start_ns for r in run.recordings() if r.start_ns is not None]
    dated = [start for start in starts if start >= _EARLIEST_WALL_CLOCK_NS]
    started_at = datetime.fromtimestamp(min(dated) / 1e9, UTC) if dated else None
    return {
        "started_at": started_at and started_at.replace(tzinfo=None).isoformat(),
        "ingested_at": run.ingested_at,
        "labels": run.labels,
        "start_ns": min(dated or starts, default=None),
        "rank_count": len(run.ranks()),
        "sources": sum(bool(source.recordings) for source in run.sources.values()),
        "place": run.place,
    }
