"""What a sound trace becomes in `events`."""

import json

import pytest

from tests.support import BASE_NS, kernel, launch, load, load_ranks, records, span, write_trace

BASE = f'"baseTimeNanoseconds": {BASE_NS}'


@pytest.mark.parametrize(
    ("header", "ts", "footer", "start_ns"),
    [
        ("", "1712345678901234", "", 1712345678901234000),
        ("", "1712345678901234.567", "", 1712345678901234567),
        ("", '"1712345678901234.567"', "", 1712345678901234567),
        (f"{BASE},", "7889237999999.001", "", BASE_NS + 7889237999999001),
        ("", "7889237999999.001", f",{BASE}", BASE_NS + 7889237999999001),
        (f'"baseTimeNanoseconds": "{BASE_NS}",', "1.5e3", "", BASE_NS + 1_500_000),
    ],
)
def test_nanoseconds_are_exact(header, ts, footer, start_ns, tmp_path):
    sound = f'{{"ph": "X", "cat": "cpu_op", "name": "a", "ts": {ts}, "dur": 2.003}}'
    damaged = sound.replace('"a"', '"a"b"')
    path = tmp_path / "trace.json"
    path.write_text(f'{{{header} "traceEvents": [{sound}, {damaged}, {sound}]{footer}}}')

    rows = load(path, tmp_path).sql("SELECT start_ns, end_ns, duration_ns FROM events").fetchall()
    assert rows == [(start_ns, start_ns + 2003, 2003)] * 3


def test_old_categories_take_todays_spelling(tmp_path):
    cases = [
        ("Operator", "aten::mm", "cpu_op"),
        ("Operator", "ProfilerStep#3", "user_annotation"),
        ("Runtime", "cudaLaunchKernel", "cuda_runtime"),
        ("Kernel", "gemm", "kernel"),
        ("Memcpy", "Memcpy HtoD", "gpu_memcpy"),
        ("Memset", "Memset", "gpu_memset"),
        ("async_cpu_to_gpu", "launch", "ac2g"),
        (None, "[memory]", "cpu_instant_event"),
        ("xpu_runtime", "urEnqueue", "xpu_runtime"),
    ]
    warehouse = load_ranks(tmp_path, [span(old, name, 10, 20) for old, name, _ in cases])
    rows = warehouse.sql("SELECT name, category FROM events ORDER BY event_id").fetchall()
    assert rows == [case[1:] for case in cases]


def test_hot_arguments_are_lifted_in_every_spelling(tmp_path):
    events = [
        kernel("new", 10, 20, device=1, stream=9, correlation=5, **{"External id": 6}),
        span("Kernel", "old", 10, 20, pid=2, tid="stream 7", correlation="8", **{"external id": 3}),
        span("gpu_memcpy", "peer", 10, 20, inDevice=3, stream=4294967295),
        launch(5, 1, 2, stream="0x7f00"),
    ]
    query = "SELECT device, stream, correlation, external_id FROM events ORDER BY event_id"
    assert load_ranks(tmp_path, events).sql(query).fetchall() == [
        (1, 9, 5, 6),
        (2, 7, 8, 3),
        (3, None, None, None),
        (None, None, 5, None),
    ]


def test_every_event_flow_argument_and_metadata_key_is_kept(tmp_path):
    args = {"Addr": 2**64 - 1, "dims": [[1, 2], []], "Device": 0, "device": 1, "é": {"a": None}}
    events = [
        span("cpu_op", "aten::mm", 1000, 2000, **args),
        {"ph": "s", "cat": "ac2g", "id": 7, "pid": 100, "tid": 100, "ts": 1},
        {"ph": "f", "cat": "ac2g", "id": 7, "pid": 0, "tid": -1, "ts": 2, "bp": "e"},
        {"ph": "i", "name": "Record Window End", "pid": "", "tid": "", "ts": 3, "s": "g"},
        {"ph": "C", "name": "power", "pid": 0, "ts": 3, "args": {"watts": 1.5}},
        {"ph": "M", "name": "thread_name", "pid": 100, "tid": 100, "args": {"name": "main"}},
    ]
    warehouse = load(write_trace(tmp_path / "t.json", events, custom={"a": [1]}), tmp_path)

    rows = records(warehouse.sql("FROM events ORDER BY event_id"))
    assert [(r["phase"], r["pid"], r["tid"], r["flow_id"], r["binding"]) for r in rows] == [
        ("X", "100", "100", None, None),
        ("s", "100", "100", "7", None),
        ("f", "0", "-1", "7", "e"),
        ("i", "", "", None, "g"),
        ("C", "0", None, None, None),
        ("M", "100", "100", None, None),
    ]
    assert [json.loads(r["args"] or "null") for r in rows] == [e.get("args") for e in events]
    assert warehouse.sql("SELECT from_event_id, to_event_id FROM flows").fetchall() == [(1, 2)]
    metadata = dict(warehouse.sql("SELECT key, value FROM trace_metadata").fetchall())
    assert json.loads(metadata["custom"]) == {"a": [1]}


def test_begins_and_ends_become_spans(tmp_path):
    def half(phase, ts, tid=1, **more):
        return {"ph": phase, "pid": 1, "tid": tid, "ts": ts, **more}

    events = [
        half("B", 1, name="outer", args={"a": 1}),
        half("B", 2, name="inner"),
        half("B", 3, tid=2, name="open"),
        half("E", 4),
        half("E", 9, args={"b": 2}),
    ]
    warehouse = load_ranks(tmp_path, events)
    query = "SELECT name, phase, duration_ns, args FROM events ORDER BY event_id"
    assert warehouse.sql(query).fetchall() == [
        ("outer", "X", 8000, '{"a":1,"b":2}'),
        ("inner", "X", 2000, None),
        ("open", "B", None, None),
    ]
    assert ("unpaired_event", 1) in warehouse.sql("SELECT code, count FROM problems").fetchall()
