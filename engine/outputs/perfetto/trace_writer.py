"""Trace Event JSON from warehouse rows, streamed: DuckDB spells each event and Python copies it.

`events`, `counters` and `flows` turn relations into text, and `write_trace` writes any number of
those as one file. To align clocks or to keep ranks apart, change times and pids before the call.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, cast

from isal import igzip

from ...runtime import duck
from ...runtime.errors import writing
from ...version import VERSION
from ...warehouse.layout import atomically

_BATCH_ROWS = 10_000
_OPTIONAL = ("category", "tid", "duration_ns", "flow_id", "binding", "args", "extra_args")
_OWN_KEYS = ("tracelake", "baseTimeNanoseconds", "traceEvents")


def events(rows: duck.Relation, base_ns: int) -> Iterator[str]:
    """Rows like those of `events`. Only `phase`, `name`, `pid` and `start_ns` must be there.

    A JSON column `extra_args` is merged into `args`. The format has no place for an event without
    a time, which is left out, or for a span that never ended, which becomes an instant.
    """
    absent = [f"NULL AS {column}" for column in _OPTIONAL if column not in rows.columns]
    rows = rows.project(", ".join(["*", *absent]))
    rows = rows.filter("phase = 'M' OR (phase IS NOT NULL AND start_ns IS NOT NULL)")
    args = "if(json_type(args::JSON) = 'OBJECT', args::JSON, NULL)"
    fields = {
        "ph": "to_json(if(phase = 'X' AND duration_ns IS NULL, 'i', phase))",
        "cat": "to_json(category::VARCHAR)",
        "name": "to_json(coalesce(name, ''))",
        "pid": f"coalesce({_id('pid')}, '0')",
        "tid": f"coalesce({_id('tid')}, '0')",
        "ts": _microseconds(f"start_ns - {base_ns}"),
        "dur": f"if(phase = 'X', {_microseconds('duration_ns')}, NULL)",
        "id": _id("flow_id"),
        "bp": "if(phase IN ('s', 't', 'f'), to_json(binding::VARCHAR), NULL)",
        "s": "if(phase IN ('i', 'I'), to_json(binding::VARCHAR), NULL)",
        "args": f"if(extra_args IS NULL, {args}, "
        f"json_merge_patch(coalesce({args}, '{{}}'), extra_args::JSON))",
    }
    # concat_ws skips NULL, so an unknown field is left out.
    members = ", ".join(f"'\"{key}\":' || ({value})::VARCHAR" for key, value in fields.items())
    lines = rows.project(f"'{{' || concat_ws(',', {members}) || '}}'")
    for batch in lines.to_arrow_reader(_BATCH_ROWS):
        if batch.num_rows:
            yield ",\n".join(batch.column(0).to_pylist())


def counters(rows: duck.Relation, base_ns: int) -> Iterator[str]:
    """Rows of `pid`, `name`, `counter_id` (may be NULL), `at_ns`, `series` and `value`."""
    points = rows.filter("isfinite(value::DOUBLE)").project(
        "'C' AS phase, name, pid, counter_id AS flow_id, at_ns AS start_ns, "
        "json_object(series, value) AS args"
    )
    return events(points, base_ns)


def flows(rows: duck.Relation, base_ns: int) -> Iterator[str]:
    """An arrow for each row of `category`, `name`, `flow_id`, `args`, `from_pid`, `from_tid`,
    `from_ns`, `to_pid`, `to_tid` and `to_ns`.

    Each end binds to the span around its time. An arrow that points back in time is left out.
    """
    ends = rows.filter("from_ns <= to_ns").project(
        "category, name, flow_id, args, unnest(['s', 'f']) AS phase, "
        "unnest([NULL, 'e']) AS binding, unnest([from_pid, to_pid]) AS pid, "
        "unnest([from_tid, to_tid]) AS tid, unnest([from_ns, to_ns]) AS start_ns"
    )
    return events(ends, base_ns)


def write_trace(
    path: Path,
    parts: Iterable[Iterable[str]],
    *,
    base_ns: int,
    about: Mapping[str, object] | None = None,
    metadata: Mapping[str, str] | None = None,
) -> Path:
    """Write the file whole or not at all, compressed if its name ends in `.gz`.

    `base_ns` is the one that the parts were given. `metadata` maps top-level keys to JSON text.
    """
    # Ingest knows our own files by this first key.
    header = {
        "tracelake": json.dumps({"version": VERSION, **(about or {})}),
        **{key: text for key, text in (metadata or {}).items() if key not in _OWN_KEYS},
        "baseTimeNanoseconds": str(base_ns),
    }
    opening = "".join(f"{json.dumps(key)}: {text},\n" for key, text in header.items())
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomically(path) as scratch, _open(scratch, path.suffix == ".gz") as file:
            file.write(f'{{{opening}"traceEvents": ['.encode())
            separator = "\n"
            for part in parts:
                for text in part:
                    file.write((separator + text).encode())
                    separator = ",\n"
            file.write(b"\n]}\n")
    return path


def _open(path: Path, is_compressed: bool) -> IO[bytes]:
    if is_compressed:
        return cast(IO[bytes], igzip.open(path, "wb"))  # type: ignore[no-untyped-call]
    return path.open("wb")


def _microseconds(nanoseconds: str) -> str:
    """In decimal arithmetic, because a double would round the nanoseconds away."""
    return f"replace((({nanoseconds})::DECIMAL(20, 0) * 0.001)::VARCHAR, '.000', '')"


def _id(column: str) -> str:
    """A number where the text is one, as viewers expect, and otherwise a string."""
    text = f"{column}::VARCHAR"
    return f"if(regexp_full_match({text}, '0|-?[1-9][0-9]*'), {text}, to_json({text})::VARCHAR)"
