"""Commands about the warehouse itself: `runs`, `configure`, `drop` and `check`."""

from typing import Annotated

import typer
from typer import Argument

from .. import api
from ..outputs.terminal.rows import Format, print_rows
from . import app as shared
from .app import app


@app.command()
def runs(
    warehouse: shared.WarehouseDir = None, format_: shared.OutputFormat = Format.table
) -> None:
    """List the runs, the latest ingested last."""
    relation = api.open(warehouse).runs()
    for_people = relation.select("run, rank_count, sources, labels, started_at, ingested_at, place")
    print_rows(for_people if format_ == Format.table else relation, format_, limit=0)


@app.command()
def configure(
    warehouse: shared.WarehouseDir = None,
    run: shared.RunName = None,
    label: shared.Labels = None,
    step_annotation: shared.StepAnnotation = None,
    kernel_rule: shared.KernelRules = None,
) -> None:
    """Change a run's labels, step marker or kernel rules.

    The sources are not read again. An empty value restores the default.
    """
    opened = api.open(warehouse)
    opened.configure(
        run=run,
        labels=dict(shared.pairs("--label", label)),
        step_annotation=step_annotation,
        kernel_rules=shared.kernel_rules(kernel_rule),
    )
    [(name,)] = opened.analysis("runs", run=run).select("run").fetchall()
    settings = "SELECT s.*, labels FROM run_settings AS s JOIN runs USING (run) WHERE run = $run"
    print_rows(opened.sql(settings, run=name), Format.table)


@app.command()
def drop(
    run: Annotated[str, Argument(metavar="RUN")], warehouse: shared.WarehouseDir = None
) -> None:
    """Delete a run from the warehouse. Its source files stay."""
    from ..outputs.terminal.screen import tell

    api.open(warehouse).drop(run)
    tell(f"Dropped run {run}.")


@app.command()
def check(
    warehouse: shared.WarehouseDir = None, format_: shared.OutputFormat = Format.table
) -> None:
    """Find missing or corrupt files. Exit 1 if there are any."""
    from ..outputs.cells import printable

    faults = api.open(warehouse).check()
    rows = faults.fetchall()
    if format_ != Format.table:
        print_rows(faults, format_)
    elif not rows:
        print("Every file is present and whole.")
    else:
        lines = [f"{fault}: {file}" for _, file, fault, _, _ in rows]
        lines += ["To restore them, run:", *dict.fromkeys(f"  {row[-1]}" for row in rows)]
        print("\n".join(map(printable, lines)))
    if rows:
        raise typer.Exit(1)
