"""Reading execution traces, and finding the rank of each."""

import gzip
import json

import pytest

from tests.support import FIXTURES, load, span, write_trace
from tracelake.intake.json import event_array

GLOO = FIXTURES / "execution/et_cpu_gloo_2rank"
NO_STEP = FIXTURES / "execution/et_cpu_nostep"
FLAT, NEWEST = "1.0.1", "1.1.1-chakra.0.0.4"
SCHEMAS = [FLAT, *(f"{version}-chakra.0.0.4" for version in ("1.0.2", "1.0.3", "1.1.0")), NEWEST]
THREAD = "[pytorch|profiler|execution_trace|thread]"
PROCESS = "[pytorch|profiler|execution_trace|process]"


def tensor(number, elements=6, *, storage=None):
    return [number, storage or number + 50, 0, elements, 4, "cuda:0"], [elements], "Tensor(float)"


def listed(*items):
    values, shapes, types = zip(*items, strict=True)
    return list(values), list(shapes), f"GenericList[{','.join(types)}]"


def node(number, name, parent=2, *, inputs=(), outputs=(), **attrs):
    """A node in neither layout. Its record function id is its own id unless one is given."""
    usual = {"rf_id": number, "fw_parent": 0, "seq_id": -1, "scope": 0, "tid": 1, "fw_tid": 0}
    attrs = usual | {"op_schema": ""} | attrs
    return {"id": number, "name": name}, parent, {"input": inputs, "output": outputs}, attrs


def laid_out(node, schema):
    head, parent, sides, attrs = node
    written = head | ({"parent": parent} | attrs if schema == FLAT else {"ctrl_deps": parent})
    for side, items in sides.items():
        values, shapes, types = ([item[part] for item in items] for part in range(3))
        if schema == FLAT:
            written |= {f"{side}s": values, f"{side}_shapes": shapes, f"{side}_types": types}
        else:
            written[f"{side}s"] = {"values": values, "shapes": shapes, "types": types}
    if schema != FLAT:
        written["attrs"] = [
            {"name": name, "type": "string" if isinstance(v, str) else "int64", "value": v}
            for name, v in attrs.items()
        ]
    return written


def write_execution(path, nodes, *, schema=NEWEST, pid=100):
    """The first thread comes first and the root last, as PyTorch writes them."""
    nodes = [node(2, THREAD, 1, rf_id=0), *nodes, node(1, PROCESS, 1, rf_id=0)]
    header = {"schema": schema, "pid": pid, "time": "2026-01-01 00:00:00", "start_ts": 5}
    body = {"nodes": [laid_out(n, schema) for n in nodes], "finish_ts": 9}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(header | body))
    return path


def op(name, start_ns, end_ns, *, rf_id=None, external_id=None, cat="cpu_op", **more):
    ids = {"Record function id": rf_id, "External id": external_id}
    return span(cat, name, start_ns, end_ns, **{k: v for k, v in ids.items() if v}, **more)


def unpacked(path):
    return gzip.decompress(path.read_bytes())


def rows(warehouse, query, **arguments):
    return warehouse.sql(query, **arguments).fetchall()


def ranks_by_file(warehouse):
    query = "SELECT parse_filename(path), rank FROM sources WHERE kind = 'execution'"
    return dict(rows(warehouse, query))


def warnings(warehouse):
    query = "SELECT parse_filename(path), code FROM problems WHERE severity = 'warning'"
    return sorted(row for row in rows(warehouse, query) if row[1] != "no_gpu_events")


def test_every_schema_gives_the_same_rows(tmp_path):
    attrs = {"rf_id": 7, "fw_parent": 3, "seq_id": 11, "scope": 1, "tid": 2, "fw_tid": 1}
    inputs = [tensor(8), ("-inf", [], "Double")]
    mm = node(4, "aten::mm", inputs=inputs, **attrs, op_schema="mm(Tensor a)", novel="kept")
    for rank, schema in enumerate(SCHEMAS):
        write_execution(tmp_path / f"job/et_{rank}.json", [mm], schema=schema, pid=rank + 1)
    warehouse = load(tmp_path / "job", tmp_path)
    found = rows(
        warehouse,
        f"SELECT rank, name, parent_id, {', '.join(attrs)}, op_schema, inputs, attrs "
        "FROM execution_nodes WHERE node_id = 4 ORDER BY rank",
    )
    assert [row[:-2] for row in found] == [
        (rank, "aten::mm", 2, *attrs.values(), "mm(Tensor a)") for rank in range(len(SCHEMAS))
    ]
    for *_, stored, _ in found:
        assert json.loads(stored) == laid_out(mm, NEWEST)["inputs"]
    assert [json.loads(row[-1])[-1]["value"] for row in found[1:]] == ["kept"] * 4
    assert warnings(warehouse) == []


def test_real_files_of_every_schema_are_read_in_full(corpus, tmp_path):
    root = corpus / "public/execution"
    expected = json.loads((root / "et_schema_samples/expected.json").read_text())
    files = {
        root / folder / name: facts
        for folder, held in expected.items()
        for name, facts in held.items()
        if name.endswith(".json.gz")
    }
    warehouse = load(list(files), tmp_path)
    found = rows(
        warehouse,
        "SELECT parse_filename(path), count(*), count(*) FILTER (name = 'record_param_comms') "
        "FROM execution_nodes JOIN sources USING (trace_id) "
        "WHERE parent_id IS NOT NULL AND rf_id IS NOT NULL GROUP BY ALL",
    )
    assert len(found) == 4
    for path, facts in files.items():
        [(nodes, comms)] = [row[1:] for row in found if row[0] == path.name]
        assert (nodes, comms) == (facts["host_nodes"], facts.get("record_param_comms", comms))


@pytest.mark.parametrize("chunk_bytes", [event_array.CHUNK_BYTES, 60_000])
def test_damaged_files_keep_their_whole_nodes(tmp_path, monkeypatch, chunk_bytes):
    monkeypatch.setattr(event_array, "CHUNK_BYTES", chunk_bytes)
    text = unpacked(NO_STEP / "et_0.json.gz")
    nodes = [(n["id"], n["name"], n["ctrl_deps"]) for n in json.loads(text)["nodes"]]
    quoted = 'say "hi", twice'
    files = {
        "whole.json.gz": (gzip.compress(text), nodes),
        "unterminated.json": (text[: text.index(b'"id": 1,')].rstrip(b"{ \n"), nodes[:-1]),
        "cut_in_a_node.json": (text[: text.index(b'"id": 1,') + 90], nodes[:-1]),
        "misquoted.json": (
            text.replace(b'"name": "aten::relu"', f'"name": "{quoted}"'.encode()),
            [(n, quoted if name == "aten::relu" else name, up) for n, name, up in nodes],
        ),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    warehouse = load([tmp_path / name for name in files], tmp_path)
    query = (
        "SELECT parse_filename(path), list((node_id, name, parent_id) ORDER BY node_id) "
        "FROM execution_nodes JOIN sources USING (trace_id) GROUP BY ALL"
    )
    assert dict(rows(warehouse, query)) == {name: sorted(n) for name, (_, n) in files.items()}
    assert warnings(warehouse) == [
        ("cut_in_a_node.json", "truncated"),
        ("misquoted.json", "bare_quote"),
        ("unterminated.json", "truncated"),
    ]
    [(advice,)] = rows(warehouse, "SELECT DISTINCT message FROM problems WHERE code = 'truncated'")
    assert "unregister_callback" in advice


def write_job(folder, pids, executions):
    for rank, pid in enumerate(pids):
        write_trace(folder / f"kineto_{rank}.json", [op("aten::mm", 0, 10, pid=pid)], rank)
    for name, pid in executions.items():
        write_execution(folder / name, [node(3, name)], pid=pid)
    return folder


def test_a_mixed_folder_is_paired_by_process_and_then_by_name(tmp_path):
    executions = {
        "et_0.json": 502,  # The process decides, whatever the name suggests.
        "et_1.json": 7,  # Containers repeat a process id.
        "rank3_step_1.json": 7,
        "ambiguous.json": 7,
        "stranger.json": 999,
    }
    warehouse = load(write_job(tmp_path / "job", [500, 7, 502, 7], executions), tmp_path)
    assert ranks_by_file(warehouse) == {"et_0.json": 2, "et_1.json": 1, "rank3_step_1.json": 3}
    assert warnings(warehouse) == [("ambiguous.json", "no_rank"), ("stranger.json", "no_rank")]


def test_execution_traces_added_later_join_their_ranks_and_copies_do_not(tmp_path):
    job = write_job(tmp_path / "job", [500, 501], {})
    load(job, tmp_path)
    write_job(job, [], {"a.json": 501, "b.json": 500})
    (job / "copy.json").write_bytes((job / "a.json").read_bytes())
    warehouse = load(job, tmp_path)
    assert ranks_by_file(warehouse) == {"a.json": 1, "b.json": 0}
    assert rows(warehouse, "SELECT count(*) FROM traces") == [(2,)]


def test_an_execution_trace_with_no_nodes_is_reported(tmp_path):
    job = write_job(tmp_path / "job", [500], {})
    (job / "et.json").write_text('{"schema": "1.0.1", "pid": 500, "nodes": []}')
    assert warnings(load(job, tmp_path)) == [("et.json", "no_nodes")]
