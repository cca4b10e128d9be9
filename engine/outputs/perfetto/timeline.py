"""Chosen ranks and steps of a run as one Chrome trace. `sql/presentation/timeline/` shapes it."""

from pathlib import Path

from ...query.queries import Queries
from ...query.shards import Shard
from ...runtime import duck
from ...runtime.errors import TracelakeError
from ...runtime.text import numbered
from . import trace_writer

# Slices come before arrows, because an arrow binds to a slice that the viewer has already read.
_PARTS = {
    "_timeline_names": trace_writer.events,
    "_timeline_path": trace_writer.events,
    "_timeline_events": trace_writer.events,
    "_timeline_arrows": trace_writer.flows,
    "_timeline_counters": trace_writer.counters,
}


def write_timeline(
    queries: Queries,
    path: Path,
    run: str,
    ranks: list[int] | None,
    steps: list[int] | None,
    capture: int | None,
) -> Path:
    chosen = {"ranks": ranks, "steps": steps, "capture": capture}
    named = {name: queries.catalog.get(name) for name in ("_timeline_origin", *_PARTS)}
    cursor = queries.cursor(named, [Shard(run)], chosen)
    with queries.explained():
        origins = duck.records(cursor.table("_timeline_origin"))
        if not origins:
            raise _nothing_chosen(queries, run)
        base_ns = origins[0]["origin_ns"]
        parts = (spell(cursor.table(name), base_ns) for name, spell in _PARTS.items())
        return trace_writer.write_trace(path, parts, base_ns=base_ns, about={"run": run, **chosen})


def _nothing_chosen(queries: Queries, run: str) -> TracelakeError:
    sources = {"rank": "traces", "step": "job_steps", "capture": "traces"}
    ranks, steps, captures = (
        numbered(noun, {n for (n,) in queries.analysis(name, run).select(noun).fetchall()})
        for noun, name in sources.items()
    )
    return TracelakeError(
        f"Run {run} has no spans in that selection. It has {ranks} and {steps} in {captures}."
    )
