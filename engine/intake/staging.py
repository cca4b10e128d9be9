"""Recognising a file by its content, and handing it to its reader."""

import json
import re
import shutil
from collections.abc import Callable

import duckdb

from ..runtime import duck
from ..warehouse.layout import atomically
from ..warehouse.manifest import Problem, Recording, Source
from ..warehouse.parquet import fault_in
from .content import BLOCK_BYTES, Content
from .formats.dumps.reader import is_dump, read_dump
from .formats.execution import is_execution_trace, read_execution_trace
from .formats.memory_export import is_memory_export, read_memory_export
from .formats.nsight.reader import is_report, is_sqlite, needs_export, read_export
from .formats.nsys_jax.archive import is_nsys_jax
from .formats.nsys_jax.reader import read_nsys_jax
from .formats.trace_events import read_trace
from .json.loose_metadata import find_array
from .limits import Unusable
from .workshop import Order, Workshop

Reader = Callable[[Content, Order, Workshop], tuple[list[Recording], list[Problem]]]

LOOKED_FOR = (
    "PyTorch profiler traces, execution traces, flight-recorder dumps and Nsight Systems profiles "
    "(plain, .gz, .zst, .zip or .tar.gz)"
)
_HEAD_BYTES = 1 << 16


def read_source(order: Order, workshop: Workshop) -> Source:
    """Stage one file's tables in the order's folder. A bad file gives a problem, not an error."""
    if earlier := _finished_earlier(order):
        workshop.on_read(order.file.stat().st_size)
        return earlier
    shutil.rmtree(order.folder, ignore_errors=True)
    source = Source(order.path, order.stamp, archive=order.archive)
    try:
        with Content(order.file, workshop.on_read) as content:
            reader = _recognise(content, order)
            order.folder.mkdir(parents=True)
            source.recordings, source.problems = reader(content, order, workshop)
            source.digest = content.digest()
    except Unusable as unusable:
        source.recordings, source.problems = [], [unusable.problem]
    except OSError as error:
        if order.archive or _is_readable(order):
            raise  # Then our own disk failed, and the file is not to blame.
        message = f"Not loaded: {error.strerror}. Check the file and its permissions."
        source = Source(order.path, "", problems=[Problem("error", "unreadable_file", message)])
    except duckdb.OutOfMemoryException as error:
        message = f"Not loaded: {duck.brief(error)[:100]}. Raise --memory-limit or lower --jobs."
        source.stamp, source.problems = "", [Problem("error", "out_of_memory", message)]
    if source.recordings:
        with atomically(order.folder / "receipt.json") as receipt:
            receipt.write_text(json.dumps(source, default=vars))
    return source


def _finished_earlier(order: Order) -> Source | None:
    """What an interrupted ingest had already staged for this very file."""
    try:
        source = Source.from_json(json.loads((order.folder / "receipt.json").read_bytes()))
    except (OSError, ValueError, KeyError, TypeError):
        return None
    files = [file for recording in source.recordings for file in recording.files]
    is_whole = not any(fault_in(order.folder / file.name, file, read=True) for file in files)
    return source if is_whole and source.stamp == order.stamp else None


def _is_readable(order: Order) -> bool:
    try:
        with order.file.open("rb") as file:
            while file.read(BLOCK_BYTES):
                pass
    except OSError:
        return False
    return True


def _recognise(content: Content, order: Order) -> Reader:
    if order.path.endswith(".tmp") and not order.is_named:
        raise Unusable(
            "unfinished_export",
            "Skipped: a .tmp file is an unfinished export. Name it on its own to load what it has.",
            "warning",
        )
    head = content.peek(_HEAD_BYTES).lstrip()
    if not head:
        raise _empty(content, order)
    if head.startswith(b"PK") and is_nsys_jax(order.file):
        return read_nsys_jax
    if is_sqlite(head):
        return read_export
    if is_report(head, order.name):
        raise needs_export(order)
    if is_dump(head, order.name):
        return read_dump
    if is_memory_export(head):
        return read_memory_export
    if head.startswith(b"[") and b'"ph"' in head:
        if re.search(rb'"pid"\s*:\s*"CPU functions"', head):
            raise Unusable(
                "legacy_profiler",
                "Not loaded: this is the legacy autograd profiler's format, which has no kernels. "
                "Record with torch.profiler.",
            )
        return read_trace
    if re.match(rb'\{\s*"(?:tracelake|format"\s*:\s*"tracelake)', head):
        raise _skipped("tracelake's own output", order)
    if is_execution_trace(content, head):
        return read_execution_trace
    # A header may have lost its opening, but source code and logs that quote a trace are not one.
    is_json = head.startswith((b"{", b'"')) or re.search(r"(?i)\.json(\.\w+)?$", order.path)
    if is_json and find_array(content, "traceEvents"):
        return read_trace
    if re.search(rb'"(?:deviceProperties|distributedInfo)"\s*:', head) and is_json:
        raise Unusable(
            "no_events", "Not loaded: the trace ends before its events. Export or copy it again."
        )
    raise _skipped("JSON, but not a trace" if head[:1] in b"{[" else "not a trace", order)


def _empty(content: Content, order: Order) -> Unusable:
    if content.damage:
        return Unusable("corrupt_file", f"Not loaded: {content.damage}. Export or copy it again.")
    if order.is_named or re.search(r"(?i)json|trace|rank|dump", order.file.name + order.path[-40:]):
        return Unusable("empty_file", "Not loaded: the file is empty. Export or copy it again.")
    return _skipped("empty", order)


def _skipped(what: str, order: Order) -> Unusable:
    return Unusable("skipped", f"Skipped: {what}.", "warning" if order.is_named else "note")
