"""Printing a relation in each `--format`."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterator
from decimal import Decimal
from enum import StrEnum
from itertools import chain, islice
from typing import Any

from ...runtime.duck import Relation, stream
from ...runtime.text import counted
from ..cells import printable
from .screen import is_terminal

TABLE_ROWS = 50
#: Text that a spreadsheet would run.
FORMULA = r"^\s*[=+\-@]|^[\t\r]"
PLAIN_NUMBER = r"[+\-]?[0-9.]+"


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    markdown = "markdown"


def print_rows(relation: Relation, format_: Format, limit: int | None = None) -> int:
    """Returns how many rows were printed. Only `table` has a limit by default; 0 means none."""
    if format_ == Format.table:
        return _print_table(relation, TABLE_ROWS if limit is None else limit)
    printer = {Format.csv: _print_csv, Format.json: _print_json, Format.markdown: _print_markdown}
    return printer[format_](relation.limit(limit) if limit else relation)


def _print_table(relation: Relation, limit: int) -> int:
    from . import screen

    rows = (relation.limit(limit + 1) if limit else relation).fetchall()
    shown = rows[: limit or None]
    print(screen.table(relation.columns, shown))
    if len(rows) > len(shown):
        screen.tell(f"Stopped after {counted(limit, 'row')}; --limit 0 shows all.")
    return len(shown)


def _print_json(relation: Relation) -> int:
    keys = [json.dumps(name) for name in _distinct(relation.columns)]
    is_json = [str(type_) == "JSON" for type_ in relation.types]
    count = 0
    for count, row in enumerate(_stream(relation), 1):
        values = [
            _json(json.loads(value) if nested and value is not None else value)
            for nested, value in zip(is_json, row, strict=True)
        ]
        members = ", ".join(f"{key}: {value}" for key, value in zip(keys, values, strict=True))
        sys.stdout.write(("[\n" if count == 1 else ",\n") + "{" + members + "}")
    print("\n]" if count else "[]")
    return count


def _print_csv(relation: Relation) -> int:
    guard = printable if is_terminal(sys.stdout) else str
    rows = _stream(relation)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(guard(inert(name)) for name in relation.columns)
    count = 0
    for row in rows:
        writer.writerow(guard(inert(v) if isinstance(v, str) else _text(v)) for v in row)
        count += 1
    return count


def _print_markdown(relation: Relation) -> int:
    rows = _stream(relation)
    print(markdown_row(relation.columns))
    print("|" + " --- |" * len(relation.columns))
    count = 0
    for row in rows:
        print(markdown_row([_text(value) for value in row]))
        count += 1
    return count


def markdown_row(cells: list[str]) -> str:
    special = r"[\\|`*<>\[\]&~$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])"
    return "| " + " | ".join(re.sub(special, r"\\\g<0>", printable(c)) for c in cells) + " |"


def _stream(relation: Relation) -> Iterator[tuple[Any, ...]]:
    # The first row is fetched at once, so that a failing query prints nothing.
    rows = stream(relation)
    return chain(list(islice(rows, 1)), rows)


def inert(text: str) -> str:
    is_formula = re.search(FORMULA, text) and not re.fullmatch(PLAIN_NUMBER, text)
    return "'" + text if is_formula else text


def _text(value: object) -> str:
    if value is None:
        return ""
    return _json(value) if isinstance(value, bool | list | tuple | dict) else str(value)


def _json(value: object) -> str:
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_json, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(str(k))}: {_json(v)}" for k, v in value.items()) + "}"
    if isinstance(value, float) and not math.isfinite(value):
        return "null"
    return str(value) if isinstance(value, Decimal) else json.dumps(value, default=str)


def _distinct(names: list[str]) -> list[str]:
    """A join can give two columns one name, and an object would keep only the last."""
    return [f"{n}_{names[:i].count(n)}" if n in names[:i] else n for i, n in enumerate(names)]
