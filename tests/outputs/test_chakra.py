"""`link` and `chakra`, and what their files promise. `$CHAKRA_PYTHON` adds Chakra's own tools."""

import ast
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from types import SimpleNamespace

import networkx as nx
import pytest

import tracelake
from tests.intake.test_execution import (
    FLAT,
    GLOO,
    NO_STEP,
    node,
    op,
    ranks_by_file,
    rows,
    tensor,
    unpacked,
)
from tests.sql.analyses.test_execution_links import GPU_STEP, SCENES, write_pair
from tests.support import BASE_NS, FIXTURES, cli, kernel, launch, load
from tracelake.outputs.chakra import linked_graph

METADATA, COMPUTE, SEND, RECEIVE, COLLECTIVE = 1, 4, 5, 6, 7
ALL_REDUCE, ALL_TO_ALL = 0, 6
INT32, INT64, UINT64, BOOL, STRING = 7, 9, 13, 27, 29
ATTRIBUTE_TYPES = {
    **dict.fromkeys(["rf_id", "fw_parent", "seq_id", "scope", "tid", "fw_tid", "stream"], INT64),
    **dict.fromkeys(["comm_type", "comm_size"], INT64),
    **dict.fromkeys(["comm_src", "comm_dst", "comm_tag"], INT32),
    **dict.fromkeys(["op_schema", "pg_name", "schema", "time"], STRING),
    **dict.fromkeys(["pid", "start_ts", "finish_ts"], UINT64),
    "is_cpu_op": BOOL,
}
DLRM = "public/execution/et_param_dlrm_8rank"


# A reader of the wire format that shares nothing with the writer.
def varint(stream):
    value = shift = 0
    for byte in stream:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            return value
    return None


def sized(stream, size):
    return bytes(next(stream) for _ in range(size))


def fields(message):
    stream, found = iter(message), defaultdict(list)
    while key := varint(stream):
        value = varint(stream)
        found[key >> 3].append(sized(stream, value) if key & 7 == 2 else value)
    return found


def packed(parts):
    stream = iter(b"".join(parts))
    return list(iter(lambda: varint(stream), None))


def attributes(messages):
    found = {}
    for message in map(fields, messages):
        name = message.pop(1)[0].decode()
        [(type_, [value])] = message.items()
        assert type_ == ATTRIBUTE_TYPES[name], name
        found[name] = value.decode() if type_ == STRING else value
    return found


def read_et(path):
    stream = iter(path.read_bytes())
    header, *nodes = (fields(sized(stream, n)) for n in iter(lambda: varint(stream), None))
    assert attributes(header[2]).keys() == {"schema", "time", "pid", "start_ts", "finish_ts"}
    return [
        SimpleNamespace(
            id=n[1][0],
            name=n[2][0].decode(),
            type=n[3][0],
            ctrl_deps=packed(n[4]),
            data_deps=packed(n[5]),
            micros=n[7][0],
            inputs=n[8][0],
            attrs=attributes(n[10]),
        )
        for n in nodes
    ]


def checked(path):
    """The nodes and their graph, once the promises of every file are seen to hold."""
    nodes = read_et(path)
    assert [n.id for n in nodes] == list(range(len(nodes)))
    graph = nx.DiGraph([(before, n.id) for n in nodes for before in n.ctrl_deps + n.data_deps])
    assert set(graph) == {n.id for n in nodes}
    assert nx.is_directed_acyclic_graph(graph)
    for n in nodes:
        assert n.attrs.keys() >= {"is_cpu_op", "rf_id", "tid", "op_schema"}
        if n.type in (SEND, RECEIVE, COLLECTIVE):
            needed = {"comm_type"} if n.type == COLLECTIVE else {"comm_src", "comm_dst", "comm_tag"}
            assert n.attrs.keys() >= needed | {"comm_size"}
            assert not n.attrs["is_cpu_op"]
    return nodes, graph


def messages(*calls):
    """A rank that sends and receives 40 bytes at a time."""
    nodes, events = [], []
    for n, (call, peer) in enumerate(calls):
        facts = {"Collective name": call, "In msg nelems": 10, "Out msg nelems": 10}
        facts |= {"dtype": "Float", "Process Group Name": "0"}
        facts["Dst Rank" if call == "send" else "Src Rank"] = peer
        at = 10_000 * n
        nodes.append(node(3 + n, "record_param_comms", inputs=[tensor(20, 10)]))
        events += [
            op("record_param_comms", at, at + 3_000, rf_id=3 + n, **facts),
            launch(n + 1, at + 1_000, at + 2_000),
            kernel("ncclDevKernel_SendRecv", at + 4_000, at + 6_000, correlation=n + 1, **facts),
        ]
    return nodes, events


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """Ranks 0 and 1 exchange messages, 2 computes, 3 is never closed and 4 cannot be linked."""
    root = tmp_path_factory.mktemp("chakra")
    write_pair(root / "job", 0, *messages(("send", 1), ("recv", 1), ("send", 1)))
    write_pair(root / "job", 1, *messages(("recv", 0), ("send", 0), ("recv", 0)))
    write_pair(root / "job", 2, *GPU_STEP, schema=FLAT)
    write_pair(root / "job", 3, *GPU_STEP)
    write_pair(root / "job", 4, *SCENES["other_names"])
    unclosed = root / "job/et_rank3.json"
    unclosed.write_text(unclosed.read_text().partition('{"id": 3,')[0])
    result = cli("chakra", root / "out", "--from", root / "job", "--prefix=mlp", "-w", root / "wh")
    assert result.status == 0, result.err
    return SimpleNamespace(root=root, told=result.err, et=lambda r: root / f"out/mlp.{r}.et")


def test_every_linked_rank_gets_a_file_and_the_others_a_warning(job):
    assert sorted((job.root / "out").iterdir()) == [job.et(rank) for rank in range(4)]
    assert "et_rank4.json was not linked" in job.told
    assert "No file for rank 4" in job.told


def test_sends_and_receives_name_their_peers_and_agree_on_tags(job):
    def found(rank):
        keys = ("comm_src", "comm_dst", "comm_tag", "comm_size", "pg_name")
        nodes, _ = checked(job.et(rank))
        return [(n.type, *map(n.attrs.get, keys)) for n in nodes if n.type != COMPUTE]

    sent = [(0, 1, 0, 40, "0"), (1, 0, 0, 40, "0"), (0, 1, 1, 40, "0")]
    assert found(0) == [(t, *m) for t, m in zip([SEND, RECEIVE, SEND], sent, strict=True)]
    assert found(1) == [(t, *m) for t, m in zip([RECEIVE, SEND, RECEIVE], sent, strict=True)]


def test_gpu_nodes_have_successors_and_waiting_is_not_replayed_as_work(job):
    nodes, _ = checked(job.et(2))
    memset, gemm, reduce, item, add = (nodes[n] for n in (3, 5, 8, 9, 10))
    assert (gemm.name, gemm.micros, gemm.attrs["stream"]) == ("gemm", 25, 7)
    assert [n.id for n in nodes if not n.attrs["is_cpu_op"]] == [memset.id, gemm.id, reduce.id]
    assert gemm.id in memset.data_deps
    assert reduce.id in add.data_deps
    assert (reduce.type, reduce.attrs["comm_type"]) == (COLLECTIVE, ALL_REDUCE)
    assert reduce.attrs["comm_size"] == 400
    assert item.micros == 20 - 15


def test_a_trace_that_was_never_closed_gets_a_root_that_adopts_its_orphans(job):
    nodes, _ = checked(job.et(3))
    assert nodes[0].name.endswith("|process]")
    assert [(n.name, n.ctrl_deps) for n in nodes[2:]] == [
        ("aten::mm", [0]),
        ("gemm", [2]),
        ("aten::empty", [0]),
    ]


def test_a_prefix_cannot_leave_the_folder(job):
    with pytest.raises(tracelake.TracelakeError, match="file name"):
        tracelake.open(job.root / "wh").chakra(job.root / "other", prefix="../up")
    assert not list(job.root.glob("up*"))


def test_a_real_gloo_job(tmp_path):
    written = load(GLOO, tmp_path).chakra(tmp_path / "out")
    assert [path.name for path in written] == ["chakra.0.et", "chakra.1.et"]
    for path in written:
        nodes, graph = checked(path)
        assert len(nodes) == 305
        for reduce in (n for n in nodes if n.type == COLLECTIVE):
            assert [nodes[before].name for before in reduce.data_deps] == ["c10d::allreduce_"]
            assert graph.out_degree(reduce.id)
        reduces = [n.attrs for n in nodes if n.type == COLLECTIVE]
        assert [(a["comm_type"], a["comm_size"]) for a in reduces] == [(ALL_REDUCE, 2704)] * 2
        # ASTRA-sim reads the groups by dropping two characters from each end.
        [values] = [fields(n.inputs)[1][0].decode() for n in nodes if n.type == METADATA]
        assert json.loads(values[2:-2])[0]["group_size"] == 2


def over_gloo(operation, peer, *tagged_sizes):
    nodes, events = [], []
    for n, (tag, size) in enumerate(tagged_sizes):
        at, asked, done = 10_000 * n, f"c10d::{operation}", f"gloo:{operation.rstrip('_')}"
        nodes += [node(3 + 2 * n, asked), node(4 + 2 * n, done, inputs=[tensor(20, size)])]
        inputs = {"Concrete Inputs": ["", "", str(peer), str(tag)]}
        events += [
            op(asked, at, at + 3_000, rf_id=3 + 2 * n, **inputs),
            op(done, at + 1_000, at + 9_000, rf_id=4 + 2 * n, cat="user_annotation"),
        ]
    return nodes, events


def test_messages_that_gloo_received_out_of_order_are_paired_by_their_tags(tmp_path):
    write_pair(tmp_path / "job", 0, *over_gloo("send", 1, (1, 10), (2, 500), (1, 20)))
    write_pair(tmp_path / "job", 1, *over_gloo("recv_", 0, (2, 500), (1, 10), (1, 20)))
    for path in load(tmp_path / "job", tmp_path).chakra(tmp_path / "out"):
        sent = [n.attrs for n in checked(path)[0] if n.type in (SEND, RECEIVE)]
        assert {a["comm_tag"]: a["comm_size"] for a in sent} == {0: 40, 1: 2000, 2: 80}


def test_a_gloo_call_does_not_wait_for_the_work_that_it_ran_beside(tmp_path):
    nodes = [node(3, "c10d::allreduce_"), node(4, "aten::mm"), node(5, "gloo:all_reduce", 4)]
    events = [op("c10d::allreduce_", 0, 1_000, rf_id=3), op("aten::mm", 1_000, 90_000, rf_id=4)]
    events.append(op("gloo:all_reduce", 2_000, 80_000, rf_id=5, cat="user_annotation", tid=101))
    [path] = load(write_pair(tmp_path / "job", 0, nodes, events), tmp_path).chakra(tmp_path / "out")
    written, _ = checked(path)
    [reduce] = [n for n in written if n.type == COLLECTIVE]
    assert [written[n].name for n in reduce.data_deps] == ["c10d::allreduce_"]


def products(*spans, nodes=2, **more):
    return (
        [node(3 + n, "aten::mm", inputs=[tensor(20, 4)]) for n in range(nodes)],
        [op("aten::mm", *s, rf_id=None if more else 3 + n, **more) for n, s in enumerate(spans)],
    )


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        (products((0, 100), (110, 200)), ""),
        (products((0, 100), (500, 600)), "recorded time lies between operators"),
        (products((0, 100), (110, 200), nodes=4), "operators are not in the linked"),
        (products((0, 100), (110, 200), **{"Input Dims": [[4]]}), ""),
        (products((0, 100), (110, 200), **{"Input Dims": [[4096]]}), "inputs differ in shape"),
        (over_gloo("send", "", (0, 10)), "whose peer the trace does not give"),
    ],
)
def test_what_would_be_replayed_wrongly_is_warned_of(tmp_path, capsys, pair, words):
    load(write_pair(tmp_path / "job", 0, *pair), tmp_path).chakra(tmp_path / "out")
    said = capsys.readouterr().err
    assert words in said and said.count("On rank 0: ") == bool(words)


def link(host, device, output, *more):
    files = ["--chakra-host-trace", host, "--chakra-device-trace", device, "--output-file", output]
    return cli("link", *files, *more)


def test_link_and_ingest_in_the_folder_that_chakra_users_keep(tmp_path, monkeypatch):
    folder, scratch = tmp_path / "job", tmp_path / "scratch"
    folder.mkdir()
    scratch.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    host, device, output = (folder / f"trace_{n}.0.json" for n in ("pytorch", "kineto", "linked"))
    host.write_bytes(unpacked(NO_STEP / "et_0.json.gz"))
    device.write_bytes(unpacked(NO_STEP / "kineto_0.json.gz"))
    output.write_text("left by an earlier attempt")

    result = link(host.name, device.name, output.name, "--rank", 0, "--log-level", "INFO")
    assert (result.status, result.out) == (0, "")
    assert "222 of 222 operators by record_function_id" in result.err
    assert "warning" not in result.err
    assert set(folder.iterdir()) == {host, device, output}
    assert not list(scratch.glob("**/manifest.json"))
    nodes = json.loads(output.read_text())["nodes"]
    assert (len(nodes), sum("ts" in n for n in nodes)) == (224, 222)

    # Chakra's own linker writes no mark at the top.
    unmarked = {k: v for k, v in json.loads(output.read_text()).items() if k != "tracelake"}
    (folder / "trace_linked.1.json").write_text(json.dumps(unmarked))
    warehouse = load(folder, tmp_path)
    assert ranks_by_file(warehouse) == {host.name: 0}
    skipped = "SELECT parse_filename(path) FROM problems WHERE code = 'skipped' ORDER BY ALL"
    assert rows(warehouse, skipped) == [(output.name,), ("trace_linked.1.json",)]


@pytest.fixture(scope="module")
def linked(job):
    output = job.root / "linked.json"
    pair = job.root / "job/et_rank2.json", job.root / "job/kineto_2.json"
    return tracelake.link(*pair, output), output


def test_linked_json_has_exact_times_and_the_layout_that_chakra_reads(linked):
    coverage, output = linked
    assert (coverage["rank"], coverage["attached_gpu_events"]) == (2, 3)
    document = json.loads(output.read_text(), parse_float=str)
    nodes = document["nodes"]
    assert document["schema"] == "1.0.2-chakra.0.0.4"
    assert [n["id"] for n in nodes if "cat" in n] == [3, 5, 8]
    keys = ("name", "ctrl_deps", "ts", "inclusive_dur", "exclusive_dur")
    start = f"{BASE_NS // 1000 + 1}.000"
    assert [nodes[2][key] for key in keys] == ["aten::linear", 1, start, "19.000", "12.000"]
    assert nodes[5]["inputs"] == nodes[4]["inputs"]
    assert nodes[4]["inputs"]["values"] == [tensor(20)[0]]
    assert nodes[12]["inter_thread_dep"] == 10


@pytest.mark.parametrize(
    ("host", "device", "output", "said"),
    [
        ("et_rank4.json", "kineto_4.json", "new.json", "1 of 3 pairs have equal names"),
        ("kineto_2.json", "et_rank2.json", "new.json", "swapped"),
        ("absent.json", "kineto_2.json", "new.json", "absent.json is not a file"),
        ("et_rank2.json", "kineto_2.json", "kineto_2.json", "one of the inputs"),
    ],
)
def test_link_refuses_with_the_reason_and_writes_nothing(job, host, device, output, said):
    folder = job.root / "job"
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = link(folder / host, folder / device, folder / output)
    assert result.status == 2
    assert said in " ".join(result.err.split())
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.fixture(scope="module")
def dlrm(corpus, tmp_path_factory):
    """Each rank's file, with the type and size of each collective that it should have."""
    root = tmp_path_factory.mktemp("dlrm")
    types = {"nccl:all_reduce": ALL_REDUCE, "nccl:all_to_all": ALL_TO_ALL}
    expected = [
        [[types[name], size] for name, size in rank["reference"]["collectives_parent_and_bytes"]]
        for rank in json.loads((corpus / DLRM / "expected.json").read_text())["ranks"]
    ]
    assert list(map(len, expected)) == [8] * 8
    return dict(zip(load(corpus / DLRM, root).chakra(root / "out"), expected, strict=True))


def test_dlrm_has_its_eight_collectives_on_every_rank(dlrm):
    for path, expected in dlrm.items():
        nodes, graph = checked(path)
        collectives = [n.attrs for n in nodes if n.type == COLLECTIVE]
        assert [[a["comm_type"], a["comm_size"]] for a in collectives] == expected
        # Only the last on each stream may have none.
        on_gpu = [n for n in nodes if not n.attrs["is_cpu_op"]]
        ends = [n.attrs["stream"] for n in on_gpu if not graph.out_degree(n.id)]
        assert len(ends) == len(set(ends))


CHAKRA_READER = """
import sys
from chakra.schema.protobuf.et_def_pb2 import COMM_COLL_NODE, GlobalMetadata, Node
from chakra.src.third_party.utils.protolib import decodeMessage, openFileRd

files = []
for path in sys.argv[1:]:
    file, node, count, collectives = openFileRd(path), Node(), 0, []
    assert decodeMessage(file, GlobalMetadata())
    while decodeMessage(file, node):
        count += 1
        if node.type == COMM_COLL_NODE:
            values = {a.name: a.int64_val for a in node.attr}
            collectives.append([values["comm_type"], values["comm_size"]])
    files.append((count, collectives))
print(files)
"""


@pytest.fixture(scope="module")
def chakra(tmp_path_factory):
    """Chakra's reader and converter, each giving a file's node count and collectives."""
    python, folder = (
        os.environ.get("CHAKRA_PYTHON", sys.executable),
        tmp_path_factory.mktemp("peer"),
    )
    if subprocess.run([python, "-c", "import chakra"], capture_output=True, cwd=folder).returncode:
        pytest.skip("mlc-chakra is not installed; name a Python that has it in $CHAKRA_PYTHON")

    def run(*arguments):
        done = subprocess.run([python, *arguments], capture_output=True, text=True, cwd=folder)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def read(*paths):
        return ast.literal_eval(run("-c", CHAKRA_READER, *paths))

    def convert(path):
        run("-m", "chakra.src.converter.converter", "PyTorch", "--input", path, "--output", "c.et")
        return read("c.et")[0]

    return SimpleNamespace(read=read, convert=convert)


def test_chakra_reads_our_files_and_converts_our_json(chakra, job, linked):
    assert chakra.read(job.et(2)) == [(14, [[ALL_REDUCE, 400]])]
    assert chakra.convert(linked[1])[1] == [[ALL_REDUCE, 400]]


def test_chakra_agrees_on_dlrm(chakra, corpus, dlrm, tmp_path):
    assert [collectives for _, collectives in chakra.read(*dlrm)] == list(dlrm.values())
    pair = corpus / DLRM / "et_0.json.gz", corpus / DLRM / "kineto_0.json.gz"
    tracelake.link(*pair, tmp_path / "linked.json")
    assert chakra.convert(tmp_path / "linked.json") == (1935, next(iter(dlrm.values())))


def test_a_file_is_the_same_whatever_the_page_size(tmp_path, monkeypatch):
    warehouse = load(FIXTURES / "execution/et_cpu_nostep", tmp_path)
    [whole] = warehouse.chakra(tmp_path / "whole")
    monkeypatch.setattr(linked_graph, "PAGE_NODES", 56)  # Its 224 nodes fill four pages exactly.
    [paged] = warehouse.chakra(tmp_path / "paged")
    assert paged.read_bytes() == whole.read_bytes()
