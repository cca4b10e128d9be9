"""Commands that answer questions: `sql`, `show`, `list` and `describe`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .. import api
from ..outputs.terminal.rows import Format, print_rows
from ..runtime.errors import TracelakeError
from . import app as shared
from .app import app

Name = Annotated[str, Argument(metavar="NAME", help="A table or analysis; see `tracelake list`.")]


@app.command()
@shared.with_options
def sql(
    place: shared.Place,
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
    values: shared.Values = None,
    format_: shared.OutputFormat = Format.table,
    limit: shared.Limit = None,
    sql_dir: shared.SqlDir = None,
) -> None:
    """Run any query over the tables and analyses of all runs."""
    if (query is None) == (file is None):
        raise TracelakeError("Give a query, or -f FILE, or - for standard input.")
    if file or query == "-":
        query = _read_query(file)
    given = dict(shared.pairs("--set", values)) | ({"dialect": dialect} if dialect else {})
    print_rows(place.open(sql_dir).sql(query or "", **given), format_, limit)


def _read_query(file: Path | None) -> str:
    try:
        data = file.read_bytes() if file else sys.stdin.buffer.read()
    except OSError as error:
        raise TracelakeError(
            f"Cannot read {file or 'standard input'}: {error.strerror}. Give -f a file of SQL."
        ) from error
    return data.decode("utf-8-sig", "replace")


@app.command()
@shared.with_options
def show(
    place: shared.Place,
    name: Name,
    run: shared.RunName = None,
    ranks: shared.Ranks = None,
    steps: shared.Steps = None,
    phase: shared.Phase = None,
    values: shared.Values = None,
    format_: shared.OutputFormat = Format.table,
    limit: shared.Limit = None,
    sql_dir: shared.SqlDir = None,
) -> None:
    """Print one table or analysis for one run."""
    from ..outputs.terminal.screen import tell

    opened = place.open(sql_dir)
    chosen: dict[str, Any] = {"run": run, "ranks": ranks, "steps": steps, "phase": phase}
    relation = opened.analysis(name, **chosen | dict(shared.pairs("--set", values)))
    shared.name_default_run(opened, run)
    if not print_rows(relation, format_, limit):
        is_filtered = (ranks or steps or phase) and opened.analysis(name, run=run).limit(
            1
        ).fetchall()
        reason = f"None is in the chosen {'phase' if phase else 'ranks and steps'}."
        tell(f"No rows. {reason if is_filtered else opened.why_empty(name, run=run)}".strip())


@app.command("list")
def list_(
    warehouse: shared.WarehouseDir = None,
    format_: shared.OutputFormat = Format.table,
    sql_dir: shared.SqlDir = None,
) -> None:
    """List the tables and analyses."""
    print_rows(api.Reference(sql_dir).list(), format_, limit=0)


@app.command()
def describe(
    name: Name,
    warehouse: shared.WarehouseDir = None,
    format_: shared.OutputFormat = Format.table,
    sql_dir: shared.SqlDir = None,
) -> None:
    """Explain a table or analysis and its columns."""
    reference = api.Reference(sql_dir)
    if format_ == Format.table:
        print(reference.describe(name))
    else:
        print_rows(reference.columns(name), format_)
