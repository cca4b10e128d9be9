"""What an ingest says on standard error when it is done."""

import sys
from collections import defaultdict
from pathlib import Path

from ...intake.pipeline import Outcome
from ...runtime.duck import Row
from ...runtime.text import counted, numbered
from ..cells import printable
from .screen import is_terminal, paragraph, tell

_MOST_LINES = 10
_MOST_NAMES = 3
_SEVERITIES = ("error", "warning", "note")


def print_outcome(outcome: Outcome, warehouse: Path) -> None:
    run = outcome.run
    if outcome.notice:
        tell(outcome.notice)
    done = f"read {counted(outcome.files_read, 'file')}" if outcome.files_read else "nothing new"
    if outcome.files_unchanged:
        done += f", {counted(outcome.files_unchanged, 'file')} already loaded"
    rows = counted(sum(recording.row_count for recording in run.recordings()), "record")
    ranks = f"{numbered('rank', run.ranks())}, " if run.ranks() else ""
    tell(printable(f"Run {run.name}: {done}; {ranks}{rows}, in {_near(warehouse)}"))
    for line in summarise(outcome.problems, Path(run.place)):
        tell(paragraph(line, hanging="  ") if is_terminal(sys.stderr) else printable(line))


def summarise(problems: list[Row], place: Path) -> list[str]:
    """One line for each kind of problem, the gravest first."""
    kinds: dict[tuple[int, str, str], list[Row]] = defaultdict(list)
    for problem in problems:
        reason = problem["message"] if problem["code"] == "skipped" else ""
        kinds[_SEVERITIES.index(problem["severity"]), problem["code"], reason].append(problem)
    lines = [_line(kinds[kind], place) for kind in sorted(kinds)]
    if len(lines) > _MOST_LINES or any(len(group) > _MOST_NAMES for group in kinds.values()):
        return [*lines[:_MOST_LINES], "`tracelake show problems` lists every one."]
    return lines


def _line(group: list[Row], place: Path) -> str:
    first = group[0]
    if first["path"] is None:
        return f"{first['severity']}: {first['message']}"
    names = [_near(problem["path"], place) for problem in group[:_MOST_NAMES]]
    more = f" and {len(group) - len(names):,} more" if len(group) > len(names) else ""
    if len({problem["message"] for problem in group}) == 1:
        return f"{first['severity']}: {', '.join(names)}{more}: {first['message']}"
    total = sum(problem["count"] for problem in group)
    tally = f" ({total:,} in all)" if total > len(group) else ""
    return (
        f"{first['severity']}: {names[0]}: {first['message']} "
        f"Likewise {', '.join(names[1:])}{more}{tally}."
    )


def _near(whole: Path | str, base: Path | None = None) -> str:
    path, base = Path(whole), base or Path.cwd()
    is_folder = base.is_dir() or (not base.is_absolute() and path.is_relative_to(base))  # Or a URL.
    base = base if is_folder else base.parent
    return str(path.relative_to(base) if path.is_relative_to(base) and path != base else whole)
