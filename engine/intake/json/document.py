"""A JSON document that is nearly all one array: its metadata, and its items as Parquet parts."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...warehouse.manifest import Problem
from ..content import Content
from ..workshop import Order, Workshop
from .chunk import Dialect
from .event_array import EventArray, Progress, data_after_end
from .loose_json import repair_problems
from .loose_metadata import Metadata, find_array


@dataclass(frozen=True)
class Document:
    metadata: Metadata
    parts: list[Path]
    problems: list[Problem]
    #: The base time that the header gave. The footer may give another.
    assumed_base_ns: int


def read_document(
    content: Content,
    order: Order,
    workshop: Workshop,
    dialect: Dialect,
    base_ns_of: Callable[[Metadata], int] = lambda _: 0,
) -> Document:
    header = _enter_array(content, dialect.key)
    metadata = Metadata()
    metadata.read_header(header or b"")
    base_ns = base_ns_of(metadata)
    parts, end = EventArray(content, order, workshop, dialect, base_ns).read()
    is_whole = _read_footer(metadata, end, is_bare_array=header is None)
    problems = repair_problems(end.repairs) + metadata.problems()
    if not is_whole or content.damage:
        problems.insert(0, _cut_short(content.damage, end, is_whole))
    return Document(metadata, parts, problems, base_ns)


def _enter_array(content: Content, key: str) -> bytes | None:
    """Move to the first item, and return the header. A bare array has none."""
    head = content.peek(1 << 16)
    if head.lstrip().startswith(b"["):
        content.skip(head.index(b"[") + 1)
        return None
    span = find_array(content, key)
    assert span, "the file was recognised by this key"
    header = content.peek(span[0])
    content.skip(span[1])
    return header


def _read_footer(metadata: Metadata, end: Progress, *, is_bare_array: bool) -> bool:
    """Whether the document was seen to its end."""
    if not end.has_ended:
        # When only the closing bracket is lost, the keys after it can still be read.
        if not is_bare_array and end.rest.lstrip().startswith(b'"'):
            metadata.read_footer(end.rest)
        return False
    trailing = metadata.read_footer(b"}" + end.rest if is_bare_array else end.rest)
    if trailing:
        raise data_after_end()
    return trailing is not None


def _cut_short(damage: str | None, end: Progress, is_whole: bool) -> Problem:
    cause = f" ({damage})" if damage else ""
    if is_whole:
        message = f"The file is damaged{cause}, so values may be wrong."
    elif end.has_ended:
        message = f"The file is cut short after its last event{cause}; metadata may be missing."
    else:
        message = f"The file is cut short{cause}: results are partial."
    return Problem("warning", "truncated", f"{message} Export or copy it again if you can.")
