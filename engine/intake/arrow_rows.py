"""Columns that a Python reader has made, as Parquet files of a base table."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from types import NoneType
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..runtime.duck import printable_unicode
from ..runtime.text import counted
from ..warehouse import parquet
from ..warehouse.manifest import DataFile, Problem
from ..warehouse.tables import Table
from . import limits

_TYPES = {
    "VARCHAR": pa.string(),
    "JSON": pa.json_(),
    "BIGINT": pa.int64(),
    "INTEGER": pa.int32(),
    "DOUBLE": pa.float64(),
    "BOOLEAN": pa.bool_(),
}
_FIRST_PLACE = pa.scalar(0, pa.int32())
_MISFIT = (pa.ArrowException, OverflowError, UnicodeError, TypeError)


def arrow_type(sql_type: str) -> pa.DataType:
    return pa.list_(arrow_type(sql_type[:-2])) if sql_type.endswith("[]") else _TYPES[sql_type]


class Repeated(Sequence[Any]):
    """A column of few values, each of which is converted once."""

    def __init__(self, values: Sequence[Any], places: list[int] | pa.Array) -> None:
        self.values = values
        self.places = pa.array(places, pa.int32()) if isinstance(places, list) else places

    @classmethod
    def constant(cls, value: object, count: int) -> "Repeated":
        return cls([value], pa.repeat(_FIRST_PLACE, count))

    @classmethod
    def by_identity(cls, column: Sequence[Any]) -> "Repeated":
        identities = list(map(id, column))
        distinct = dict(zip(identities, column, strict=True))
        place_of = dict(zip(distinct, range(len(distinct)), strict=True))
        return cls(list(distinct.values()), list(map(place_of.__getitem__, identities)))

    def replaced(self, values: "Repeated") -> "Repeated":
        """With these in place of its values."""
        return Repeated(values.values, values.places.take(self.places))

    def repeats(self) -> Counter[int]:
        """How many rows have each place."""
        places, counts = self.places.value_counts().flatten()
        return Counter(dict(zip(places.to_pylist(), counts.to_pylist(), strict=True)))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, row: Any) -> Any:
        return self.values[self.places[row].as_py()]

    def __iter__(self) -> Iterator[Any]:
        return map(self.values.__getitem__, self.places.to_pylist())


def listed(column: Sequence[Any] | pa.Array) -> Sequence[Any]:
    values: Sequence[Any] = column.to_pylist() if isinstance(column, pa.Array) else column
    return values


class ColumnWriter:
    def __init__(self) -> None:
        #: Values that were not of their column's type, and were stored as NULL.
        self.misfits = 0

    def write(
        self, table: Table, columns: Mapping[str, Sequence[Any]], path: Path
    ) -> list[DataFile]:
        """One sealed file, or none when there are no rows."""
        if not any(map(len, columns.values())):
            return []
        arrays = {name: self.array(columns[name], type_) for name, type_ in table.types.items()}
        repetitive = [name for name, type_ in table.types.items() if type_ == "VARCHAR"]
        counting = [name for name, type_ in table.types.items() if type_ == "BIGINT"]
        pq.write_table(
            pa.table(arrays),
            path,
            compression="zstd",
            store_schema=False,
            use_dictionary=repetitive,
            column_encoding=dict.fromkeys(counting, "DELTA_BINARY_PACKED"),
            write_statistics=["trace_id"],
        )
        return [parquet.seal(table, path)]

    def problems(self) -> list[Problem]:
        message = f"{counted(self.misfits, 'value')} of an unexpected type read as null."
        return [Problem("warning", "odd_value", message, self.misfits)] if self.misfits else []

    def array(self, values: Sequence[Any], sql_type: str) -> pa.Array:
        """The values may be an array of this type already."""
        with suppress(*_MISFIT):
            distinct = values.values if isinstance(values, Repeated) else values
            array = distinct if isinstance(distinct, pa.Array) else _converted(distinct, sql_type)
            extremes = pc.min_max(array).as_py().values() if sql_type == "BIGINT" else ()
            if not any(map(_is_garbage, extremes)):
                return _spread(array, values) if isinstance(values, Repeated) else array
        return pa.array([self._fitted(v, sql_type) for v in listed(values)], arrow_type(sql_type))

    def _fitted(self, value: Any, sql_type: str) -> Any:
        if sql_type == "VARCHAR" and isinstance(value, str | int):
            value = printable_unicode(str(value))
        elif sql_type == "BIGINT":
            value = as_number(value)
        with suppress(*_MISFIT):
            _converted([value], sql_type)
            if not (sql_type == "BIGINT" and _is_garbage(value)):
                return value
        self.misfits += 1
        return None


def _spread(distinct: pa.Array, column: Repeated) -> pa.Array:
    if distinct.type == pa.string():  # Parquet then need not look each row's text up.
        distinct = distinct.dictionary_encode()
    return distinct.take(column.places)


def _converted(values: Sequence[Any], sql_type: str) -> pa.Array:
    """pyarrow's error would spell a misfit out, and a small pickle can hold an enormous one."""
    level = values
    for _ in range(sql_type.count("[]")):
        if not {*map(type, level)} <= {list, tuple, NoneType}:
            raise TypeError(sql_type)
        level = list(chain.from_iterable(filter(None, level)))
    if not {*map(type, level)}.isdisjoint({list, tuple, dict, set, frozenset}):
        raise TypeError(sql_type)
    return pa.array(values, arrow_type(sql_type))


def as_number(value: Any) -> Any:
    """A string of digits as its number. Anything else stays as it is."""
    return int(value[:20]) if isinstance(value, str) and value[:20].isdecimal() else value


def _is_garbage(number: int | None) -> bool:
    return number is not None and abs(number) >= limits.LARGEST


def json_text(value: object) -> str:
    """Valid JSON of a bounded size, though a pickle can hold one list a million times over."""
    encoder = json.JSONEncoder(
        default=repr, skipkeys=True, ensure_ascii=False, separators=(",", ":")
    )
    pieces, size = [], 0
    try:
        for piece in encoder.iterencode(value):
            pieces.append("null" if piece in ("NaN", "Infinity", "-Infinity") else piece)
            size += len(piece)
            if size > limits.METADATA_BYTES:
                raise limits.event_too_big()
    except (RecursionError, ValueError) as error:
        raise limits.too_deep() from error
    return "".join(pieces).encode("utf-8", "replace").decode()  # DuckDB refuses lone surrogates.
