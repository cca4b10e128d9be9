"""The `timeline` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from . import app as shared
from .app import app


@app.command()
@shared.with_options
def timeline(
    place: shared.Place,
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help="Gzipped if the name ends in .gz."),
    ],
    run: shared.RunName = None,
    ranks: shared.Ranks = None,
    steps: shared.Steps = None,
    capture: Annotated[int | None, Option(metavar="N", help="Only this capture.")] = None,
) -> None:
    """Write ranks and steps as one clock-aligned trace for Perfetto."""
    from ..outputs.cells import printable

    opened = place.open()
    shared.name_default_run(opened, run)
    written = opened.timeline(output, run=run, ranks=ranks, steps=steps, capture=capture)
    print(printable(str(written)))
