"""Queries in other dialects of SQL, translated to DuckDB's by sqlglot."""

import logging
from typing import Any

from ..runtime.errors import TracelakeError, suggest

#: In a LIKE of these, a backslash escapes by default. In DuckDB's, nothing does.
_ESCAPING = (
    "bigquery",
    "clickhouse",
    "databricks",
    "hive",
    "mysql",
    "postgres",
    "redshift",
    "spark",
)


def to_duckdb(query: str, dialect: str | None) -> str:
    if dialect is None or (name := dialect.lower()) == "duckdb":
        return query
    import sqlglot
    from sqlglot.dialects.dialect import Dialects

    known = sorted(member.value for member in Dialects if member.value)
    if name not in known:
        hint = suggest(name, known) or f" There are: {', '.join(known)}."
        raise TracelakeError(f"There is no dialect {dialect!r}.{hint}")
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    try:
        # What has no equivalent is refused, since dropping it would change the answer.
        statements = [
            _faithful(tree, name).sql("duckdb", unsupported_level=sqlglot.ErrorLevel.RAISE)
            for tree in sqlglot.parse(query, read=name)
            if tree
        ]
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        raise TracelakeError(
            f"Cannot translate the query from {name}: {str(error).splitlines()[0].rstrip('.')}. "
            "Correct it, or write it in DuckDB's SQL."
        ) from error
    return ";\n".join(statements)


def _faithful(tree: Any, dialect: str) -> Any:
    """Mends or refuses what sqlglot would change without a word."""
    from sqlglot import UnsupportedError, exp

    if any(options.args.get("with_ties") for options in tree.find_all(exp.LimitOptions)):
        raise UnsupportedError("DuckDB has no WITH TIES; use QUALIFY with rank()")
    for like in [*tree.find_all(exp.Like, exp.ILike)] if dialect.startswith(_ESCAPING) else []:
        is_list = isinstance(like.expression, exp.Any | exp.All)
        if not is_list and not isinstance(like.parent, exp.Escape):
            like.replace(escaped := exp.Escape(expression=exp.Literal.string("\\")))
            escaped.set("this", like)
    return tree
