"""The rows that a screen or a page shows."""

from collections.abc import Iterable

from ..query.binder import Use
from ..query.queries import Queries
from ..query.shards import Shard
from ..runtime import duck
from ..runtime.duck import Row
from .cells import prepare

Rows = dict[str, list[Row]]
#: Runs of these formats have a section on XLA.
XLA_FORMATS = ("nsys_jax", "xplane")


def fetch(queries: Queries, run: str, names: Iterable[str], phase: str | None = None) -> Rows:
    """Several analyses of one run. Asked for together, they are computed side by side."""
    entries = {name: queries.catalog.get(name) for name in names}
    values = {"phase": phase} if "phase" in queries.catalog.parameters(entries.values()) else {}
    cursor = queries.cursor(
        {entry.view: entry for entry in entries.values()}, [Shard(run)], values, use=Use.OVERVIEW
    )
    with queries.explained():
        found = {
            name: duck.records(cursor.execute(f"FROM {entry.view}"))
            for name, entry in entries.items()
        }
    prepare(cell for rows in found.values() for row in rows for cell in row.items())
    return found
