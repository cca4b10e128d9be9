"""The statements of a user's query: their arguments, and the parameters that they set."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress

import duckdb

from ..catalog.catalog import Catalog
from ..catalog.entry import Entry
from ..catalog.references import without_comments
from ..runtime import duck
from ..runtime.errors import TracelakeError
from .keys import reads_variable

_SETTER = re.compile(r'(?i)\s*(?:RE)?SET\s+VARIABLE\s+"?(\w+)')
_FRACTION = re.compile(r"-?\d*\.\d+(e-?\d+)?|-?\d+e-\d+")
_PROBE = "no number"
_CAST_TO_INTEGER = re.compile(rf"CAST\('{_PROBE}' AS \w*INT(EGER)?\)")


def run(
    cursor: duck.Connection, statement: duckdb.Statement, arguments: Mapping[str, object]
) -> None:
    cursor.execute(statement.query, _used_by(cursor, statement, arguments)).fetchall()


def relation(
    cursor: duck.Connection, statement: duckdb.Statement, arguments: Mapping[str, object]
) -> duck.Relation | None:
    used = _used_by(cursor, statement, arguments)
    return cursor.sql(_without_ending(statement.query), params=used)


def parameter_setters(
    statements: list[duckdb.Statement], catalog: Catalog, read: Collection[Entry]
) -> list[duckdb.Statement]:
    """Those that set a parameter, or a variable that such a one reads.

    Stored results are computed before the first statement, so they can follow only one value.
    """
    setters: list[duckdb.Statement] = []
    for place, statement in reversed([*enumerate(statements[:-1])]):
        if not (name := _variable_set_by(statement)):
            continue
        if name in map(str.lower, catalog.parameters(read)):
            _require_unread(name, statements[:place], catalog)
            setters.insert(0, statement)
            continue
        _require_unstored(name, read, catalog)
        if any(reads_variable(later.query, name) for later in setters):
            setters.insert(0, statement)
    return setters


def _variable_set_by(statement: duckdb.Statement) -> str | None:
    match = _SETTER.match(without_comments(statement.query))
    return match[1].lower() if match else None


def _require_unread(name: str, earlier: list[duckdb.Statement], catalog: Catalog) -> None:
    # A view or a macro is evaluated later, with the last value.
    is_deferred = re.compile(r"(?i)\bCREATE\s+(OR\s+REPLACE\s+)?(TEMP\w*\s+)?(VIEW|MACRO)").search
    queries = [s.query for s in earlier if not (_variable_set_by(s) or is_deferred(s.query))]
    read = [entry for query in queries for entry in catalog.named_in(query).values()]
    if name in map(str.lower, catalog.parameters(read)):
        raise TracelakeError(
            f"{name} is set after a statement that depends on it, and a query can have only "
            "one value of a parameter. Set it first, or run two queries."
        )


def _require_unstored(name: str, read: Collection[Entry], catalog: Catalog) -> None:
    stored = [entry for entry in catalog.closure(read) if entry.is_stored and not entry.is_built_in]
    for entry in catalog.closure(stored):
        if not entry.is_built_in and reads_variable(entry.text, name):
            raise TracelakeError(
                f"{entry.path} reads {name} for a stored result. Declare it in a `param:` line."
            )


def _used_by(
    cursor: duck.Connection, statement: duckdb.Statement, arguments: Mapping[str, object]
) -> duck.Row | None:
    """Text takes the type of what it meets, so beside an integer "0.5" would be rounded."""
    used = {name: value for name, value in arguments.items() if name in statement.named_parameters}
    for name, value in used.items():
        if isinstance(value, str) and _FRACTION.fullmatch(value) and float(value) % 1:
            with suppress(duckdb.Error):  # The statement itself will say what is wrong.
                explain = f"EXPLAIN (FORMAT json) {statement.query}"
                plan = cursor.execute(explain, used | {name: _PROBE}).fetchall()[0][1]
                used[name] = float(value) if _CAST_TO_INTEGER.search(plan) else value
    return used or None


def _without_ending(statement: str) -> str:
    """A relation takes no semicolon with a comment after it."""
    text = statement.encode()
    tokens = [at for at, kind in duckdb.tokenize(statement) if kind != duckdb.token_type.comment]
    while tokens and text[tokens[-1] :].startswith(b";"):
        text = text[: tokens.pop()]
    return text.decode()
