"""One snapshot as staged tables. This runs in a worker process: unpickling holds the GIL."""

import gc
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ....warehouse.manifest import Problem, Recording
from ....warehouse.tables import TABLES
from ... import limits
from ...arrow_rows import ColumnWriter, Repeated, json_text
from ...content import Content
from ...pickles import reason_of, unpickled
from ...stacks import stack_ids

Record = dict[str, Any]
Columns = dict[str, Sequence[Any]]

_KEYS = {"action": "action", "address": "addr", "size_bytes": "size", "free_bytes": "device_free"}
_FLATTENED = ("segments", "device_traces", "external_annotations")
_BATCH_RECORDS = 250_000


def flatten(file: Path, trace_id: str, folder: Path) -> tuple[Recording, list[Problem]]:
    gc.disable()  # It would walk the growing snapshot again and again, and find nothing.
    try:
        with Content(file) as content:
            snapshot = unpickled(content)
        # `torch.cuda.memory_snapshot()` gives the segments alone.
        snapshot = {"segments": snapshot} if isinstance(snapshot, list) else snapshot
        return _Flattening(trace_id, folder).of(snapshot)
    except (limits.Unusable, OSError):
        raise
    except Exception as error:  # A damaged pickle can raise, or hold, almost anything.
        raise limits.Unusable(
            "unreadable_snapshot",
            f"Not loaded: the snapshot is cut short or corrupt ({reason_of(error)}). Copy it "
            "again if the original is whole; a rank that is killed while it writes leaves a part.",
        ) from error


class _Flattening:
    def __init__(self, trace_id: str, folder: Path) -> None:
        self._recording = Recording(trace_id, "memory_snapshot", "snapshot")
        self._writer, self._path = ColumnWriter(), folder / f"{trace_id}.parquet"
        self._stacks: dict[str, str] = {}
        self._next_id = 0

    def of(self, snapshot: Record) -> tuple[Recording, list[Problem]]:
        histories = snapshot.get("device_traces") or []
        segments = snapshot["segments"]
        _check_size(histories, segments)
        for device, history in enumerate(histories):
            for start in range(0, len(history), _BATCH_RECORDS):
                self._write_history(history[start : start + _BATCH_RECORDS], device)
        self._write_annotations(snapshot.get("external_annotations") or [])
        blocks = [block for segment in segments for block in _blocks(segment)]
        if not blocks and not self._next_id:
            message = "Not loaded: the snapshot holds no memory. Take it while the model is loaded."
            raise limits.Unusable("empty_snapshot", message, "warning")
        columns: Columns = {
            name: [block.get(name) for block in blocks] for name in TABLES["allocator_blocks"].types
        }
        columns["block_id"] = list(range(len(blocks)))
        columns["stack_id"] = stack_ids([block["frames"] for block in blocks], self._stacks)
        self._write("allocator_blocks", columns)
        self._write(
            "allocator_stacks", {"stack_id": [*self._stacks], "frames": [*self._stacks.values()]}
        )
        others = {k: v for k, v in snapshot.items() if isinstance(k, str) and k not in _FLATTENED}
        self._write(
            "trace_metadata", {"key": [*others], "value": [*map(json_text, others.values())]}
        )
        self._recording.row_count = self._next_id + len(blocks)
        self._recording.members = _fullest_device(segments)
        return self._recording, self._writer.problems()

    def _write_history(self, events: list[Record], device: int) -> None:
        columns: Columns = {name: [e.get(key) for e in events] for name, key in _KEYS.items()}
        columns["device"] = Repeated.constant(device, len(events))
        columns["stack_id"] = stack_ids([event.get("frames") for event in events], self._stacks)
        self._write_records(events, columns)

    def _write_annotations(self, marks: list[Record]) -> None:
        columns: Columns = {name: [mark.get(name) for mark in marks] for name in ("name", "device")}
        columns["action"] = [f"annotation_{mark['stage'].lower()}" for mark in marks]
        self._write_records(marks, columns)

    def _write_records(self, records: list[Record], columns: Columns) -> None:
        stated = (record.get("time_us") for record in records)
        times = [
            t * 1000 if type(t) is int and 0 < t < limits.LARGEST // 1000 else None for t in stated
        ]
        if known := [time for time in times if time]:
            self._recording.cover(known)
        ids = list(range(self._next_id, self._next_id + len(records)))
        self._next_id += len(records)
        self._write("allocator_records", columns | {"record_id": ids, "at_ns": times})

    def _write(self, name: str, columns: Columns) -> None:
        table, count = TABLES[name], len(next(iter(columns.values())))
        absent = dict.fromkeys(table.types, Repeated.constant(None, count))
        whole = absent | columns | {"trace_id": Repeated.constant(self._recording.trace_id, count)}
        self._recording.files += self._writer.write(table, whole, self._path)


def _blocks(segment: Record) -> Iterator[Record]:
    address = segment["address"]
    for block in segment["blocks"]:
        # In 2023 a block had no address, and a list of what had lain in it.
        latest = (block.get("history") or [{}])[0]
        yield {
            "device": segment.get("device", 0),
            "segment_address": segment["address"],
            "is_expandable": segment.get("is_expandable"),
            "pool": ",".join(f"{number:d}" for number in segment.get("segment_pool_id", ()))
            or None,
            "address": block.get("address", address),
            "size_bytes": block["size"],
            "requested_bytes": block.get("requested_size", latest.get("real_size")),
            "state": block["state"],
            "frames": block.get("frames") or latest.get("frames"),
        }
        address += block["size"]


def _fullest_device(segments: list[Record]) -> list[int]:
    largest = max(segments, key=lambda segment: segment["total_size"], default={})
    return [min(max(int(largest.get("device", 0)), 0), limits.RANK)]


def _check_size(histories: list[list[Record]], segments: list[Record]) -> None:
    """A small pickle can hold one list a million times over."""
    records = sum(map(len, histories)) + sum(len(segment["blocks"]) for segment in segments)
    if records > limits.SNAPSHOT_RECORDS:
        raise limits.over_limit(f"the snapshot has over {limits.SNAPSHOT_RECORDS:,} records")
