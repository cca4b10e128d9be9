"""Text for a terminal: aligned tables that fit it, and messages that cannot control it."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from decimal import Decimal

from rich.cells import cell_len, set_cell_size

from ..cells import cell, prepare, printable

_GAP = "  "
_NARROWEST_TEXT = 18
_CONTEXT = ("run", "trace_id", "capture")
_FIRST_HIDDEN = ("trace_id", "event_id", "launch_id", "end_ns", "code")
_PROSE = {"message", "summary", "meaning", "explanation", "advice", "remedy", "title"}


def width() -> int:
    # Into a pipe or a file there is no edge to fit, only a length that stays readable.
    return max(shutil.get_terminal_size((160, 24)).columns, 40)


def fits(text: str) -> bool:
    """Whether the text and a line after it fit the terminal's height. A pipe takes anything."""
    return len(text.splitlines()) < shutil.get_terminal_size((160, sys.maxsize)).lines


def is_terminal(stream: object) -> bool:
    """Training scripts often replace a stream with a logger that can only write and flush."""
    return bool(getattr(stream, "isatty", bool)())


def tell(message: str) -> None:
    """A message on standard error."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def heading(text: str) -> str:
    text = printable(text)
    return f"\x1b[1m{text}\x1b[0m" if is_terminal(sys.stdout) else text


def paragraph(text: str, indent: str = "", hanging: str | None = None) -> str:
    return textwrap.fill(
        printable(text),
        min(width(), 110),
        initial_indent=indent,
        subsequent_indent=indent if hanging is None else hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )


def table(columns: Sequence[str], rows: Sequence[Sequence[object]], indent: str = "") -> str:
    """Rows under their column names. What does not fit is shortened, and said to be."""
    room = width() - len(indent)
    shown = [_Column(name, [row[i] for row in rows]) for i, name in enumerate(columns)]
    notes = []
    if _total(shown) > room and rows:
        same = [c for c in shown if c.is_constant and (len(rows) > 1 or c.name in _CONTEXT)]
        same = [c for c in same if c.name in _CONTEXT or _total(shown, shrunk=True) > room]
        if same and len(same) < len(shown):
            shown = [column for column in shown if column not in same]
            notes.append("In every row shown: " + ", ".join(f"{c.name} {c.cells[0]}" for c in same))
    hidden: list[str] = []
    while _total(shown, shrunk=True) > room and len(shown) > 1:
        dropped = next((c for n in _FIRST_HIDDEN for c in shown if c.name == n), shown[-1])
        shown.remove(dropped)
        hidden.insert(0, dropped.name)
    if hidden and rows:
        notes.append(f"No room for {', '.join(hidden)}; --format csv has all.")
    while _total(shown) > room and (wide := [c for c in shown if c.width > c.narrowest]):
        widest = max(wide, key=lambda column: column.width)
        widest.width -= max(1, min(_total(shown) - room, widest.width - room))
    lines = [heading(_line(shown, [printable(column.name) for column in shown]))]
    for index in range(len(rows)):
        parts = [column.lines(index) for column in shown]
        for depth in range(max(map(len, parts))):
            lines.append(_line(shown, [p[depth] if depth < len(p) else "" for p in parts]))
    return "\n".join([indent + line for line in lines] + [paragraph(n, indent) for n in notes])


class _Column:
    def __init__(self, name: str, values: list[object]) -> None:
        self.name = name
        prepare((name, value) for value in values)
        self.cells = [cell(name, value) for value in values]
        self.is_constant = all(value == values[0] for value in values)
        self.is_number = any(type(value) in (int, float, Decimal) for value in values)
        self.width = max(map(cell_len, [name, *self.cells]))
        least = max(len(name), 2 * _NARROWEST_TEXT if name in _PROSE else _NARROWEST_TEXT)
        self.narrowest = self.width if self.is_number else min(self.width, least)

    def lines(self, row: int) -> list[str]:
        text = self.cells[row]
        if cell_len(text) <= self.width:
            return [text]
        if self.name in _PROSE:
            return textwrap.wrap(text, self.width, break_on_hyphens=False) or [""]
        if self.name in ("path", "place", "file", "source"):
            return ["…" + text[1 - self.width :]]
        return [set_cell_size(text, self.width - 1) + "…"]

    def padded(self, text: str) -> str:
        space = " " * (self.width - cell_len(text))
        return space + text if self.is_number else text + space


def _total(columns: list[_Column], *, shrunk: bool = False) -> int:
    return sum((c.narrowest if shrunk else c.width) + len(_GAP) for c in columns) - len(_GAP)


def _line(columns: list[_Column], texts: list[str]) -> str:
    return _GAP.join(c.padded(text) for c, text in zip(columns, texts, strict=True)).rstrip()
