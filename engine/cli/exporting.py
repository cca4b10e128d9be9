"""Commands that hand results to other tools: `export` and `views`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..outputs.bi.export_targets import ExportFormat
from ..runtime.storage import url_of
from ..runtime.text import counted
from . import app as shared
from .app import app


@app.command()
@shared.with_options
def export(
    place: shared.Place,
    folder: Annotated[Path, Argument(metavar="DIR", help="Where the files go.")],
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="What to export. [default: the summaries]"),
    ] = None,
    format_: Annotated[
        ExportFormat, Option("--format", help="duckdb is one file with every table.")
    ] = ExportFormat.parquet,
    run: Annotated[
        str | None,
        Option("--run", metavar="NAME", help="Add or replace this run only. [default: all runs]"),
    ] = None,
    phase: shared.Phase = None,
    sql_dir: shared.SqlDir = None,
) -> None:
    """Write flat tables for BI tools, with a data dictionary."""
    from ..outputs.terminal.screen import tell

    opened = place.open(sql_dir)
    written = opened.export(folder, names=names, format=format_, run=run, phase=phase)
    files = Path(written[0]).name if len(written) == 1 else counted(len(written), "file")
    tell(f"Wrote {files} to {url_of(folder) or folder}")
    if not names and str(folder) in {name for (name,) in opened.list().select("name").fetchall()}:
        tell(f"To export only the table {folder}, name a folder first: export DIR {folder}")
    elif not names:
        tell(
            "These are the summaries. Others, such as gpu_events, critical_path and slack, "
            "are exported when named; `tracelake list` shows them all."
        )


@app.command()
@shared.with_options
def views(
    place: shared.Place,
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="What to define. [default: all but slack and whatif]"),
    ] = None,
    sql_dir: shared.SqlDir = None,
) -> None:
    """Print SQL that defines the tables and analyses in any DuckDB client."""
    opened = place.open(sql_dir)
    print(opened.views(names=names), end="")
