"""The profiler's raw memory export: a JSON array of [time, action, bytes, category] rows."""

import re
from typing import Any

from ...runtime.text import counted
from ...warehouse.manifest import Problem, Recording
from ...warehouse.tables import TABLES
from .. import limits
from ..content import Content
from ..workshop import Order, Workshop

_ROW = re.compile(rb"\[\s*(-1|\d{1,19})\s*,\s*([1-4])\s*,\s*(-?\d{1,18})\s*,\s*([0-7])\s*\]")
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
_MOST_BYTES = 256 * limits.MIB


def is_memory_export(head: bytes) -> bool:
    """Any table of small numbers could fit the row, so the first must be an allocation as well."""
    first = _ROW.match(head[1:].lstrip()) if head.startswith(b"[") else None
    if not first:
        return False
    is_preexisting = first[1] == b"-1" and first[2] == b"1"
    return is_preexisting or (first[2] == b"2" and len(first[1]) > 12)


def read_memory_export(
    content: Content, order: Order, _workshop: Workshop
) -> tuple[list[Recording], list[Problem]]:
    from ..arrow_rows import ColumnWriter  # pyarrow is slow to import.

    data = b"".join(content.take(_MOST_BYTES + 1))
    if len(data) > _MOST_BYTES:
        raise limits.over_limit(f"the export is larger than {_MOST_BYTES // limits.MIB} MiB")
    columns = _columns(data, order.trace_id)
    times = [time for time in columns["at_ns"] if time is not None]
    recording = Recording(
        order.trace_id,
        "memory_export",
        "memory",
        start_ns=min(times, default=None),
        last_start_ns=max(times, default=None),
        end_ns=max(times, default=None),
        row_count=len(columns["at_ns"]),
        files=ColumnWriter().write(
            TABLES["memory_records"], columns, order.folder / f"{order.trace_id}.parquet"
        ),
    )
    return [recording], _problems(data, recording.row_count, content.damage)


def _columns(data: bytes, trace_id: str) -> dict[str, list[Any]]:
    times: list[int | None] = []
    actions, sizes, categories = [], [], []
    for row in _ROW.finditer(data):
        time, action, size, category = map(int, row.groups())
        if time < 2**63:
            times.append(None if time < 0 else time)
            actions.append(_ACTIONS[action - 1])
            sizes.append(size)
            categories.append(_CATEGORIES[category])
    return {
        "trace_id": [trace_id] * len(times),
        "record_id": list(range(len(times))),
        "at_ns": times,
        "action": actions,
        "change_bytes": sizes,
        "category": categories,
    }


def _problems(data: bytes, rows: int, damage: str | None) -> list[Problem]:
    problems = []
    is_closed = data.count(b"[") == data.count(b"]")
    if damage or not is_closed:
        message = (
            f"Loaded {counted(rows, 'row')}, but {damage or 'the export ends early'}. "
            "Export or copy it again."
        )
        problems.append(Problem("warning", "truncated", message))
    if (unread := data.count(b"]") - is_closed - rows) > 0:
        message = (
            f"Left out {counted(unread, 'row')} not of the form [time, action, bytes, category], "
            "so later totals may be off. Export it again."
        )
        problems.append(Problem("warning", "unreadable_rows", message, unread))
    return problems
