"""Progress bars on standard error, for a terminal or a notebook. They vanish when done."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .screen import is_terminal


@contextmanager
def reading(*, is_shown: bool) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to tell the bytes read since its last call, and those to read in all."""
    with _bar("Reading", is_shown=is_shown, is_in_bytes=True) as advance:
        yield advance


@contextmanager
def computing(results: int, *, is_shown: bool = True) -> Iterator[Callable[[], None]]:
    with _bar("Computing", is_shown=is_shown, is_in_bytes=False) as advance:
        advance(0, results)
        yield lambda: advance(1, results)


@contextmanager
def _bar(title: str, *, is_shown: bool, is_in_bytes: bool) -> Iterator[Callable[[int, int], None]]:
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    if not (is_shown and (is_terminal(sys.stderr) or is_notebook)):
        yield lambda _count, _total: None
        return
    from rich import progress
    from rich.console import Console

    # Results differ too much in cost to tell the time that is left.
    figures = (
        (progress.DownloadColumn(), progress.TimeRemainingColumn())
        if is_in_bytes
        else (progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    )
    console = Console(stderr=True, force_jupyter=False, force_terminal=True)
    with progress.Progress(
        title,
        progress.BarColumn(),
        *figures,
        console=console,
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda count, total: bar.update(task, advance=count, total=total)
