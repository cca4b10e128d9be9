"""Commands that read files: `analyze` and `ingest`."""

import threading
from collections.abc import Callable
from typing import Annotated

import typer
from typer import Argument, Option

from .. import api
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


def _loading_command(
    name: str, help_: str, afterwards: Afterwards, meanwhile: Callable[[], object] = lambda: None
) -> None:
    @app.command(name, help=help_)
    @shared.with_place
    def command(
        place: shared.Place,
        paths: Paths,
        run: NewRun = None,
        label: shared.Labels = None,
        rank: Rank = None,
        prefix: shared.Prefix = None,
        step_annotation: shared.StepAnnotation = None,
        kernel_rule: shared.KernelRules = None,
        sql_dir: shared.SqlDir = None,
        strict: Strict = False,
        quiet: Quiet = False,
    ) -> None:
        from ..outputs.terminal.screen import tell

        threading.Thread(target=meanwhile).start()
        is_refused = False
        try:
            loaded = place.load(
                paths,
                run=run,
                labels=dict(shared.pairs("--label", label)),
                rank=rank,
                prefix=prefix,
                step_annotation=step_annotation,
                kernel_rules=shared.kernel_rules(kernel_rule),
                sql_dir=sql_dir,
                strict=strict,
                quiet=quiet,
            )
        except api.StrictError as error:
            tell(str(error))
            loaded, is_refused = error.warehouse, True
        if afterwards(loaded) or is_refused:
            raise typer.Exit(1)


def _prepare_to_ask() -> None:
    """Ingest and queries mostly wait for DuckDB, which leaves Python free for such things."""
    from ..runtime.wording import duration

    duration(0)
    api.Reference()


def _prepare_to_report() -> None:
    from ..outputs.report import page, run_page  # noqa: F401

    page.template("report.html")


def _print_summary(warehouse: api.Warehouse) -> bool:
    threading.Thread(target=_prepare_to_report).start()
    print(warehouse.summary(), flush=True)
    print_path(warehouse.report())
    return False


_loading_command(
    "analyze",
    "Ingest files, print what matters and write the report.",
    _print_summary,
    _prepare_to_ask,
)
_loading_command("ingest", "Load files into the warehouse as one run.", lambda _: False)
