"""Commands that read files: `analyze` and `ingest`."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from .. import api
from ..runtime.errors import TracelakeError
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


class Severity(StrEnum):
    critical = "critical"
    high = "high"
    medium = "medium"
    low = "low"
    note = "note"


@dataclass(frozen=True)
class Inputs:
    """What to load, and how."""

    paths: Paths
    run: NewRun = None
    label: shared.Labels = None
    rank: Rank = None
    prefix: shared.Prefix = None
    step_annotation: shared.StepAnnotation = None
    kernel_rule: shared.KernelRules = None
    sql_dir: shared.SqlDir = None
    strict: Strict = False
    quiet: Quiet = False

    def load(self, place: shared.Place) -> tuple[api.Warehouse, bool]:
        """The warehouse, and whether --strict tripped."""
        from ..outputs.terminal.screen import tell

        options = dict(vars(self))
        options["labels"] = dict(shared.pairs("--label", options.pop("label")))
        options["kernel_rules"] = shared.kernel_rules(options.pop("kernel_rule"))
        try:
            return place.load(**options), False
        except api.StrictError as error:
            tell(str(error))
            return error.warehouse, True


@app.command()
@shared.with_options
def analyze(
    inputs: Inputs,
    place: shared.Place,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="The report. [default: in the warehouse]"),
    ] = None,
    fail_on: Annotated[
        Severity | None, Option(help="Exit 1 if a finding is this severe, or more.")
    ] = None,
    phase: shared.Phase = None,
) -> None:
    """Ingest files, print what matters and write the report."""
    threading.Thread(target=_prepare_to_ask).start()
    loaded, is_refused = inputs.load(place)
    threading.Thread(target=_prepare_to_report).start()
    print(loaded.summary(phase=phase), flush=True)
    print_path(loaded.report(output, phase=phase))
    if (fail_on and _has_finding(loaded, fail_on, phase)) or is_refused:
        raise typer.Exit(1)


@app.command()
@shared.with_options
def ingest(inputs: Inputs, place: shared.Place) -> None:
    """Load files into the warehouse as one run."""
    if inputs.load(place)[1]:
        raise typer.Exit(1)


def _has_finding(warehouse: api.Warehouse, least: Severity, phase: str | None) -> bool:
    from ..outputs.terminal.screen import tell

    failing = list(Severity)[: list(Severity).index(least) + 1]
    phases = warehouse.analysis("phase_summary", phase=phase).select("phase").fetchall()
    found = [
        row
        for (each,) in phases or [(None,)]
        for row in warehouse.findings(phase=each).select("severity, title").fetchall()
    ]
    tripped = [
        f"Failed on a {level} finding: {title}" for level, title in found if level in failing
    ]
    if tripped:
        tell(tripped[0])
    return bool(tripped)


def _prepare_to_ask() -> None:
    """Ingest and queries mostly wait for DuckDB, which leaves Python free for such things."""
    from ..runtime.wording import duration

    duration(0)
    with suppress(TracelakeError):  # The command meets it too, and reports it.
        api.Reference()


def _prepare_to_report() -> None:
    from ..outputs.report import page, run_page  # noqa: F401

    page.template("report.html")
