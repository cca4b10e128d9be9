"""Tiny jobs, and ways to see what an ingest did with them."""

import io
import tarfile
import zipfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from tests.support import kernel, launch, write_trace
from tracelake.intake.formats import trace_events


def trace(path, rank=0, *, at=1000, length=10, pid=100, **metadata):
    """One launch and one kernel of the given length, which cause no warning."""
    events = [launch(1, at, at + 5, pid=pid), kernel("k", at + 10, at + 10 + length, correlation=1)]
    return write_trace(path, events, rank, **metadata)


def job(folder, ranks=2, **options):
    for rank in range(ranks):
        trace(folder / f"rank{rank}.json", rank, **options)
    return folder


def pack(path, members):
    """An archive of (name, bytes) pairs."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in members:
                archive.writestr(name, content)
        return path
    with tarfile.open(path, "w:gz") as archive:
        for name, content in members:
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


def rows(warehouse, query):
    return warehouse.sql(query).fetchall()


def ranks(warehouse):
    """The rank of each loaded file of the latest run, by file name."""
    found = warehouse.analysis("sources").select("path, rank").fetchall()
    return {Path(path).name: rank for path, rank in found}


def problems(warehouse):
    found = warehouse.analysis("problems").select("path, code").fetchall()
    return sorted((Path(path or "").name, code) for path, code in found)


def message(warehouse, code):
    [(text,)] = rows(warehouse, f"SELECT DISTINCT message FROM problems WHERE code = '{code}'")
    return text


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@contextmanager
def watching_reads():
    """Collects the names of the files whose events are parsed."""
    names, read_document = [], trace_events.read_document

    def watched(content, order, *rest):
        names.append(Path(order.path).name)
        return read_document(content, order, *rest)

    with mock.patch.object(trace_events, "read_document", watched):
        yield names
