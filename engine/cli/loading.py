"""Commands that read files: `analyze` and `ingest`."""

from collections.abc import Callable
from typing import Annotated

import typer
from typer import Argument, Option

from .. import api
from ..api import loading
from . import app as shared
from .app import app
from .reporting import print_path

Paths = Annotated[list[str], Argument(metavar="PATH...", help="Files, folders, archives or globs.")]
NewRun = Annotated[
    str | None,
    Option(
        "--run",
        metavar="NAME",
        help="Add to this run, replacing files that changed. [default: the folder's name]",
    ),
]
Rank = Annotated[int | None, Option("--rank", metavar="N", help="For files that state no rank.")]
Strict = Annotated[bool, Option("--strict", help="Exit 1 after any warning.")]
Quiet = Annotated[
    bool, Option("--quiet", help="Leave progress and problems out; `problems` has them.")
]

#: What a command does once the files are in. Returns whether a gate tripped.
Afterwards = Callable[[api.Warehouse], bool]


def _loading_command(name: str, help_: str, afterwards: Afterwards) -> None:
    @app.command(name, help=help_)
    def command(
        paths: Paths,
        warehouse: shared.WarehouseDir = None,
        run: NewRun = None,
        label: shared.Labels = None,
        rank: Rank = None,
        prefix: shared.Prefix = None,
        step_annotation: shared.StepAnnotation = None,
        kernel_rule: shared.KernelRules = None,
        sql_dir: shared.SqlDir = None,
        jobs: shared.Jobs = None,
        memory_limit: shared.MemoryLimit = None,
        strict: Strict = False,
        quiet: Quiet = False,
        scheduler: shared.Scheduler = None,
    ) -> None:
        from ..outputs.terminal.screen import tell

        is_refused = False
        try:
            loaded = loading.ingest(
                paths,
                warehouse,
                run=run,
                labels=dict(shared.pairs("--label", label)),
                rank=rank,
                prefix=prefix,
                step_annotation=step_annotation,
                kernel_rules=shared.kernel_rules(kernel_rule),
                sql_dir=sql_dir,
                jobs=jobs,
                memory_limit=memory_limit,
                strict=strict,
                quiet=quiet,
                scheduler=scheduler,
            )
        except loading.StrictError as error:
            tell(str(error))
            loaded, is_refused = error.warehouse, True
        if afterwards(loaded) or is_refused:
            raise typer.Exit(1)


def _print_summary(warehouse: api.Warehouse) -> bool:
    from ..outputs.terminal.summary import summary

    print(summary(warehouse._queries, warehouse.default_run), flush=True)
    print_path(warehouse.report())
    return False


_loading_command(
    "analyze", "Ingest files, print what matters and write the report.", _print_summary
)
_loading_command("ingest", "Load files into the warehouse as one run.", lambda _: False)
