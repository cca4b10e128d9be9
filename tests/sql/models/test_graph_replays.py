"""Kernels of a graph's replay get the operator, shapes and module that recorded them."""

from random import Random

import pytest

from fixtures.serving_job import LAYER, WIDTH, Server, decode, prefill
from tests.support import kernel, launch, load, load_ranks, records, span
from tracelake.runtime import duck

OPERATORS = {name: operator for _, operator, name, *_ in LAYER}
MODULES = {name: module for module, _, name, *_ in LAYER}


@pytest.mark.parametrize("names_kernels", [False, True])
@pytest.mark.parametrize("is_piecewise", [False, True])
def test_every_kernel_of_every_batch_size(tmp_path, is_piecewise, names_kernels):
    random = Random(2 * is_piecewise + names_kernels)
    requests = [random.choice([1, 3, 8, 27, 32]) for _ in range(5)] + [2, 30]
    server = Server(
        (prefill(100), *map(decode, requests)),
        layers=4,
        captured_sizes=(32, 8),
        is_piecewise=is_piecewise,
        names_kernels=names_kernels,
    )
    wh = load(server.write(tmp_path / "job"), tmp_path)
    assert dict(wh.sql("SELECT DISTINCT name, op_name FROM gpu_events").fetchall()) == OPERATORS
    assert wh.analysis("graph_replays").select("unaligned_kernels, shaped_frac").fetchall() == [
        (0, 1)
    ]
    assert wh.sql("SELECT count(*) FROM steps").fetchall() == [(8,)]

    small = sum(count <= 8 for count in requests)
    shapes = wh.analysis("roofline", phase="decode").select("input_dims, calls")
    assert dict(shapes.fetchall()) == {
        f"[[{rows},{WIDTH}],[{WIDTH},{factor * WIDTH}]]": 4 * steps
        for rows, steps in ((8, small), (32, len(requests) - small))
        for factor in (3, 8)
    }
    times = wh.analysis("kernel_stats", phase="decode").select("name, total_ns").fetchall()
    modules = wh.analysis("gpu_time_by_module", phase="decode").select(
        "module, instances, forward_ns"
    )
    assert sorted(modules.fetchall()) == sorted((MODULES[name], 4, ns) for name, ns in times)
    # Each layer keeps its own kernels, though its pieces look alike.
    frames = wh.analysis("gpu_time_by_frame", phase="decode").select("kernels")
    assert frames.fetchall() == [(len(requests),)] * 16


def test_the_capture_of_another_batch_size_gives_operators_but_no_shapes(tmp_path):
    wh = load(Server((decode(3),), captured_sizes=(32,)).write(tmp_path / "job"), tmp_path)
    assert wh.analysis("graph_replays").select("aligned_frac, shaped_frac").fetchall() == [(1, 0)]
    assert wh.analysis("roofline").fetchall() == []
    assert wh.analysis("problems").fetchall() == []


def test_whatif_reaches_a_replay_through_its_operators(tmp_path):
    wh = load(Server((decode(8),) * 2, captured_sizes=(8,)).write(tmp_path / "job"), tmp_path)
    by_operator, by_kernel = (wh.whatif(name).fetchall()[1] for name in ("aten::mm=0", "gemm*=0"))
    assert by_operator == by_kernel
    assert by_kernel[4] < by_kernel[3] / 2


def test_without_a_capture_a_note_says_how_to_record_one(tmp_path):
    wh = load(Server((decode(8),)).write(tmp_path / "job"), tmp_path)
    [note] = records(wh.findings().filter("code = 'graph_replay'"))
    assert note["title"].startswith("100% of GPU time is in graph replays without operators")
    assert "record_shapes=True" in note["advice"]


def captured_and_replayed(operators, kernels, *, has_launches=True):
    events = [launch(1, 0, 5, name="cudaStreamBeginCapture")]
    for n, name in enumerate(operators, 1):
        events.append(span("cpu_op", f"aten::{name}", 10 * n, 10 * n + 8))
        events += [launch(10 + n, 10 * n + 1, 10 * n + 2)] * has_launches
    events += [
        launch(2, 500, 505, name="cudaStreamEndCapture"),
        launch(3, 600, 605, name="cudaGraphLaunch"),
    ]
    for name, start, stream in kernels:
        events.append(kernel(name, 1000 + start, 1010 + start, stream=stream, correlation=3))
    return events


def in_turn(*names):
    return [(name, 10 * n, 7) for n, name in enumerate(names)]


def test_what_does_not_align_is_left_out_and_counted(tmp_path):
    operators = ["mm", "softmax", "addmm", "relu"]
    beside = [("gemm", 0, 7), ("softmax", 10, 7), ("gemm", 15, 8), ("relu", 30, 7)]
    scenes = [
        (operators, in_turn("gemm", "softmax", "gemm", "relu"), True, operators),
        (operators, in_turn("softmax", "gemm", "relu", "relu"), True, [None] * 4),
        (
            operators,
            in_turn("gemm", "softmax", "fill", "gemm", "relu"),
            True,
            ["mm", None, None, "addmm", None],
        ),
        (operators, in_turn("gemm", "softmax", "gemm", "relu"), False, ["mm", None, "addmm", None]),
        (operators, beside, True, ["mm", None, None, "relu"]),
    ]
    ranks = [captured_and_replayed(ops, work, has_launches=has) for ops, work, has, _ in scenes]
    wh = load_ranks(tmp_path, *ranks)
    found = wh.sql(
        "SELECT list(op_name[7:] ORDER BY start_ns) FROM gpu_events GROUP BY rank ORDER BY rank"
    )
    assert [names for (names,) in found.fetchall()] == [scene[-1] for scene in scenes]
    counts = wh.analysis("graph_replays").select("unaligned_kernels").fetchall()
    assert counts == [(scene[-1].count(None),) for scene in scenes]


def test_a_real_cuda_capture_without_launch_records(corpus, tmp_path):
    wh = load(corpus / "public/kineto/cuda_graph_with_stack/cudagraph_mwe.json.gz", tmp_path)
    products = wh.analysis("gpu_time_by_operator").filter("op_name = 'aten::mm'")
    assert products.select("kernels").fetchall() == [(11 + 20 * 11,)]


@pytest.mark.parametrize(
    ("name", "size"),
    [("bs_32_rank0", 32), ("DecodeCudaGraphRunner_bs_32_dense_rank0", 32), ("jobs_32_rank0", None)],
)
def test_a_files_name_gives_the_size_of_its_graph(name, size):
    cursor = duck.cursor(duck.connect(), duck.macros_of("vocabulary/_serving"))
    assert cursor.execute("SELECT _filed_graph_size(?)", [f"a/{name}.json"]).fetchall() == [(size,)]
