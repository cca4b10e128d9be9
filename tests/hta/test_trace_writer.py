import gzip
import json
from decimal import Decimal

import pytest

from tests.support import BASE_NS, kernel, load_ranks, span
from tracelake.outputs.perfetto import trace_writer
from tracelake.runtime import duck


def parsed(text):
    return json.loads(text, parse_float=Decimal)


@pytest.mark.parametrize("name", ["out.json", "out.json.gz"])
def test_times_are_exact_and_text_stays_text(tmp_path, name):
    odd = 'a "quoted"\\ name\n.000 é'
    source = [span("cpu_op", odd, 1, 2001, tid="main", note=[1, None]), kernel("k", 5000, 5007)]
    rows = load_ranks(tmp_path, source).sql(
        "SELECT *, if(name = 'k', '{\"critical\": 1}', NULL) AS extra_args FROM events"
    )
    path = trace_writer.write_trace(tmp_path / name, [trace_writer.events(rows, 0)], base_ns=0)
    data = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
    assert data.startswith(b'{"tracelake"')
    host, gpu = parsed(data)["traceEvents"]
    assert host == source[0] | {"ts": Decimal(BASE_NS + 1) / 1000, "dur": 2}
    assert (gpu["tid"], gpu["dur"]) == (7, Decimal("0.007"))
    assert gpu["args"] == {"device": 0, "stream": 7, "critical": 1}


def test_only_what_the_format_allows_is_written(tmp_path):
    sql = duck.connect().sql
    spans = sql("""
        FROM (VALUES ('X', 'unended', '007', 500), ('X', 'untimed', '1', NULL))
        AS t(phase, name, pid, start_ns)""")
    points = sql("""
        SELECT 0 AS pid, 'c' AS name, 7 AS counter_id, 2000 AS at_ns, 's' AS series,
            unnest([1.5, 'nan'::DOUBLE, NULL]) AS value""")
    arrows = sql("""
        SELECT 'p' AS category, 'a' AS name, 1 AS flow_id, NULL AS args, 1 AS from_pid,
            2 AS from_tid, 2000 AS from_ns, 3 AS to_pid, 4 AS to_tid, unnest([3000, 0]) AS to_ns""")
    parts = [
        trace_writer.events(spans, 1000),
        [],
        trace_writer.counters(points, 1000),
        trace_writer.flows(arrows, 1000),
    ]
    path = trace_writer.write_trace(tmp_path / "t.json", parts, base_ns=1000, metadata={"k": "[1]"})
    trace = parsed(path.read_text())
    arrow = {"cat": "p", "name": "a", "id": 1}
    assert (trace["k"], trace["baseTimeNanoseconds"]) == ([1], 1000)
    assert trace["traceEvents"] == [
        {"ph": "i", "name": "unended", "pid": "007", "tid": 0, "ts": -0.5},
        {"ph": "C", "name": "c", "pid": 0, "tid": 0, "ts": 1, "id": 7, "args": {"s": 1.5}},
        {"ph": "s", "pid": 1, "tid": 2, "ts": 1, **arrow},
        {"ph": "f", "pid": 3, "tid": 4, "ts": 2, "bp": "e", **arrow},
    ]


def test_a_failure_leaves_the_earlier_file(tmp_path):
    def failing():
        yield "{}"
        raise KeyboardInterrupt

    path = tmp_path / "t.json"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        trace_writer.write_trace(path, [failing()], base_ns=0)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
