"""Columns as BI tools take them: flat, signed, and with no integer that a double would round."""

from dataclasses import dataclass

from ...runtime import duck
from ..cells import MOMENT
from ..terminal.rows import FORMULA, PLAIN_NUMBER, inert

_LARGEST_EXACT = 2**53
#: What each type of DuckDB's becomes. All others become text.
_FLAT_TYPES = {
    **{name: name.upper() for name in ("boolean", "date")},
    **dict.fromkeys(("tinyint", "smallint", "integer", "utinyint", "usmallint"), "INTEGER"),
    **dict.fromkeys(("bigint", "uinteger", "ubigint", "hugeint", "uhugeint"), "BIGINT"),
    **dict.fromkeys(("float", "double", "decimal"), "DOUBLE"),
    **dict.fromkeys(("timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"), "TIMESTAMP"),
    "timestamp with time zone": "TIMESTAMP",
}
_NESTED_TYPES = {"list", "array", "struct", "map", "union"}
_WIDE = "An integer, as text to keep every digit."


@dataclass
class FlatColumn:
    name: str
    type: str
    #: The SQL that gives it, before the cast to `type`.
    value: str
    #: How it differs from the warehouse's column.
    note: str = ""

    def widen(self) -> None:
        self.type, self.note = "VARCHAR", f"{self.note} {_WIDE}".strip()


def flat_columns(cursor: duck.Connection, name: str, is_runs: bool) -> list[FlatColumn]:
    """The columns of a view. The cursor also has `runs`, for the origin of moments."""
    relation = cursor.table(name)
    columns = []
    for column, type_ in zip(relation.columns, relation.types, strict=True):
        flat = FlatColumn(column, _FLAT_TYPES.get(type_.id, "VARCHAR"), duck.identifier(column))
        if type_.id == "decimal" and str(type_).endswith(",0)"):
            flat.type = "BIGINT"
        if is_runs and column == "start_ns":
            flat.note = "The origin of the run's other moments."
            flat.widen()
        elif "run" in relation.columns and flat.type == "BIGINT" and MOMENT.search(column):
            flat.value += "::HUGEINT - (SELECT map(list(run), list(start_ns)) FROM runs)[run]"
            flat.note = "Counts from runs.start_ns."
        elif type_.id in _NESTED_TYPES:
            flat.value, flat.note = f"to_json({flat.value})", "JSON text."
        elif type_.id == "timestamp with time zone":
            flat.value, flat.note = f"make_timestamp(epoch_us({flat.value}))", "UTC."
        elif flat.type == "DOUBLE":
            flat.value = f"if(isfinite({flat.value}::DOUBLE), {flat.value}, NULL)"
        columns.append(flat)
    _widen_large(cursor, name, [column for column in columns if column.type == "BIGINT"])
    return columns


def _widen_large(cursor: duck.Connection, name: str, integers: list[FlatColumn]) -> None:
    if not integers:
        return
    tests = ", ".join(f"bool_or({_is_large(column.value)})" for column in integers)
    [answers] = cursor.execute(f"SELECT {tests} FROM {duck.identifier(name)}").fetchall()
    for column, is_large in zip(integers, answers, strict=True):
        if is_large:
            column.widen()


def _is_large(value: str) -> str:
    # 2^53 + 1 rounds to 2^53 as a double, so the bound itself counts as too large.
    return f"abs(({value})::DOUBLE) >= {_LARGEST_EXACT}"


def flat_query(columns: list[FlatColumn], name: str, *, for_spreadsheet: bool) -> str:
    selected = []
    for column in columns:
        value, title = f"({column.value})::{column.type}", column.name
        if for_spreadsheet:
            value = _inert(value) if column.type == "VARCHAR" else value
            title = inert(title)
        selected.append(f"{value} AS {duck.identifier(title)}")
    return f"SELECT {', '.join(selected)} FROM {duck.identifier(name)}"


def _inert(text: str) -> str:
    """`inert` in SQL, which spares a Python object for each cell."""
    is_formula = (
        f"regexp_matches({text}, {duck.literal(FORMULA)}) "
        f"AND NOT regexp_full_match({text}, {duck.literal(PLAIN_NUMBER)})"
    )
    return f"if({is_formula}, '''' || {text}, {text})"
