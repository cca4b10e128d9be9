"""Commands that answer questions: `sql`, `show`, `list` and `describe`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import api
from ..catalog.catalog import Catalog
from ..outputs.terminal.rows import Format, print_rows
from ..query.dialects import to_duckdb
from ..runtime import duck
from ..runtime.errors import TracelakeError
from . import app as shared
from .app import app

Name = Annotated[str, Argument(metavar="NAME", help="A table or analysis; see `tracelake list`.")]


@app.command()
def sql(
    query: Annotated[
        str | None, Argument(metavar="[QUERY]", help="The query, or - for standard input.")
    ] = None,
    file: Annotated[
        Path | None, Option("--file", "-f", metavar="FILE", help="Read the query from a file.")
    ] = None,
    dialect: Annotated[
        str | None,
        Option("--dialect", metavar="NAME", help="Translate from postgres, bigquery, spark, ..."),
    ] = None,
    warehouse: shared.WarehouseDir = None,
    values: shared.Values = None,
    format_: shared.OutputFormat = Format.table,
    limit: shared.Limit = None,
    sql_dir: shared.SqlDir = None,
    jobs: shared.Jobs = None,
    memory_limit: shared.MemoryLimit = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Run any query over the tables and analyses of all runs."""
    if (query is None) == (file is None):
        raise TracelakeError("Give a query, or -f FILE, or - for standard input.")
    if file or query == "-":
        query = _read_query(file)
    queries = api.open(
        warehouse, sql_dir=sql_dir, jobs=jobs, memory_limit=memory_limit, scheduler=scheduler
    )._queries
    relation = queries.sql(to_duckdb(query or "", dialect), {}, dict(shared.pairs("--set", values)))
    with queries.explained():
        print_rows(relation, format_, limit)


def _read_query(file: Path | None) -> str:
    try:
        data = file.read_bytes() if file else sys.stdin.buffer.read()
    except OSError as error:
        raise TracelakeError(
            f"Cannot read {file or 'standard input'}: {error.strerror}. Give -f a file of SQL."
        ) from error
    return data.decode("utf-8-sig", "replace")


@app.command()
def show(
    name: Name,
    warehouse: shared.WarehouseDir = None,
    run: shared.RunName = None,
    ranks: shared.Ranks = None,
    steps: shared.Steps = None,
    values: shared.Values = None,
    format_: shared.OutputFormat = Format.table,
    limit: shared.Limit = None,
    sql_dir: shared.SqlDir = None,
    jobs: shared.Jobs = None,
    memory_limit: shared.MemoryLimit = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Print one table or analysis for one run."""
    from ..outputs.terminal.screen import tell

    opened = api.open(
        warehouse, sql_dir=sql_dir, jobs=jobs, memory_limit=memory_limit, scheduler=scheduler
    )
    queries, chosen = opened._queries, opened._run(run)
    parameters = dict(shared.pairs("--set", values))
    relation = opened._analysis(name, chosen, ranks, steps, parameters)
    shared.name_default_run(opened, run)
    with queries.explained():
        if not print_rows(relation, format_, limit):
            is_filtered = (ranks or steps) and queries.analysis(name, chosen).limit(1).fetchall()
            reason = queries.catalog.get(name).when_empty
            kinds = queries.layout.read().run(chosen).kinds()
            if "trace" not in kinds and not queries.catalog.get(name).requires:
                reason = f"Run {chosen} has no profiler trace."
            if is_filtered:
                reason = "None is in the chosen ranks and steps."
            tell(f"No rows. {reason}".strip())


@app.command("list")
def list_(
    warehouse: shared.WarehouseDir = None,
    format_: shared.OutputFormat = Format.table,
    sql_dir: shared.SqlDir = None,
) -> None:
    """List the tables and analyses."""
    from ..outputs.reference import listing

    print_rows(listing(Catalog(sql_dir)), format_, limit=0)


@app.command()
def describe(
    name: Name,
    warehouse: shared.WarehouseDir = None,
    format_: shared.OutputFormat = Format.table,
    sql_dir: shared.SqlDir = None,
) -> None:
    """Explain a table or analysis and its columns."""
    from ..outputs import reference

    catalog = Catalog(sql_dir)
    entry = catalog.get(name)
    if format_ == Format.table:
        print(reference.describe(catalog, entry))
        return
    types = dict.fromkeys(("name", "type", "meaning"), "VARCHAR")
    print_rows(duck.connect().sql(duck.rows_query(map(vars, entry.columns), types)), format_)
