"""Values as people read them. A column's name gives its unit."""

import json
import math
import re
from datetime import UTC, datetime
from decimal import Decimal

from ..runtime.text import format_ranges

#: Columns that hold a moment rather than a length of time.
MOMENT = re.compile(r"(^|_)(start|end|at)_ns$")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COUNT = re.compile(r"(^|_)(calls|count|events|kernels|launches|flops|gaps)$")


def printable(text: str) -> str:
    """Text that cannot move the cursor, recolour the terminal or reorder a line."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def duration(ns: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if abs(ns) >= size * 0.9995:
            return f"{_three_digits(ns / size)} {unit}"
    return f"{ns:.0f} ns"


def size(count: float) -> str:
    for unit, power in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if abs(count) >= power:
            return f"{_three_digits(count / power)} {unit}"
    return f"{count:.0f} B"


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}%"


def moment(ns: int) -> str:
    if ns < 10**18:  # Not since 1970, but since the recording began.
        return f"{ns / 1e9:.6f} s"
    return f"{datetime.fromtimestamp(ns // 10**9, UTC):%H:%M:%S}.{ns % 10**9 // 1000:06}"


def short_name(name: str) -> str:
    """A C++ kernel's name without its return type, namespaces and parameter list."""
    if not re.match(r"(?:void |std::|[\w:]+(?:<.*>)?\(.*[\w*&>]\)$)", name) or ".py" in name:
        return name
    text = name.replace("(anonymous namespace)::", "").removeprefix("void ")
    depth = 0
    for index, char in enumerate(text):
        depth += (char == "<") - (char == ">")
        if char == "(" and depth == 0:
            text = text[:index]
            break
    # Template arguments stay: they are all that tells one elementwise kernel from the next.
    return re.sub(r"\b(?:\w+::)+", "", text) or name


def cell(column: str, value: object) -> str:
    if value is None or (column == "labels" and not value):
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float | Decimal):
        return _number(column, value)
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, list) and column.endswith("ranks"):
        return format_ranges(value) if all(isinstance(v, int) for v in value) else str(value)
    if isinstance(value, dict) and column == "labels":
        return printable(", ".join(f"{key}={item}" for key, item in value.items()))
    if isinstance(value, list | dict):
        return printable(json.dumps(value, default=str, ensure_ascii=False))
    return printable(short_name(str(value)) if column in ("name", "kernel") else str(value))


def _number(column: str, value: float | Decimal) -> str:
    if not math.isfinite(value):
        return str(value)
    if MOMENT.search(column) and 0 <= int(value) < 2**63:
        return moment(int(value))
    for suffix, render in (("_ns", duration), ("_bytes", size), ("_frac", percent)):
        if column.endswith(suffix):
            return render(float(value))
    if isinstance(value, int):
        return f"{value:,}" if _COUNT.search(column) else str(value)
    return f"{value:.4g}" if -1000 < value < 1000 else f"{value:,.0f}"


def _three_digits(value: float) -> str:
    return f"{value:,.{0 if abs(value) >= 99.95 else 1 if abs(value) >= 9.995 else 2}f}"
