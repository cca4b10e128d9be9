"""The `hang` command, which also takes torchfrtrace's flags."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperCommand

from ..outputs.terminal.rows import Format, print_rows
from ..runtime.errors import TracelakeError
from . import app as shared
from .app import app


class _ListsWithSpaces(TyperCommand):
    """Reads `--selected-ranks 0 1 2` as torchfrtrace does."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            flag = spread[-2] if len(spread) > 1 else None
            is_rank = flag == "--selected-ranks" and re.fullmatch(r"[\d,-]*\d", word)
            is_group = flag == "--pg-filters" and word[:1] != "-" and not Path(word).exists()
            spread += [str(flag), word] if is_rank or is_group else [word]
        return super().parse_args(ctx, spread)


@app.command(cls=_ListsWithSpaces)
@shared.with_options
def hang(
    place: shared.Place,
    paths: Annotated[
        list[str] | None,
        Argument(
            metavar="[PATH]...",
            help="Dumps or logs, or - for a pipe. [default: of --run]",
        ),
    ] = None,
    run: shared.RunName = None,
    since: Annotated[
        str | None, Option(metavar="TIME", help="Dumps that end earlier are from another attempt.")
    ] = None,
    hosts: Annotated[
        Path | None, Option(metavar="FILE", help="Lines of `0-7 node01`, or hosts in rank order.")
    ] = None,
    prefix: shared.Prefix = None,
    entries: Annotated[
        bool, Option("--just_print_entries", "-j", help="Print the ranks' calls side by side.")
    ] = False,
    selected_ranks: Annotated[
        list[str] | None,
        Option("--selected-ranks", "--ranks", metavar="RANK...", help="With -j: only these ranks."),
    ] = None,
    pg_filters: Annotated[
        list[str] | None, Option(metavar="GROUP...", help="With -j: only these groups.")
    ] = None,
    stacks: Annotated[bool, Option("--print_stack_trace", help="Also print stacks.")] = False,
    transform_ft: Annotated[
        bool, Option("--transform-ft", help="The dumps are of torchft replicas.")
    ] = False,
    group_world_size: Annotated[
        int | None, Option(metavar="N", help="With --transform-ft: the ranks in a replica.")
    ] = None,
    _incomplete: Annotated[
        bool, Option("--allow-incomplete-ranks", help="Accepted; missing ranks are always allowed.")
    ] = False,
    format_: shared.OutputFormat = Format.table,
) -> None:
    """Name the rank that hung the job, from flight-recorder dumps or logs.

    Exits with 1 on a hang or a crash, and 0 on a healthy job.
    """
    if transform_ft != (group_world_size is not None):
        raise TracelakeError("--transform-ft and --group-world-size N go together.")
    opened = place.load(paths, run=run, prefix=prefix)
    found = opened.diagnose(run=run, since=since, hosts=hosts, group_world_size=group_world_size)
    verdicts = found.verdicts
    if entries or selected_ranks or pg_filters:
        ranks = ",".join(selected_ranks) if selected_ranks else None
        print_rows(found.calls(ranks=ranks, groups=pg_filters, stacks=stacks), format_, limit=0)
    elif format_ == Format.table:
        print(found.text(stacks=stacks))
    else:
        print_rows(verdicts, format_)
    if verdicts.filter("verdict <> 'healthy'").limit(1).fetchall():
        raise typer.Exit(1)
