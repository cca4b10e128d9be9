"""The profiler's raw memory export: a JSON array of [time, action, bytes, category] rows."""

import re
from collections.abc import Iterator
from typing import Any

from ...runtime.text import counted
from ...warehouse.manifest import Problem, Recording, Run, Source
from ...warehouse.tables import TABLES
from .. import limits
from ..content import Content
from ..file_names import Evidence
from ..json.streaming import batches, text_of
from ..workshop import Order, Workshop
from .format import Format, Kind, Sample, are_copies, give_rank, refused, skipped

# Any table of small numbers has such rows, so the first must be an allocation: one from before
# the recording, or one with a time.
_OPENING = re.compile(rb"\[\s*\[\s*(-1\s*,\s*1|\d{13,19}\s*,\s*2)\s*,\s*-?\d+\s*,\s*[0-7]\s*\]")
# The plain export is a list of times in microseconds, and then one of sizes.
_PLOTTED = re.compile(rb"\[\s*\[(\s*1\d{15}\s*,){8}")
_ACTIONS = ("preexisting", "create", "new_version", "destroy")
_CATEGORIES = (
    "parameter",
    "optimizer_state",
    "input",
    "temporary",
    "activation",
    "gradient",
    "autograd",
    "unknown",
)


def _recognises(sample: Sample) -> object:
    return _OPENING.match(sample.head)


def _read(content: Content, order: Order, _: Workshop) -> tuple[list[Recording], list[Problem]]:
    from ..arrow_rows import ColumnWriter  # pyarrow is slow to import.

    recording = Recording(order.trace_id, "memory_export", "memory")
    faults: list[str] = []
    unread = 0
    for batch in batches(_items(content, faults)):
        rows = list(filter(_is_row, batch))
        unread += len(batch) - len(rows)
        columns = _columns(rows, recording)
        path = order.folder / f"{order.trace_id}.parquet"
        recording.files += ColumnWriter().write(TABLES["memory_records"], columns, path)
        recording.row_count += len(rows)
        if times := [time for time in columns["at_ns"] if time is not None]:
            recording.cover(times)
    problems = []
    if fault := content.damage or next(iter(faults), None):
        message = f"Loaded {counted(recording.row_count, 'row')}, but {fault}. "
        problems.append(Problem("warning", "truncated", message + "Export or copy it again."))
    if unread:
        message = (
            f"Left out {counted(unread, 'row')} not of the form [time, action, bytes, category], "
            "so later totals may be off. Export it again."
        )
        problems.append(Problem("warning", "unreadable_rows", message, unread))
    return [recording], problems


def _items(content: Content, faults: list[str]) -> Iterator[Any]:
    import ijson

    try:
        yield from ijson.items(text_of(content), "item")
    except ijson.JSONError:
        faults.append("the export ends early, or is not valid JSON from there on")


def _is_row(item: object) -> bool:
    match item:
        case [int(time), int(action), int(size), int(category)]:
            is_known = 0 < action <= len(_ACTIONS) and 0 <= category < len(_CATEGORIES)
            return is_known and -1 <= time < limits.LARGEST and abs(size) < limits.LARGEST
    return False


def _columns(rows: list[list[int]], recording: Recording) -> dict[str, list[Any]]:
    return {
        "trace_id": [recording.trace_id] * len(rows),
        "record_id": list(range(recording.row_count, recording.row_count + len(rows))),
        "at_ns": [None if row[0] < 0 else row[0] for row in rows],
        "action": [_ACTIONS[row[1] - 1] for row in rows],
        "change_bytes": [row[2] for row in rows],
        "category": [_CATEGORIES[row[3]] for row in rows],
    }


def _place(sources: list[Source], run: Run) -> None:
    """An export names no process, so it joins the first rank."""
    ranks = run.ranks() or [0]
    warning = (
        f"A memory export states no rank, so it was taken as rank {ranks[0]}. "
        "Put rank<N> in the file name to choose."
    )
    for source in sources:
        give_rank(source, ranks[0], "assigned", warning if len(ranks) + len(sources) > 2 else None)


_MEMORY = Kind("memory", Evidence.STATED, _place, are_copies, states_rank=True)
FORMAT = Format(_recognises, _read, _MEMORY, "memory exports")
_NOT_RAW = "a memory export for plotting. Export it to a name that ends in .raw.json.gz."
PLOTTED = refused(lambda s: _PLOTTED.match(s.head), lambda order: skipped(_NOT_RAW, order))
