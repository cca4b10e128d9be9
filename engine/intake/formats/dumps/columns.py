"""A dump's entries as the columns of `dump_records`.

A job makes the same few calls again and again, so what describes a call is converted only once.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from operator import itemgetter, length_hint
from typing import Any, NamedTuple

import pyarrow as pa

from ... import limits
from ...arrow_rows import Repeated, as_number, json_text, listed
from ...stacks import stack_ids

Entry = dict[str, Any]
Columns = dict[str, Sequence[Any]]

#: The key in an entry, by column: those that change with each call, and those that describe it.
_OWN = {
    "record_id": "record_id",
    "collective_seq": "collective_seq_id",
    "p2p_seq": "p2p_seq_id",
    "op_id": "op_id",
    "created_at_ns": "time_created_ns",
    "seen_started_at_ns": "time_discovered_started_ns",
    "seen_completed_at_ns": "time_discovered_completed_ns",
    "duration_ns": "duration_ms",
}
_DESCRIBING = {
    "process_group": "process_group",
    "local_group_id": "pg_id",
    "is_p2p": "is_p2p",
    "name": "profiling_name",
    "state": "state",
    "is_retired": "retired",
    "input_sizes": "input_sizes",
    "output_sizes": "output_sizes",
    "input_dtypes": "input_dtypes",
    "output_dtypes": "output_dtypes",
    "timeout_ns": "timeout_ms",
    "thread_id": "thread_id",
    "thread_name": "thread_name",
}
OWN_KEYS = (*_OWN.values(), "seq_id")
_KNOWN = {*OWN_KEYS, *_DESCRIBING.values(), "frames"}
#: A small pickle can repeat one list until it fills the memory.
_MOST_VALUES, _MOST_EXTRA_BYTES = 50_000_000, 256 * limits.MIB
_LATEST_CALLS, _DEEPEST, _MOST_COMPARED = 8, 3, 1000
_SCALARS = {str, int, bool, type(None)}


class Entries(NamedTuple):
    #: By key, those of `OWN_KEYS` that any entry has.
    own: Mapping[str, Sequence[Any]]
    #: For each entry, at least its other keys.
    calls: Repeated

    @classmethod
    def of(cls, entries: list[Entry]) -> "Entries":
        own = _by_key(entries, [*set().union(*entries).intersection(OWN_KEYS)])
        return cls(own, Repeated.by_identity(entries))

    @classmethod
    def scanned(cls, own: Mapping[str, Any], calls: tuple[list[Entry], bytes]) -> "Entries":
        """From what `native.split_dump` gives."""
        distinct, places = calls
        count = len(places) // pa.int32().byte_width

        def array(type_: pa.DataType, *buffers: bytes | None) -> pa.Array:
            return pa.Array.from_buffers(
                type_, count, [b if b is None else pa.py_buffer(b) for b in buffers]
            )

        columns = {
            key: column if isinstance(column, list) else array(pa.int64(), *column)
            for key, column in own.items()
        }
        return cls(columns, Repeated(distinct, array(pa.int32(), None, places)))


def columns_of(entries: Entries, first_id: int, stacks: dict[str, str]) -> Columns:
    """All but `trace_id`. New stacks join `stacks`."""
    count = len(entries.calls)
    own = _OWN if "collective_seq_id" in entries.own else _OWN | {"collective_seq": "seq_id"}
    columns = _by_column(entries.own, own, pa.nulls(count, pa.int64()))
    if "record_id" not in entries.own:
        columns["record_id"] = list(range(first_id, first_id + count))
    if "duration_ms" in entries.own:
        columns["duration_ns"] = list(map(_nanoseconds, listed(columns["duration_ns"])))
    calls = entries.calls
    keys = set().union(*calls.values)
    describing = [key for key in _DESCRIBING.values() if key in keys]
    # Each of these has one place for each of `calls.values`.
    ids = stack_ids([call.get("frames") for call in calls.values], stacks)
    alike = _alike(calls.values, describing, ids.places.to_pylist())
    columns["stack_id"] = calls.replaced(ids)
    columns["extra"] = _extras(calls, sorted(key for key in keys - _KNOWN if isinstance(key, str)))
    return columns | _described(calls.replaced(alike), describing)


def _extras(calls: Repeated, unknown: list[str]) -> Repeated:
    if not unknown:
        return Repeated.constant(None, len(calls))
    texts, size, repeats = [], 0, calls.repeats()
    for place, call in enumerate(calls.values):
        texts.append(json_text({key: call[key] for key in unknown if key in call}))
        if (size := size + repeats[place] * len(texts[-1])) > _MOST_EXTRA_BYTES:
            raise limits.over_limit(f"unknown keys take over {_MOST_EXTRA_BYTES // limits.MIB} MiB")
    return Repeated(texts, calls.places)


def _alike(calls: Sequence[Entry], keys: list[str], stacks: list[int]) -> Repeated:
    """One for all that describe a call alike. Each is compared with the latest few of its stack."""
    latest: defaultdict[int, deque[tuple[tuple[Any, ...], int]]] = defaultdict(
        lambda: deque(maxlen=_LATEST_CALLS)
    )
    distinct: list[Entry] = []
    places = []
    for call, stack, values in zip(calls, stacks, _rows(calls, keys), strict=True):
        for known, place in latest[stack]:
            if known == values:
                places.append(place)
                break
        else:
            if _is_small(values):
                latest[stack].appendleft((values, len(distinct)))
            places.append(len(distinct))
            distinct.append(call)
    return Repeated(distinct, places)


def _described(calls: Repeated, keys: list[str]) -> Columns:
    columns = _by_column(_by_key(calls.values, keys), _DESCRIBING, [None] * len(calls.values))
    _check_size(columns, calls.repeats())
    columns["timeout_ns"] = list(map(_nanoseconds, columns["timeout_ns"]))
    groups = list(map(_group, columns["process_group"], columns["local_group_id"]))
    columns["process_group"] = [name for name, _ in groups]
    columns["group_description"] = [description for _, description in groups]
    return {name: Repeated(values, calls.places) for name, values in columns.items()}


def _is_small(values: Sequence[Any]) -> bool:
    """Lists that hold one another many times over would take for ever to compare."""
    for _ in range(_DEEPEST):
        nested = [value for value in values if type(value) not in _SCALARS]
        if not nested:
            return True
        if not set(map(type, nested)) <= {list, tuple} or sum(map(len, nested)) > _MOST_COMPARED:
            return False
        values = list(chain.from_iterable(nested))
    return False


def _by_key(entries: Sequence[Entry], keys: list[str]) -> Columns:
    return dict(zip(keys, zip(*_rows(entries, keys), strict=True), strict=True))


def _by_column(
    by_key: Mapping[str, Sequence[Any]], wanted: dict[str, str], absent: Sequence[None]
) -> Columns:
    return {name: by_key.get(key, absent) for name, key in wanted.items()}


def _rows(entries: Sequence[Entry], keys: list[str]) -> list[tuple[Any, ...]]:
    """Visits each entry once: a pass for each key would miss the processor's cache every time."""
    if len(keys) > 1:
        with suppress(KeyError):
            return list(map(itemgetter(*keys), entries))
    return [tuple(map(entry.get, keys)) for entry in entries]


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


def _check_size(columns: Columns, repeats: Counter[int]) -> None:
    for name in ("input_dtypes", "output_dtypes", "input_sizes", "output_sizes"):
        count = 0
        for place, value in enumerate(columns[name]):
            items = length_hint(value)
            if items and name.endswith("sizes"):
                items = max(items, sum(map(length_hint, value)))
            if (count := count + repeats[place] * items) > _MOST_VALUES:
                raise _too_many_sizes()


def _too_many_sizes() -> limits.Unusable:
    return limits.over_limit(f"it lists more than {_MOST_VALUES:,} sizes")
