"""What tests of every layer share: small traces, loading them, and running commands."""

import contextlib
import io
import json
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import tracelake
from tracelake.cli import main

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"
CORPUS = ROOT.parent / "shared" / "corpus"
BASE_NS = 1_767_189_312_000_000_000


def span(cat, name, start_ns, end_ns, *, pid=100, tid=100, **args):
    """An event with times in nanoseconds after BASE_NS."""
    times = {"ts": start_ns / 1000, "dur": (end_ns - start_ns) / 1000}
    return {"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid, **times, "args": args}


def kernel(name, start_ns, end_ns, *, stream=7, device=0, cat="kernel", **args):
    args = {"device": device, "stream": stream, **args}
    return span(cat, name, start_ns, end_ns, pid=device, tid=stream, **args)


def launch(correlation, start_ns, end_ns, *, name="cudaLaunchKernel", **more):
    return span("cuda_runtime", name, start_ns, end_ns, correlation=correlation, **more)


def step(number, start_ns, end_ns):
    return span("user_annotation", f"ProfilerStep#{number}", start_ns, end_ns)


def write_trace(path, events, rank=0, **metadata):
    header = {"schemaVersion": 1, "baseTimeNanoseconds": BASE_NS}
    if rank is not None:
        header["distributedInfo"] = {"rank": rank}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(header | metadata | {"traceEvents": events}, indent=1))
    return path


def load(paths, tmp_path, **options):
    return tracelake.ingest(paths, tmp_path / "wh", quiet=True, **options)


def load_ranks(tmp_path, *ranks, run="job", **options):
    """A warehouse with one trace for each list of events."""
    for rank, events in enumerate(ranks):
        write_trace(tmp_path / run / f"rank{rank}.json", events, rank)
    return load(tmp_path / run, tmp_path, **options)


def records(relation):
    return [dict(zip(relation.columns, row, strict=True)) for row in relation.fetchall()]


def by_code(warehouse, run=None):
    """The first finding of each kind."""
    found = {}
    for row in records(warehouse.findings(run=run)):
        found.setdefault(row["code"], row)
    return found


def rows(warehouse, query):
    return warehouse.sql(query).fetchall()


def cli(*arguments):
    """Run a command in this process."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    with (
        mock.patch.object(sys, "argv", ["tracelake", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as exit_:
            status = exit_.code or 0
    return SimpleNamespace(status=status, out=out.getvalue(), err=err.getvalue())
