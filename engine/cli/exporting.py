"""Commands that hand results to other tools: `export` and `views`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import api
from ..outputs.bi.export_targets import ExportFormat
from ..runtime.text import counted
from . import app as shared
from .app import app


@app.command()
def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where the files go.")],
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="What to export. [default: the summaries]"),
    ] = None,
    warehouse: shared.WarehouseDir = None,
    format_: Annotated[
        ExportFormat, Option("--format", help="duckdb is one file with every table.")
    ] = ExportFormat.parquet,
    run: Annotated[
        str | None,
        Option("--run", metavar="NAME", help="Add or replace this run only. [default: all runs]"),
    ] = None,
    sql_dir: shared.SqlDir = None,
    jobs: shared.Jobs = None,
    memory_limit: shared.MemoryLimit = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Write flat tables for BI tools, with a data dictionary."""
    from ..outputs.terminal.screen import tell

    opened = api.open(
        warehouse, sql_dir=sql_dir, jobs=jobs, memory_limit=memory_limit, scheduler=scheduler
    )
    written = opened.export(folder, names=names, format=format_, run=run)
    files = written[0].name if len(written) == 1 else counted(len(written), "file")
    tell(f"Wrote {files} to {folder}")
    if not names and str(folder) in {name for (name,) in opened.list().select("name").fetchall()}:
        tell(f"To export only the table {folder}, name a folder first: export DIR {folder}")
    elif not names:
        tell(
            "These are the summaries. Others, such as gpu_events, critical_path and slack, "
            "are exported when named; `tracelake list` shows them all."
        )


@app.command()
def views(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="What to define. [default: all but slack and whatif]"),
    ] = None,
    warehouse: shared.WarehouseDir = None,
    sql_dir: shared.SqlDir = None,
    jobs: shared.Jobs = None,
    memory_limit: shared.MemoryLimit = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Print SQL that defines the tables and analyses in any DuckDB client."""
    opened = api.open(
        warehouse, sql_dir=sql_dir, jobs=jobs, memory_limit=memory_limit, scheduler=scheduler
    )
    print(opened.views(names=names), end="")
