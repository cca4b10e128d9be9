"""Queries in other dialects of SQL, translated to DuckDB's by sqlglot."""

import logging

from ..runtime.errors import TracelakeError, suggest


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
        statements = sqlglot.transpile(
            query, read=name, write="duckdb", unsupported_level=sqlglot.ErrorLevel.RAISE
        )
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        raise TracelakeError(
            f"Cannot translate the query from {name}: {str(error).splitlines()[0].rstrip('.')}. "
            "Correct it, or write it in DuckDB's SQL."
        ) from error
    return ";\n".join(statements)
