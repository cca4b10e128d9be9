"""SQL that defines the tables and analyses in any DuckDB client, with no tracelake there."""

import re
from collections.abc import Iterable

from ...catalog.catalog import Catalog
from ...catalog.entry import Entry
from ...query.binder import Use, without_semicolon
from ...query.queries import Queries
from ...runtime.errors import TracelakeError
from ...runtime.text import counted
from ...version import VERSION
from ..cells import printable

#: Graph steps that visit every event in Python, which takes minutes on a large warehouse.
_COSTLY = ("_node_slack", "_replay")
_OPENING = re.compile(r'\ACREATE TEMP (VIEW "\w+")(?: WITH \(DEFER_BINDING\))?')
_TEMPORARY_MACRO = re.compile(r"(?m)^CREATE TEMP MACRO")


def views(queries: Queries, names: Iterable[str] | None) -> str:
    catalog, layout = queries.catalog, queries.layout
    chosen = [names] if isinstance(names, str) else list(names or [])
    left_out = [] if chosen else [e.name for e in catalog.public() if _is_costly(catalog, e)]
    named = {name.lower(): catalog.get(name) for name in chosen or _all_names(catalog)}
    if not chosen:
        named = {name: entry for name, entry in named.items() if not _is_costly(catalog, entry)}
    layout.read().run()
    if not all(map(queries.store.is_writable, layout.read().runs)):
        raise TracelakeError(
            f"{layout.root} is read-only, so the results that the views read cannot be stored. "
            "Copy it to a writable place, or use `tracelake export DIR --format duckdb`."
        )
    # A mistake in the user's own file is reported here, not halfway through the script.
    queries.cursor({name: entry for name, entry in named.items() if not entry.is_built_in})
    comments = [
        f"tracelake {VERSION}: {counted(len(layout.read().runs), 'run')} in {layout.root}",
        "A snapshot. Run `tracelake views` again after you ingest, configure or drop a run,",
        "move the warehouse or delete derived/. Stored results have their default parameters.",
    ]
    if left_out:
        comments.append(f"Left out, as costly to compute: tracelake views {' '.join(left_out)}")
    statements = [_lasting(each.sql) for each in queries.statements(named, use=Use.SCRIPT)]
    heading = "".join(f"-- {printable(comment)}\n" for comment in comments)
    # The semicolon has a line of its own, since a file may end in a comment.
    return heading + "".join(f"\n{statement}\n;\n" for statement in statements)


def _lasting(sql: str) -> str:
    sql = _TEMPORARY_MACRO.sub("CREATE OR REPLACE MACRO", sql)
    return without_semicolon(_OPENING.sub(r"CREATE OR REPLACE \1", sql)).rstrip()


def _all_names(catalog: Catalog) -> list[str]:
    pinned = [entry.view for entry in catalog.entries if entry.is_public]
    return [entry.name for entry in catalog.public()] + pinned


def _is_costly(catalog: Catalog, entry: Entry) -> bool:
    return any(need.name in _COSTLY for need in catalog.closure([entry]))
