"""Recognising a log, and keeping it if it tells of a failure or stands beside one that does."""

import re
from pathlib import PurePath
from typing import Any

from ....runtime.text import counted
from ....warehouse.manifest import Problem, Recording, Run, Source
from ....warehouse.tables import TABLES
from ...content import Content
from ...file_names import Evidence, rank_in
from ...json.streaming import batches
from ...workshop import Order, Workshop
from ..format import Format, Kind, Sample, are_copies, not_a_trace
from . import BEFORE_FAILURE, FROM_GLOO

_TABLE = TABLES["log_records"]
QUIET_LOG = (
    "Skipped: a log with no time-out and no crash of a rank. A traceback with no rank, or only "
    "torchrun's local one, may have been handled: add the launcher's output, which has the exits."
)
_SHORT_BYTES = 1 << 16
_FAILURE, _QUIET = "failure_log", "quiet_log"
# Any program prints these, so they alone do not make a file the log of a failed job.
_ORDINARY = (*BEFORE_FAILURE, "error", "alarm", "ended", "later_exit", "task_exit")
_FATAL = re.compile(r"^torch\.distributed\.Dist|EngineDeadError|DUE TO NODE FAILURE")
# Code and settings speak of a world's size too, but need not be this job's.
_SETTINGS = re.compile(r"(?i)\.(json|ya?ml|toml|cfg|ini|py|ipynb|sh|sbatch|slurm|md|html)$")


def _recognises(sample: Sample) -> bool:
    # A DataLoader's worker that dies of a signal writes a NUL after its line.
    return bool(sample.head) and b"\0" not in sample.head[:1024].replace(b"\n\0", b"")


def _read(content: Content, order: Order, _: Workshop) -> tuple[list[Recording], list[Problem]]:
    from .wording import FAILURE_SIGNS, SIGNS

    head = content.peek(_SHORT_BYTES)
    unrecognised = not_a_trace(head.lstrip(), order)
    # A stray note beside a small trace must not cost the import of pyarrow.
    signs = FAILURE_SIGNS if _SETTINGS.search(order.path) else SIGNS
    if len(head) < _SHORT_BYTES and not re.search(signs.encode(), head):
        raise unrecognised
    from ...arrow_rows import ColumnWriter
    from .messages import Messages

    recording = Recording(order.trace_id, _QUIET, "log")
    folder = str(PurePath(order.path).parent)
    named_rank = rank_in(order.path, Evidence.STATED)
    named_rank = rank_in(folder, Evidence.STATED) if named_rank is None else named_rank
    cut_short = 0
    for rows in batches(Messages().of(content)):
        for record_id, row in enumerate(rows, recording.row_count):
            row |= {"trace_id": order.trace_id, "record_id": record_id, "named_rank": named_rank}
        columns = {
            name: [_typed(row.get(name), type_) for row in rows]
            for name, type_ in _TABLE.types.items()
        }
        path = order.folder / f"{order.trace_id}.parquet"
        recording.files += ColumnWriter().write(_TABLE, columns, path)
        recording.row_count += len(rows)
        cut_short += columns["kind"].count("cut_short")
        if any(map(_tells_of_failure, rows)):
            recording.format = _FAILURE
    if not recording.row_count or (recording.format == _QUIET and _SETTINGS.search(order.path)):
        raise unrecognised
    problems = []
    if content.damage:
        message = f"Only the start of the log was read: {content.damage}. Copy it again."
        problems.append(Problem("warning", "truncated", message))
    if cut_short:
        message = (
            f"{counted(cut_short, 'message')} of the watchdog cannot be read to the end. Give "
            "each rank a log of its own, as with `torchrun --log-dir DIR --redirects 3`."
        )
        problems.append(Problem("warning", "cut_messages", message, cut_short))
    return [recording], problems


def _tells_of_failure(row: dict[str, Any]) -> bool:
    is_killed = row["kind"] == "task_exit" and not row.get("exit_code", "").isdecimal()
    is_fatal = row.get("is_uncaught") or _FATAL.search(row["message"])
    breaks_group = row["kind"] != "alarm" and FROM_GLOO in row["message"]
    return row["kind"] not in _ORDINARY or is_killed or bool(is_fatal) or breaks_group


def _typed(value: Any, sql_type: str) -> Any:
    if sql_type not in ("INTEGER", "BIGINT") or not isinstance(value, str):
        return value
    # PyTorch prints an unset size as the largest number there is.
    most_digits = 9 if sql_type == "INTEGER" else 18
    return int(value) if re.fullmatch(rf"-?[0-9]{{1,{most_digits}}}", value) else None


def _place(sources: list[Source], run: Run) -> None:
    recordings = [*run.recordings(), *(source.recordings[0] for source in sources)]
    if not any(r.format == _FAILURE or r.kind == "dump" for r in recordings):
        for source in sources:
            source.recordings, source.problems = [], [Problem("note", "skipped", QUIET_LOG)]


_LOG = Kind("log", None, _place, are_copies, has_one_rank=False)
FORMAT = Format(_recognises, _read, _LOG, "logs of a failed job")
