"""Linking, dependencies and tensors: scenes worked out by hand, and the corpus's pairs."""

import json
from collections import Counter
from itertools import pairwise

import pytest

from tests.intake.test_execution import (
    FLAT,
    THREAD,
    listed,
    node,
    op,
    rows,
    tensor,
    write_execution,
)
from tests.support import kernel, launch, load, records, write_trace

NAMES = ["aten::linear", "aten::mm", "aten::relu"]
CHAIN = [node(3 + n, name) for n, name in enumerate(NAMES)]
BACKWARD = "autograd::engine::evaluate_function: MmBackward0"
ALL_REDUCE = {"Collective name": "allreduce", "In msg nelems": 100, "dtype": "Float"}


def chain(*, names=NAMES, rf_ids=(None,) * 3, external_ids=(None,) * 3, start_ns=0, **more):
    return [
        op(name, start_ns + 10 * n, start_ns + 10 * n + 5, rf_id=rf_id, external_id=other, **more)
        for n, (name, rf_id, other) in enumerate(zip(names, rf_ids, external_ids, strict=True))
    ]


# Graph ids: 0 root, 1 thread, 2 linear, 3 Memset, 4 mm, 5 gemm, 6 empty, 7 record_param_comms,
# 8 its kernel, 9 item, 10 add, 11 second thread, 12 backward, 13 add_.
GPU_STEP = (
    [
        node(4, "aten::mm", 3, inputs=[tensor(20)], outputs=[tensor(21)]),
        node(5, "aten::empty", 3),
        node(3, "aten::linear", inputs=[tensor(20)], outputs=[tensor(21)]),
        node(6, "record_param_comms", inputs=[listed(tensor(21, 100))]),
        node(7, "aten::item"),
        node(8, "aten::add"),
        node(9, THREAD, 1, rf_id=0, tid=2),
        node(10, BACKWARD, 9, tid=2),
        node(11, "aten::add_"),
    ],
    [
        op("aten::linear", 1_000, 20_000, rf_id=3),
        op("aten::mm", 2_000, 8_000, rf_id=4),
        launch(1, 3_000, 4_000),
        kernel("gemm", 5_000, 30_000, correlation=1),
        op("aten::empty", 9_000, 10_000, rf_id=5),
        launch(2, 11_000, 12_000, name="cudaMemsetAsync"),
        kernel("Memset (Device)", 31_000, 32_000, cat="gpu_memset", correlation=2),
        op("record_param_comms", 21_000, 24_000, rf_id=6, **ALL_REDUCE),
        launch(3, 22_000, 23_000, name="cuLaunchKernelEx"),
        kernel("ncclDevKernel_AllReduce_Sum_f32", 33_000, 40_000, stream=20, correlation=3),
        op("aten::item", 25_000, 45_000, rf_id=7),
        launch(4, 26_000, 41_000, name="cudaDeviceSynchronize"),
        op("aten::add", 46_000, 47_000, rf_id=8),
        op(BACKWARD, 50_000, 60_000, rf_id=10, tid=101),
        op("aten::add_", 61_000, 62_000, rf_id=11),
        kernel("launched_before_recording", 0, 500, stream=9, correlation=99),
    ],
)
FLOW = [
    node(4, "aten::mm", 3, inputs=[tensor(20)], outputs=[tensor(21)]),
    node(5, "aten::add_", 3, inputs=[tensor(21)], outputs=[tensor(21)]),
    node(3, "aten::linear", inputs=[tensor(20), ("<None>", [], "None")], outputs=[tensor(21)]),
    node(6, "aten::relu_", inputs=[tensor(21)], outputs=[tensor(21)]),
    node(7, "aten::ones", inputs=[([1, 2, 3, 4, 5, 6], [], "GenericList[Int]")]),
    node(8, "aten::view", inputs=[tensor(21)], outputs=[tensor(22, 2, storage=71)]),
    node(9, "aten::cat", inputs=[listed(tensor(21), tensor(22, 2, storage=71), tensor(21))]),
]
SCENES = {
    "gpu_step": GPU_STEP,
    "record_function_id": (CHAIN, chain(rf_ids=[3, 4, 5], external_ids=[5, 4, 3])),
    "external_id": (CHAIN, chain(external_ids=[3, 4, 5])),
    # The ids are shifted, the times tie, and only one file has the step.
    "thread_order": (
        [*CHAIN, node(6, THREAD, 1, rf_id=0, tid=2), node(7, BACKWARD, 6, tid=2)],
        [
            op("aten::relu", 0, 0, external_id=6),
            op("aten::mm", 0, 0, external_id=5),
            op("aten::linear", 0, 0, external_id=4),
            op(BACKWARD, 5, 9, external_id=90, tid=101),
            op("ProfilerStep#3", 0, 10, external_id=1, cat="user_annotation"),
        ],
    ),
    "other_names": (CHAIN, chain(names=["aten::linear", "a", "b"], rf_ids=[3, 4, 5])),
    "other_process": (CHAIN, chain(rf_ids=[3, 4, 5], pid=200)),
    "flow": (FLOW, chain()),
}


def write_pair(folder, rank, nodes, events, **options):
    write_execution(folder / f"et_rank{rank}.json", nodes, **options)
    write_trace(folder / f"kineto_{rank}.json", events, rank)
    return folder


def write_example(folder):
    write_pair(folder, 0, *GPU_STEP)
    return write_pair(folder, 1, *SCENES["flow"])


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """Each scene is a rank. The last two ranks have two profiling cycles each."""
    root = tmp_path_factory.mktemp("links")
    job, ranks = root / "job", [*SCENES, "cycles_by_id", "cycles_by_order"]
    for rank, (name, pair) in enumerate(SCENES.items()):
        write_pair(job, rank, *pair, **({"schema": FLAT} if name == "thread_order" else {}))
    for rank in (len(SCENES), len(SCENES) + 1):
        for cycle, name in enumerate("ba"):
            ids = [10 * cycle + n for n in (3, 4, 5)]
            stated = {"rf_ids": ids} if ranks[rank] == "cycles_by_id" else {}
            events = chain(start_ns=cycle * 10**9, pid=rank, **stated)
            write_trace(job / f"kineto_{rank}_{cycle}.json", events, rank)
            write_execution(job / f"{name}{rank}.json", list(map(node, ids, NAMES)), pid=rank)
    warehouse = load(job, root)

    def found(name, source, columns):
        query = f"SELECT {columns} FROM {source} WHERE rank = $rank ORDER BY ALL"
        return rows(warehouse, query, rank=ranks.index(name))

    return found


@pytest.mark.parametrize(
    ("method", "pairs"),
    [
        ("record_function_id", [(3, 0), (4, 1), (5, 2)]),
        ("external_id", [(3, 0), (4, 1), (5, 2)]),
        ("thread_order", [(3, 2), (4, 1), (5, 0), (7, 3)]),
    ],
)
def test_each_method_links_when_those_before_it_cannot(scene, method, pairs):
    found = scene(method, "execution_links", "node_id, event_id, method")
    assert found == [(*pair, method) for pair in pairs]


@pytest.mark.parametrize(
    ("name", "evidence"),
    [("other_names", "1 of 3 pairs have equal names"), ("other_process", "process 200")],
)
def test_files_that_do_not_belong_together_are_refused(scene, name, evidence):
    [(*counts, said)] = scene(name, "execution_coverage", "method, nodes, linked_nodes, evidence")
    assert counts == [None, 3, 0]
    assert evidence in said
    assert scene(name, "execution_links", "node_id") == []


@pytest.mark.parametrize("name", ["cycles_by_id", "cycles_by_order"])
def test_each_cycle_links_to_its_own_trace(scene, name):
    source = "execution_links JOIN sources USING (run, rank, trace_id)"
    found = scene(name, source, "node_id, path[-6]")
    assert found == [(3, "0"), (4, "0"), (5, "0"), (13, "1"), (14, "1"), (15, "1")]


def test_gpu_work_goes_to_the_innermost_node_that_is_still_running(scene):
    assert scene("gpu_step", "execution_gpu_links", "event_id, node_id, node_name") == [
        (3, 4, "aten::mm"),
        (6, 3, "aten::linear"),
        (9, 6, "record_param_comms"),
    ]
    columns = "nodes, linked_nodes, gpu_events, attached_gpu_events"
    assert scene("gpu_step", "execution_coverage", columns) == [(8, 8, 4, 3)]


def test_the_graph_puts_gpu_work_after_its_launcher(scene):
    assert scene("gpu_step", "execution_graph", "id, parent_id, is_gpu, self_ns")[:7] == [
        (0, 0, False, None),
        (1, 0, False, None),
        (2, 1, False, 19_000 - 6_000 - 1_000),
        (3, 2, True, 1_000),
        (4, 2, False, 6_000),
        (5, 4, True, 25_000),
        (6, 2, False, 1_000),
    ]


def test_dependencies(scene):
    edges = scene("gpu_step", "execution_dependencies", "kind, from_id, to_id")
    by_kind = {kind: [edge[1:] for edge in edges if edge[0] == kind] for kind, *_ in edges}
    thread = [0, 1, 2, 4, 6, 7, 9, 10, 13]
    assert by_kind.pop("order") == sorted([*pairwise(thread), (11, 12)])
    assert (2, 4) in by_kind.pop("control")
    assert by_kind == {
        "launch": [(2, 3), (4, 5), (7, 8)],
        "stream": [(5, 3)],
        "host_wait": [(3, 10), (8, 10)],  # The last work of each stream.
        "hand_off": [(10, 12), (12, 13)],
    }


def test_tensors_are_found_inside_lists_and_numbers_are_not_taken_for_one(scene):
    columns = "node_id, position, tensor_id, storage_id, size_bytes, dtype, device_name"
    assert scene("flow", "(FROM execution_tensors WHERE node_id IN (7, 9))", columns) == [
        (9, 0, 21, 71, 24, "float", "cuda:0"),
        (9, 1, 22, 71, 8, "float", "cuda:0"),
        (9, 2, 21, 71, 24, "float", "cuda:0"),
    ]


def test_a_tensor_comes_from_the_last_node_to_return_it(scene):
    assert scene("flow", "tensor_edges", "consumer_id, producer_id, tensor_id, size_bytes") == [
        (5, 4, 21, 24),  # Not from their parent, which has yet to return.
        (6, 3, 21, 24),
        (8, 6, 21, 24),  # An in-place operator takes over.
        (9, 6, 21, 24),
        (9, 8, 22, 8),
    ]


METHODS = {
    "Record function id": "record_function_id",
    "External id": "external_id",
    "per-thread order": "thread_order",
    None: None,
}


def test_every_pair_in_the_corpus_gives_its_reference_counts(corpus, tmp_path):
    expected = {}
    for path in sorted(corpus.glob("*/execution/*/expected.json")):
        if ranks := json.loads(path.read_text()).get("ranks"):
            files = [*path.parent.glob("et_*.gz"), *path.parent.glob("kineto_*.gz")]
            warehouse = load(files, tmp_path, run=path.parent.name)
            expected |= {(path.parent.name, r["rank"]): r["reference"] for r in ranks}
    coverage = {(r["run"], r["rank"]): r for r in records(warehouse.sql("FROM execution_coverage"))}
    attached = rows(warehouse, "SELECT (run, rank), node_name FROM execution_gpu_links")
    assert coverage.keys() == expected.keys()
    for key, reference in expected.items():
        row = coverage[key]
        assert row["method"] == METHODS[reference["link_method"]], key
        assert row["nodes"] == reference["host_operator_nodes"], key
        assert row["linked_nodes"] == reference["linked_host_nodes"], key
        assert row["attached_gpu_events"] == reference["gpu_ops_attached"], key
        parents = Counter(name for place, name in attached if place == key)
        assert parents == reference.get("gpu_ops_by_parent_name", {}), key
        if row["method"]:
            assert row["gpu_events"] == reference["gpu_events"], key
        else:
            join = reference["external_id_join"]
            assert f"{join['names_equal']} of {join['hits']} pairs" in row["evidence"], key
    assert [coverage["et_param_dlrm_8rank", r]["linked_nodes"] for r in range(8)] == [1672] * 8
