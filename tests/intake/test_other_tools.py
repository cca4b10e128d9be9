"""Simulated files of tools whose traces look like the supported ones."""

import json
import sqlite3
from contextlib import closing

import pytest

import tracelake
from tests.support import kernel, launch, load, records, rows, span, step, write_trace

MS = 1_000_000


@pytest.mark.parametrize("has_others", [True, False])
def test_an_overlay_of_a_path_is_read_only_with_the_other_events(has_others, tmp_path):
    flow = span("critical_path_dependency", "critical_path", 5, 5) | {"ph": "s", "id": 1}
    events = [step(1, 0, MS), flow, launch(1, 5, 9), kernel("a", 10, 90, correlation=1, critical=1)]
    path = write_trace(tmp_path / "a.json", events + [kernel("b", 100, 200)] * has_others)
    if has_others:
        assert rows(load(path, tmp_path), "SELECT count(*) FROM gpu_events") == [(2,)]
    else:
        with pytest.raises(tracelake.TracelakeError, match="Give the trace that it was made from"):
            load(path, tmp_path)


def test_a_copy_with_counters_counts_once(tmp_path):
    events = [step(1, 0, MS), launch(1, 5, 9), kernel("a", 10, 90, correlation=1)]
    write_trace(tmp_path / "job/a.trace.json", events, 0)
    counter = span("", "Queue Length", 5, 5) | {"ph": "C"}
    write_trace(tmp_path / "job/a.trace_with_counters.json", [*events, counter], 0)
    assert rows(load(tmp_path / "job", tmp_path), "SELECT code FROM problems") == [("duplicate",)]


def test_a_rocpd_database_says_what_to_record(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "9_results.db")) as database:
        database.execute("CREATE TABLE rocpd_metadata (tag)")
    with pytest.raises(tracelake.TracelakeError, match="--output-format json"):
        load(path, tmp_path)


@pytest.mark.parametrize(
    "loader", ["IteratorGetNextOp::DoCompute", "_BaseDataLoaderIter.__next__ (dataloader.py:720)"]
)
def test_other_names_of_steps_and_loaders(loader, tmp_path):
    events = [span("Session", "session_initialization", 0, 90 * MS)]
    for at in range(100 * MS, 140 * MS, 10 * MS):
        events += [
            span("Session", "model_run", at, at + 10 * MS),
            span("x", loader, at, at + 8 * MS),
        ]
    first = records(load(write_trace(tmp_path / "a.json", events), tmp_path).findings())[0]
    assert (first["code"], first["cost_ns"]) == ("input_starvation", 8 * MS)


def test_a_memory_export_for_plotting_says_what_to_export(tmp_path):
    times = [1_767_189_312_000_000 + n for n in range(20)]
    (path := tmp_path / "memory.json").write_text(json.dumps([times, [[0] * 9] * 20]))
    with pytest.raises(tracelake.TracelakeError, match=r"ends in \.raw\.json\.gz"):
        load(path, tmp_path)
