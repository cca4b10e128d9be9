"""Guessing where one event ends and the next begins, without parsing.

A guess may fall inside a string or a nested array. That costs time, never rows: DuckDB rejects
the text before a wrong cut, and the forgiving path carries the unfinished event over it.
"""

import re
from dataclasses import dataclass

from ..content import BLOCK_BYTES, Content
from .scratch import Scratch

# How an event opens, or a node of an execution trace, but not one of a node's attributes.
_LIKELY = re.compile(
    rb'\}\s*,\s*(?=\{\s*"(?:(?:ph|cat|args|pid|ts|dur|bp|attrs|fw_parent)"\s*:'
    rb'|name"\s*:(?!\s*"\w*",\s*"type")|id"\s*:\s*\d+,\s*"name"\s*:\s*"[^"]*",\s*"ctrl_deps"))'
)
_POSSIBLE = re.compile(rb'\}\s*,\s*(?=\{\s*")')


def last_cut(data: bytes) -> int:
    """The start of the last event that follows another, or 0."""
    for pattern in (_LIKELY, _POSSIBLE):
        for window in (1 << 12, 1 << 20):
            cuts = [match.end() for match in pattern.finditer(data, max(0, len(data) - window))]
            if cuts:
                return cuts[-1]
    return 0


@dataclass
class Chunk:
    """The text between two cuts. Its head has gone straight to the file that DuckDB reads."""

    scratch: Scratch
    head_bytes: int
    tail: bytes
    is_last: bool

    def whole(self) -> bytes:
        """All the text. From here on the scratch file is free for other use."""
        self.head_bytes, self.tail = 0, self.scratch.read(self.head_bytes) + self.tail
        return self.tail


class Cutter:
    """Deals out the rest of a file in chunks of about `size`."""

    def __init__(self, content: Content, size: int) -> None:
        self._content = content
        self._size = size
        self._carried: bytes | None = b""

    def next(self, scratch: Scratch) -> Chunk | None:
        if self._carried is None:
            return None
        content, head_bytes, tail = self._content, 0, self._carried
        while True:
            block = content.read_some(min(self._size, BLOCK_BYTES))
            if not content.peek(1):
                self._carried = None
                return Chunk(scratch, head_bytes, tail + block, is_last=True)
            if len(tail) >= BLOCK_BYTES:
                scratch.write(head_bytes, tail)
                head_bytes, tail = head_bytes + len(tail), b""
            tail += block
            if head_bytes + len(tail) >= self._size:
                cut = last_cut(tail) or (len(tail) if len(tail) >= BLOCK_BYTES else 0)
                if cut:
                    self._carried = tail[cut:]
                    return Chunk(scratch, head_bytes, tail[:cut], is_last=False)


def pieces(data: bytes, size: int) -> list[bytes]:
    """A chunk in small pieces, to narrow damage down."""
    found, start = [], 0
    while match := _LIKELY.search(data, start + size):
        found.append(data[start : match.end()])
        start = match.end()
    return [*found, data[start:]]


def without_comma(data: bytes) -> memoryview:
    """Events without the comma that would lead to the next."""
    tail = data[-4096:]
    return memoryview(data)[: len(data) - len(tail) + len(tail.rstrip().removesuffix(b","))]
