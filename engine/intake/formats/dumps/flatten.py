"""One dump as staged tables. This runs in a worker process: unpickling holds the GIL."""

import gc
import hashlib
import json
import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from operator import itemgetter, length_hint
from pathlib import Path
from typing import Any

from ....runtime.text import counted
from ....warehouse.manifest import Problem, Recording
from ....warehouse.tables import TABLES
from ... import limits
from ...arrow_rows import ColumnWriter, as_number, json_text
from ...content import Content
from .decoding import Dump, unreadable

Entry = dict[str, Any]
Columns = dict[str, Sequence[Any]]

#: The key in a dump's entry, by column.
_KEYS = {
    "record_id": "record_id",
    "local_group_id": "pg_id",
    "collective_seq": "collective_seq_id",
    "p2p_seq": "p2p_seq_id",
    "op_id": "op_id",
    "is_p2p": "is_p2p",
    "name": "profiling_name",
    "state": "state",
    "is_retired": "retired",
    "input_sizes": "input_sizes",
    "output_sizes": "output_sizes",
    "input_dtypes": "input_dtypes",
    "output_dtypes": "output_dtypes",
    "created_at_ns": "time_created_ns",
    "seen_started_at_ns": "time_discovered_started_ns",
    "seen_completed_at_ns": "time_discovered_completed_ns",
    "duration_ns": "duration_ms",
    "timeout_ns": "timeout_ms",
    "thread_id": "thread_id",
    "thread_name": "thread_name",
}
_KNOWN = {*_KEYS.values(), "process_group", "frames", "seq_id"}
_TIMES = ("created_at_ns", "seen_started_at_ns", "seen_completed_at_ns")
_MILLISECONDS = ("duration_ns", "timeout_ns")
_MOST_VALUES = 50_000_000


def flatten(file: Path, trace_id: str, folder: Path) -> tuple[Recording, list[Problem]] | Problem:
    gc.disable()  # It would walk the growing dump again and again, and find nothing.
    try:
        with Content(file) as content:
            return _flatten(Dump(content), trace_id, folder)
    except limits.Unusable as unusable:
        return unusable.problem
    except (TypeError, ValueError, AttributeError, RecursionError, OverflowError) as error:
        return unreadable(f"an entry is malformed: {str(error)[:60]}").problem


def _flatten(dump: Dump, trace_id: str, folder: Path) -> tuple[Recording, list[Problem]]:
    format_ = "flight_recorder_pickle" if dump.is_pickle else "flight_recorder_json"
    recording = Recording(trace_id, format_, "dump")
    writer, path = ColumnWriter(), folder / f"{trace_id}.parquet"
    stacks: dict[str, str] = {}
    retired = 0
    for entries in dump.batches():
        columns = _columns(entries, recording.row_count)
        columns["stack_id"] = _stack_ids(columns.pop("frames"), stacks)
        columns["trace_id"] = [trace_id] * len(entries)
        recording.files += writer.write(TABLES["dump_records"], columns, path)
        recording.row_count += len(entries)
        if created := _whole_times(columns["created_at_ns"]):
            recording.cover(created, _whole_times(columns["seen_completed_at_ns"]))
        retired += columns["is_retired"].count(True)
    metadata = {key: json_text(value) for key, value in dump.metadata.items()}
    metadata |= {"stacks": "{" + ",".join(stacks.values()) + "}"} if stacks else {}
    keyed = {
        "trace_id": [trace_id] * len(metadata),
        "key": [*metadata],
        "value": [*metadata.values()],
    }
    recording.files += writer.write(TABLES["trace_metadata"], keyed, path)
    recording.world_size = _world_size(dump.metadata.get("pg_config"))
    recording.progress = _progress(dump.metadata.get("pg_status")) or retired
    message = f"{counted(writer.misfits, 'value')} of an unexpected type read as null."
    return recording, [Problem("warning", "odd_value", message, writer.misfits)][: writer.misfits]


def _columns(entries: list[Entry], first_id: int) -> Columns:
    keys = set().union(*entries)
    values = _by_key(entries, [key for key in _KNOWN if key in keys])
    absent = (None,) * len(entries)
    columns = {name: values.get(key, absent) for name, key in _KEYS.items()}
    if "collective_seq_id" not in keys:
        columns["collective_seq"] = values.get("seq_id", absent)
    if "record_id" not in keys:
        columns["record_id"] = list(range(first_id, first_id + len(entries)))
    for name in _TIMES:
        if 0 in columns[name]:  # How JSON dumps write an unknown time.
            columns[name] = [time or None for time in columns[name]]
    for name in _MILLISECONDS:
        columns[name] = _as_nanoseconds(columns[name])
    groups = values.get("process_group", absent)
    if not (set(map(type, groups)) <= {tuple, list} and set(map(len, groups)) <= {2}):
        groups = [_group(*pair) for pair in zip(groups, columns["local_group_id"], strict=True)]
    columns["process_group"] = [group[0] for group in groups]
    columns["group_description"] = [group[1] for group in groups]
    columns["frames"] = values.get("frames", absent)
    _check_size(columns)
    unknown = sorted(key for key in keys - _KNOWN if isinstance(key, str))
    columns["extra"] = [
        json_text({key: entry[key] for key in unknown if key in entry}) if unknown else None
        for entry in entries
    ]
    return columns


def _by_key(entries: list[Entry], keys: list[str]) -> Columns:
    """Visits each entry once: a pass for each key would miss the processor's cache every time."""
    everywhere = [key for key in keys if key in entries[0] and key in entries[-1]]
    columns: Columns = {}
    if len(everywhere) > 1:
        with suppress(KeyError):
            rows = map(itemgetter(*everywhere), entries)
            columns = dict(zip(everywhere, zip(*rows, strict=True), strict=True))
    return {key: columns.get(key) or [entry.get(key) for entry in entries] for key in keys}


def _as_nanoseconds(milliseconds: Sequence[Any]) -> list[Any]:
    first = milliseconds[0] if milliseconds else None
    if isinstance(first, int | None) and milliseconds.count(first) == len(milliseconds):
        return [_nanoseconds(first)] * len(milliseconds)
    return list(map(_nanoseconds, milliseconds))


def _nanoseconds(milliseconds: Any) -> Any:
    """What is no finite number stays as it is, for the writer to count as a misfit."""
    number = as_number(milliseconds)
    is_finite = type(number) in (int, float) and abs(number) < math.inf
    return round(number * 1_000_000) if is_finite else milliseconds


def _group(group: object, local_id: object) -> tuple[object, object]:
    """Before version 2.1 a group was known only by its number."""
    if isinstance(group, tuple | list) and group:
        return group[0], group[1] if len(group) > 1 else None
    return group if isinstance(group, str | int) else local_id, None


def _check_size(columns: Columns) -> None:
    """A small pickle can repeat one list until it fills the memory."""
    for name in ("input_dtypes", "output_dtypes", "input_sizes", "output_sizes"):
        count = sum(map(length_hint, columns[name]))
        if count <= _MOST_VALUES and name.endswith("sizes"):
            count = sum(map(length_hint, chain.from_iterable(filter(length_hint, columns[name]))))
        if count > _MOST_VALUES:
            raise limits.over_limit(f"it lists more than {_MOST_VALUES:,} sizes")


def _stack_ids(frames_by_entry: Sequence[Any], stacks: dict[str, str]) -> list[str | None]:
    """Each entry's stack id, which is the same on every rank. New stacks join `stacks`."""
    by_identity: dict[tuple[int, ...], str | None] = {(): None}
    ids = []
    for frames in frames_by_entry:
        # A pickle shares its frames between entries, which spares comparing their text.
        identity = tuple(map(id, frames or ()))
        if identity not in by_identity:
            text = json.dumps([_frame(frame) for frame in frames[: limits.STACK_FRAMES]])
            by_identity[identity] = stack_id = hashlib.sha256(text.encode()).hexdigest()[:12]
            stacks[stack_id] = f'"{stack_id}":{text}'
        ids.append(by_identity[identity])
    return ids


def _frame(frame: Entry) -> dict[str, str | int | None]:
    values = {key: frame.get(key) for key in ("name", "filename", "line")}
    return {
        key: value[:1000].encode("utf-8", "replace").decode()
        if isinstance(value, str)
        else (value if isinstance(value, int) else None)
        for key, value in values.items()
    }


def _whole_times(times: Sequence[Any]) -> list[int]:
    return [time for time in times if type(time) is int and 0 < time < limits.LARGEST]


def _world_size(config: object) -> int | None:
    sizes = [0]
    for name, group in config.items() if isinstance(config, dict) else ():
        if isinstance(group, dict) and (name in ("", "0") or group.get("desc") == "default_pg"):
            ranks = group.get("ranks")
            sizes.append(len(ranks) if isinstance(ranks, list) else _listed(str(ranks)))
    return max(sizes) or None


def _listed(ranks: str) -> int:
    return ranks.count(",") + 1 if ranks.strip("[] ") else 0


def _progress(status: object) -> int:
    """Grows as a rank gets further, also when its dump has no entries."""
    groups = status.values() if isinstance(status, dict) else ()
    counters = [n for group in groups if isinstance(group, dict) for n in group.values()]
    texts = [str(n) for n in counters if isinstance(n, int | str)]
    return sum(int(n) for n in texts if n.isdecimal() and len(n) < 16)
