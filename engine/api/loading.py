"""Loading files into a warehouse, from Python."""

import os
from collections.abc import Iterable, Mapping
from functools import partial

from ..runtime.errors import TracelakeError
from ..runtime.resources import Resources
from ..runtime.text import counted
from ..warehouse.layout import Layout
from ..warehouse.settings import Settings
from .warehouse import PathLike, Warehouse


class StrictError(TracelakeError):
    """`strict=True` met a warning. What was usable has been loaded all the same."""

    def __init__(self, message: str, warehouse: Warehouse) -> None:
        super().__init__(message)
        self.warehouse = warehouse

    def __reduce__(self) -> tuple[type["StrictError"], tuple[str, Warehouse]]:
        return type(self), (str(self), self.warehouse)


def ingest(
    paths: PathLike | Iterable[PathLike],
    warehouse: PathLike | None = None,
    *,
    run: str | None = None,
    labels: Mapping[str, str] | None = None,
    rank: int | None = None,
    prefix: str | None = None,
    step_annotation: str | None = None,
    kernel_rules: Mapping[str, str] | None = None,
    sql_dir: PathLike | None = None,
    jobs: int | None = None,
    memory_limit: str | int | None = None,
    scheduler: object = None,
    strict: bool = False,
    quiet: bool = False,
) -> Warehouse:
    """Load files, folders or glob patterns as one run, and open the warehouse.

    Of the files in a folder, only those whose names start with `prefix` are read.
    With `scheduler`, a Dask address or `Client`, the workers read and compute rank by rank.
    Progress and problems go to standard error unless `quiet`. Raises `TracelakeError` when
    nothing is usable, and with `strict`, a `StrictError` after any warning.
    """
    from ..intake.pipeline import ingest_paths
    from ..outputs.terminal import ingest_report, progress

    layout = Layout(warehouse)
    with progress.reading(is_shown=not quiet) as on_progress:
        outcome = ingest_paths(
            [paths] if isinstance(paths, str | os.PathLike) else paths,
            layout,
            run=run,
            rank=rank,
            prefix=prefix,
            settings=Settings(labels, step_annotation, kernel_rules),
            resources=Resources.choose(jobs, memory_limit, scheduler),
            on_progress=on_progress,
        )
    if not quiet:
        ingest_report.print_outcome(outcome, layout.root)
    result = Warehouse(
        layout.root, sql_dir=sql_dir, jobs=jobs, memory_limit=memory_limit, scheduler=scheduler
    )
    result._ingested_run = outcome.run.name
    result._queries.store.progress = partial(progress.computing, is_shown=not quiet)
    if step_annotation and not quiet:
        result._check_marker(outcome.run.name, step_annotation)
    warnings = sum(problem["severity"] != "note" for problem in outcome.problems)
    if strict and warnings:
        raise StrictError(
            f"Strict mode: run {outcome.run.name} was loaded with {counted(warnings, 'warning')}. "
            "The `problems` table lists each.",
            result,
        )
    return result


def scanner_in_use() -> str:
    """Which reader of trace events this install has, in words."""
    from ..intake import native

    if native.scan:
        return "Traces are read by the native scanner."
    return "Traces are read by DuckDB. For the faster native scanner, install with a C compiler."
