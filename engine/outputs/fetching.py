"""The rows that a screen or a page shows."""

from collections.abc import Collection, Iterable

from ..query.binder import Use
from ..query.queries import Queries
from ..query.shards import Shard
from ..runtime import duck
from ..runtime.duck import Row
from .cells import prepare

Rows = dict[str, list[Row]]
#: Runs of these formats have a section on XLA.
XLA_FORMATS = ("nsys_jax", "xplane")


def fetch(
    queries: Queries,
    run: str,
    names: Iterable[str],
    phase: str | None = None,
    sums: Collection[str] = (),
) -> Rows:
    """Several analyses of one run. Asked for together, they are computed side by side.

    `sums` are more names, which add up the recording but must not count what is left out.
    """
    # Little is left out of most runs, and to find that out first would leave cores idle.
    rows = _fetch(queries, run, [*names, *sums, *(["_step_overview"] if sums else [])], phase=phase)
    if sums and (steps := summed_steps(rows)):
        rows |= _fetch(queries, run, sums, phase=phase, steps=steps)
    return rows


def summed_steps(rows: Rows) -> list[int] | None:
    """The steps that sums keep to, unless they are of the whole recording."""
    return next((row["summed_steps"] for row in rows.get("_step_overview", [])), None)


def _fetch(queries: Queries, run: str, names: Iterable[str], **offered: object) -> Rows:
    entries = {name: queries.catalog.get(name) for name in names}
    values = queries.catalog.taken_by(entries.values(), offered)
    cursor = queries.cursor(
        {entry.view: entry for entry in entries.values()}, [Shard(run)], values, use=Use.OVERVIEW
    )
    with queries.explained():
        for entry in (entry for entry in entries.values() if not entry.is_built_in):
            queries.catalog.require_columns(entry, cursor.table(entry.view).columns)
        found = {
            name: duck.records(cursor.execute(f"FROM {entry.view}"))
            for name, entry in entries.items()
        }
    prepare(cell for rows in found.values() for row in rows for cell in row.items())
    return found
