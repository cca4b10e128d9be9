"""One dump as staged tables. This runs in a worker process: unpickling holds the GIL."""

import gc
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ....warehouse.manifest import Problem, Recording
from ....warehouse.tables import TABLES
from ...arrow_rows import ColumnWriter, Repeated, json_text
from ...content import Content
from .columns import columns_of
from .decoding import Dump, unreadable

_SHORT_LIST = 1000
_TIMES = ("created_at_ns", "seen_started_at_ns", "seen_completed_at_ns")
_ZERO, _NO_TIME = pa.scalar(0), pa.scalar(None, pa.int64())


def flatten(file: Path, trace_id: str, folder: Path) -> tuple[Recording, list[Problem]]:
    gc.disable()  # It would walk the growing dump again and again, and find nothing.
    try:
        with Content(file) as content:
            return _flatten(Dump(content), trace_id, folder)
    except (TypeError, ValueError, AttributeError, RecursionError, OverflowError) as error:
        raise unreadable(f"an entry is malformed: {str(error)[:60]}") from error


def _flatten(dump: Dump, trace_id: str, folder: Path) -> tuple[Recording, list[Problem]]:
    format_ = "flight_recorder_pickle" if dump.is_pickle else "flight_recorder_json"
    recording = Recording(trace_id, format_, "dump")
    writer, path = ColumnWriter(), folder / f"{trace_id}.parquet"
    stacks: dict[str, str] = {}
    retired = 0
    for entries in dump.batches():
        columns = columns_of(entries, recording.row_count, stacks)
        columns["trace_id"] = Repeated.constant(trace_id, len(entries.calls))
        columns |= {name: _known(writer.array(columns[name], "BIGINT")) for name in _TIMES}
        columns["is_retired"] = writer.array(columns["is_retired"], "BOOLEAN")
        recording.files += writer.write(TABLES["dump_records"], columns, path)
        recording.row_count += len(entries.calls)
        if created := _extremes(columns["created_at_ns"]):
            recording.cover(created, _extremes(columns["seen_completed_at_ns"]))
        retired += pc.sum(columns["is_retired"]).as_py() or 0
    metadata = {key: json_text(value) for key, value in dump.metadata.items()}
    if stacks:
        metadata["stacks"] = "{" + ",".join(f'"{key}":{text}' for key, text in stacks.items()) + "}"
    keyed = {
        "trace_id": [trace_id] * len(metadata),
        "key": [*metadata],
        "value": [*metadata.values()],
    }
    recording.files += writer.write(TABLES["trace_metadata"], keyed, path)
    recording.world_size = _world_size(dump.metadata.get("pg_config"))
    recording.members = _members(dump.metadata.get("pg_config"))
    recording.progress = _progress(dump.metadata.get("pg_status")) or retired
    return recording, writer.problems()


def _known(times: pa.Array) -> pa.Array:
    """JSON dumps write an unknown time as 0."""
    return pc.if_else(pc.equal(times, _ZERO), _NO_TIME, times)


def _extremes(times: pa.Array) -> list[int]:
    """The first and the last of those that can be times."""
    extremes = pc.min_max(times.filter(pc.greater(times, _ZERO))).as_py().values()
    return [time for time in extremes if time is not None]


def _world_size(config: object) -> int | None:
    sizes = [0]
    for name, group in config.items() if isinstance(config, dict) else ():
        if isinstance(group, dict) and (name in ("", "0") or group.get("desc") == "default_pg"):
            ranks = group.get("ranks")
            sizes.append(len(ranks) if isinstance(ranks, list) else _listed(str(ranks)))
    return max(sizes) or None


def _members(config: object) -> list[int] | None:
    """The ranks that are in all of the dump's small groups."""
    groups = config.values() if isinstance(config, dict) else ()
    texts = [str(group.get("ranks")) for group in groups if isinstance(group, dict)]
    lists = [{*map(int, re.findall("[0-9]+", text))} for text in texts if len(text) < _SHORT_LIST]
    known = [ranks for ranks in lists if ranks]
    return sorted(set.intersection(*known)) if known else None


def _listed(ranks: str) -> int:
    return ranks.count(",") + 1 if ranks.strip("[] ") else 0


def _progress(status: object) -> int:
    """Grows as a rank gets further, also when its dump has no entries."""
    groups = status.values() if isinstance(status, dict) else ()
    counters = [n for group in groups if isinstance(group, dict) for n in group.values()]
    texts = [str(n) for n in counters if isinstance(n, int | str)]
    return sum(int(n) for n in texts if n.isdecimal() and len(n) < 16)
