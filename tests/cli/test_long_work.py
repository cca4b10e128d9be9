"""Work that would never end: it shows progress, stops at Ctrl-C, and prints rows as they come."""

import io
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support import cli, kernel, load_ranks
from tracelake.outputs.terminal import progress
from tracelake.query import builder
from tracelake.runtime import duck

ENDLESS = "range(1000000000000000)"
#: Only so that a fault fails the test, and does not hang it.
GIVE_UP_SECONDS = 120
MAIN = """
import signal, tracelake.cli, tracelake.query.builder
signal.signal(signal.SIGINT, signal.default_int_handler)
tracelake.query.builder.SMALL_RECORDS = {}
tracelake.cli.main()
"""


@pytest.fixture
def wh(tmp_path):
    return load_ranks(tmp_path, [kernel("gemm", 0, 10)])


@pytest.fixture
def start():
    started = []

    def run(*arguments, small_records=builder.SMALL_RECORDS):
        command = [sys.executable, "-c", MAIN.format(small_records), *map(os.fspath, arguments)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate()


def interrupt_after(process, folder, pattern):
    deadline = time.monotonic() + GIVE_UP_SECONDS
    while not list(folder.glob(pattern)):
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate(timeout=GIVE_UP_SECONDS)[1]
    assert process.returncode == 130


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("small_records", [0, builder.SMALL_RECORDS])
def test_ctrl_c_stops_a_result_and_stores_no_part_of_it(wh, tmp_path, start, small_records):
    (tmp_path / "sql").mkdir()
    query = f"SELECT range FROM {ENDLESS} WHERE range < 500000 OR hash(range) = 1"
    (tmp_path / "sql/endless.sql").write_text(f"-- stored: yes\n{query}")
    place = "-w", wh.path, "--sql-dir", tmp_path / "sql"
    process = start("show", "endless", *place, small_records=small_records)
    interrupt_after(process, wh.path, "derived/*/*endless*")
    assert list(wh.path.glob("derived/*/*endless*")) == []


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_stops_a_look_for_required_rows(wh, tmp_path, start):
    (tmp_path / "sql").mkdir()
    (tmp_path / "sql/first.sql").write_text("-- stored: yes\nSELECT run FROM runs")
    condition = f"(SELECT max(hash(range)) FROM {ENDLESS}) = 1"
    header = f"-- requires: rows of first WHERE {condition}\n-- column: run VARCHAR\n"
    (tmp_path / "sql/second.sql").write_text(f"{header}FROM first")
    place = "-w", wh.path, "--sql-dir", tmp_path / "sql"
    process = start("sql", "FROM first UNION ALL FROM second", *place)
    interrupt_after(process, wh.path, "derived/*/first*.parquet")


def test_a_query_answers_while_python_exits(wh):
    script = """
import atexit, sys, tracelake
warehouse = tracelake.open(sys.argv[1])
atexit.register(lambda: print(len(warehouse.analysis('kernel_stats').fetchall())))
"""
    assert subprocess.check_output([sys.executable, "-c", script, wh.path], text=True) == "1\n"


@pytest.mark.parametrize(
    ("format_", "lines"), [("csv", b"range\n0\n"), ("json", b'[\n{"range": 0},\n')]
)
def test_rows_are_printed_as_they_come(wh, start, format_, lines):
    # The error lies far beyond what a pipe holds.
    query = f"FROM {ENDLESS} WHERE if(range < 30000000, true, error('read ahead'))"
    process = start("sql", query, "-w", wh.path, "--format", format_)
    assert process.stdout.read(len(lines)) == lines


def test_a_stream_changes_no_value():
    cursor = duck.scratch()
    for name in cursor.sql("FROM test_all_types()").columns:
        rows = cursor.sql(f'SELECT "{name}", "{name}" FROM test_all_types()')
        assert repr(list(duck.stream(rows))) == repr(rows.fetchall()), name


def test_many_rows_are_handed_over_as_few_are():
    types = {"n": "BIGINT", "text": "VARCHAR", "is_odd": "BOOLEAN"}
    for count in (3, 50_000):
        rows = [(2**62 + n, f"'{n}" if n else None, n % 2 == 1) for n in range(count)]
        cursor = duck.scratch()
        query = duck.hand_over(cursor, (dict(zip(types, r, strict=True)) for r in rows), types)
        assert len(query) < 1000
        assert cursor.execute(query).fetchall() == rows


def test_a_terminal_sees_progress_unless_asked_for_quiet(tmp_path, wh, monkeypatch):
    monkeypatch.setattr(builder, "SMALL_RECORDS", 0)
    monkeypatch.setattr(progress, "is_terminal", lambda _: True)
    assert "Computing" in cli("show", "steps", "-w", wh.path).err
    assert "Computing" not in cli("analyze", tmp_path / "job", "-w", wh.path, "--quiet").err


@pytest.mark.parametrize(("module", "is_shown"), [("ipykernel.iostream", True), ("logs", False)])
def test_a_notebook_sees_progress_though_it_is_no_terminal(monkeypatch, module, is_shown):
    stream = type("OutStream", (io.StringIO,), {"__module__": module})()
    monkeypatch.setattr(sys, "stderr", stream)
    with progress.computing(1) as advance:
        advance()
    assert ("Computing" in stream.getvalue()) == is_shown
