"""Which tables a query reads, by sqlglot, remembered so that most commands need not load it."""

import functools
import hashlib
import json
import logging
import re
from contextlib import suppress
from pathlib import Path

from ..runtime.duck import SQL_ROOT
from ..warehouse.layout import atomically

_COMMENT = re.compile(r"('(?:[^']|'')*')|--[^\n]*|/\*.*?\*/", re.DOTALL)
_MACRO_OPENING = re.compile(r"(?im)^CREATE (?:OR REPLACE )?MACRO \w+\([^)]*\)\s+AS(\s+TABLE)?\b")
_AFTER_FROM = re.compile(r"\b(?:from|join)\s+(\w+)")
#: What sqlglot finds in the built-in files, by their digests. `make docs` writes it anew.
BUILT_IN = SQL_ROOT / "references.json"
_MOST_REMEMBERED = 2000


@functools.lru_cache(_MOST_REMEMBERED)
def words_in(sql: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", _COMMENT.sub(r"\1", sql).lower()))


def as_queries(sql: str) -> str:
    """Macro definitions as plain queries, in which sqlglot can tell tables from other words."""
    return _MACRO_OPENING.sub(lambda opening: "" if opening[1] else "SELECT", sql)


class References:
    def __init__(self, cache: Path | None = None) -> None:
        self._cache = cache
        self._known: dict[str, list[str]] = {}
        self._is_saved = True
        self._built_in: dict[str, list[str]] = json.loads(BUILT_IN.read_bytes())
        with suppress(OSError, ValueError, TypeError):
            self._known = dict(json.loads(cache.read_bytes())) if cache else {}

    def tables_in(self, sql: str, mentioned: frozenset[str]) -> list[str]:
        """`mentioned` are the words of the query that could name one."""
        key = _key(sql)
        if key in self._built_in:
            return self._built_in[key]
        if "with" not in words_in(sql) and mentioned <= set(_AFTER_FROM.findall(sql.lower())):
            return sorted(mentioned)  # Plain enough: loading sqlglot would double the wait.
        if key not in self._known:
            self._known[key] = sorted(_parse(sql))
            self._is_saved = False
        return self._known[key]

    def save(self) -> None:
        if self._cache and not self._is_saved:
            self._is_saved = True
            with suppress(OSError):  # A read-only warehouse is only a little slower.
                self._cache.parent.mkdir(exist_ok=True)
                with atomically(self._cache) as scratch:
                    newest = list(self._known.items())[-_MOST_REMEMBERED:]
                    scratch.write_text(json.dumps(dict(newest)))


def built_in_references() -> str:
    texts = [path.read_text(encoding="utf-8-sig") for path in sorted(SQL_ROOT.rglob("*.sql"))]
    lines = [f'"{_key(text)}": {json.dumps(sorted(_parse(text)))}' for text in texts]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _key(sql: str) -> str:
    return hashlib.sha256(sql.encode("utf-8", "replace")).hexdigest()[:24]


def _parse(sql: str) -> set[str] | frozenset[str]:
    import sqlglot
    from sqlglot import exp
    from sqlglot.optimizer.scope import traverse_scope

    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    found: set[str] = set()
    try:
        for statement in filter(None, sqlglot.parse(as_queries(sql), read="duckdb")):
            if isinstance(statement, exp.Semicolon):  # Only a comment.
                continue
            if not isinstance(statement, exp.Query):
                return words_in(sql)
            own = {
                id(table)
                for scope in traverse_scope(statement)
                for table in scope.tables
                if table.name.lower() in map(str.lower, scope.cte_sources)
            }
            found |= {
                table.name.lower()
                for table in statement.find_all(exp.Table)
                if id(table) not in own and table.db != "recurring"
            }
    except (sqlglot.errors.SqlglotError, RecursionError):
        # DuckDB knows syntax that sqlglot does not. Binding a table too many is harmless.
        return words_in(sql)
    named = re.findall(r"(?i)query_table\(\s*'(\w+)'", sql)
    return found | set(named)
