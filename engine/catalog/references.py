"""Which tables a query reads, by DuckDB's own parser."""

import functools
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from ..runtime import duck
from ..runtime.duck import SQL_ROOT
from .entry import macros_defined_in

_COMMENT = re.compile(r"""('(?:[^']|'')*'|"[^"]*")|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_MACRO_OPENING = re.compile(r"(?im)^CREATE (?:OR REPLACE )?MACRO \w+\([^)]*\)\s+AS(\s+TABLE)?\b")
#: What the built-in files name, by their digests, so that no command parses them all.
BUILT_IN = SQL_ROOT / "references.json"
_MOST_REMEMBERED = 2000


@functools.lru_cache(_MOST_REMEMBERED)
def words_in(sql: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", without_comments(sql).lower()))


def without_comments(sql: str) -> str:
    return _COMMENT.sub(r"\1 ", sql)


def as_queries(sql: str) -> str:
    """Macro definitions as plain queries, in which a parser can tell tables from other words."""
    return _MACRO_OPENING.sub(lambda opening: "" if opening[1] else "SELECT", sql)


def named_by_built_in(sql: str) -> list[str] | None:
    """The tables that a built-in file reads, and the macros that it calls."""
    return _remembered().get(_key(sql))


@functools.cache
def _remembered() -> dict[str, list[str]]:
    return dict(json.loads(BUILT_IN.read_bytes()))


def built_in_references() -> str:
    texts = [path.read_text(encoding="utf-8-sig") for path in sorted(SQL_ROOT.rglob("*.sql"))]
    macros = {macro for text in texts for macro in macros_defined_in(text)}
    named = {text: sorted({*tables_in(text), *(words_in(text) & macros)}) for text in texts}
    lines = [f'"{_key(text)}": {json.dumps(names)}' for text, names in named.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _key(sql: str) -> str:
    return hashlib.sha256(sql.encode("utf-8", "replace")).hexdigest()[:24]


def tables_in(sql: str) -> frozenset[str]:
    text = duck.literal(as_queries(sql))
    [(tree,)] = duck.scratch().execute(f"SELECT json_serialize_sql({text})").fetchall()
    with suppress(RecursionError):
        if not (parsed := json.loads(tree))["error"]:
            named = re.findall(r"(?i)query_table\(\s*'(\w+)'", sql)
            return frozenset([*_tables_under(parsed, frozenset()), *named])
    # Only plain queries have a tree. Binding a table too many is harmless.
    return words_in(sql)


def _tables_under(node: object, own: frozenset[str]) -> Iterator[str]:
    """`own` are the names that enclosing WITH clauses define."""
    if isinstance(node, list):
        for item in node:
            yield from _tables_under(item, own)
    elif isinstance(node, dict):
        if node.get("type") == "BASE_TABLE":
            yield from {node["table_name"].lower()} - own
        if node.get("type") == "RECURSIVE_CTE_NODE":
            own |= {node["cte_name"].lower()}
        for definition in node.get("cte_map", {}).get("map", ()):
            yield from _tables_under(definition["value"], own)
            own |= {definition["key"].lower()}
        yield from _tables_under([part for key, part in node.items() if key != "cte_map"], own)
