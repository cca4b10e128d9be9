"""Where GPU time goes: rows worked out by hand, then random traces against naive oracles."""

from collections import Counter
from statistics import median

import pytest

from tests.sql.analyses.test_host import SCENES as HOST_SCENES
from tests.sql.analyses.test_launches import SCENES as LAUNCH_SCENES
from tests.sql.scenes import KINDS, covered, grouped, in_scenes, length, random_ranks
from tests.support import kernel, launch, load_ranks, span, step, write_trace


def frame(name, start_ns, end_ns):
    return span("python_function", name, start_ns, end_ns)


def matmul(start_ns, rows):
    shapes = {"Input Dims": [[rows, 4], [4, 8]], "Input type": ["float", "float"]}
    return span("cpu_op", "aten::mm", start_ns, start_ns + 10, **shapes)


def configured(start_ns, end_ns, percent, blocks, registers):
    config = {
        "est. achieved occupancy %": percent,
        "blocks per SM": blocks,
        "warps per SM": 4 * blocks,
        "registers per thread": registers,
        "shared memory": 1024,
    }
    return kernel("gemm", start_ns, end_ns, **config)


SCENES = {
    "overlaps": [
        kernel("gemm", 100, 200),
        kernel("ncclKernel_AllReduce", 170, 240, stream=8),
        kernel("Memcpy HtoD", 190, 260, stream=9, cat="gpu_memcpy"),
        kernel("gemm", 280, 300),
        kernel("gemm", 100, 110, device=1),
    ],
    "model": [
        step(1, 100, 200),
        step(2, 200, 300),
        span("user_annotation", "forward", 101, 150),
        frame("nn.Module: Net_0", 102, 149),
        frame("net.py(3): forward", 103, 148),
        matmul(110, 2),
        launch(1, 112, 114),
        span("user_annotation", "attention", 120, 140),
        frame("nn.Module: Linear_0", 121, 139),
        frame("<built-in function linear>", 122, 138),
        matmul(125, 16),
        launch(2, 127, 129),
        launch(3, 210, 216, name="cudaGraphLaunch"),
        launch(4, 220, 222),
        kernel("gemm", 400, 410, correlation=1),
        kernel("gemm", 405, 445, correlation=2, stream=8),
        kernel("relu", 450, 453, correlation=3),
        kernel("gemm", 453, 475, correlation=3),
        kernel("relu", 480, 485, correlation=4),
        kernel("gemm", 490, 510, correlation=99),
    ],
    "backward": [
        step(1, 100, 300),
        span("user_annotation", "backward", 110, 200),
        span("cpu_op", "autograd::engine::evaluate_function: MmBackward0", 120, 150, tid=101),
        launch(1, 125, 130, tid=101),
        kernel("gemm", 400, 430, correlation=1),
    ],
    "occupancy": [
        configured(100, 130, 100, 8, 32),
        configured(140, 150, 20, 4, 64),
        kernel("no_estimate", 160, 170),
    ],
}
rows = in_scenes(SCENES)
cases = random_ranks()


def write_example(folder):
    """A run in which every GPU, launch and host analysis has rows."""
    scenes = [SCENES["model"], SCENES["occupancy"], HOST_SCENES["training"], LAUNCH_SCENES["syncs"]]
    for rank, events in enumerate(scenes):
        write_trace(folder / f"rank{rank}.json", events, rank, cuda_driver_version=12080)
    return folder


def test_kinds_overlap_only_on_one_device(rows):
    assert dict(rows("overlaps", "kind_overlaps", "kinds, total_ns")) == {
        "compute": 70 + 20 + 10,
        "compute+comm": 20,
        "compute+comm+memory": 10,
        "comm+memory": 40,
        "memory": 20,
    }


def test_a_stream_is_measured_against_its_own_device(rows):
    assert rows("overlaps", "stream_utilisation", "device, stream, busy_ns, busy_frac") == [
        (0, 7, 120, 0.6),
        (0, 8, 70, 0.35),
        (0, 9, 70, 0.35),
        (1, 7, 10, 1.0),
    ]


def test_time_with_no_operator_keeps_its_rows(rows):
    columns = "op_name, kernels, total_ns, busy_ns, total_frac"
    assert rows("model", "gpu_time_by_operator", columns) == [
        ("aten::mm", 2, 50, 45, 0.5),
        ("(graph replay)", 2, 25, 25, 0.25),
        ("(launch not recorded)", 1, 20, 20, 0.2),
        ("(no operator)", 1, 5, 5, 0.05),
    ]


def test_shapes_split_an_operator(rows):
    assert rows("model", "gpu_time_by_shape", "op_name, input_dims, input_types, total_ns") == [
        ("aten::mm", "[[16,4],[4,8]]", '["float","float"]', 40),
        ("(graph replay)", None, None, 25),
        ("(launch not recorded)", None, None, 20),
        ("aten::mm", "[[2,4],[4,8]]", '["float","float"]', 10),
        ("(no operator)", None, None, 5),
    ]
    assert rows("backward", "gpu_time_by_shape", "*") == []


def test_annotations_are_followed_through_the_launch(rows):
    columns = "annotation, total_ns, busy_ns, self_ns, self_frac"
    assert rows("model", "gpu_time_by_annotation", columns) == [
        ("forward", 50, 45, 10, 0.1),
        (None, 50, 50, 50, 0.5),
        ("attention", 40, 40, 40, 0.4),
    ]
    assert rows("backward", "gpu_time_by_annotation", columns) == [("backward", 30, 30, 30, 1.0)]


def test_modules_and_functions_each_have_an_innermost(rows):
    assert rows("model", "gpu_time_by_frame", "frame, is_module, total_ns, self_ns") == [
        ("nn.Module: Net_0", True, 50, 10),
        ("nn.Module: Linear_0", True, 40, 40),
        ("net.py(3): forward", False, 50, 50),
    ]


def test_short_kernels_share_a_graph_launch(rows):
    columns = "name, calls, calls_frac, total_ns, launch_ns"
    found = rows("model", "short_kernels", columns, short_kernel_ns=10)
    assert found == [("relu", 2, pytest.approx(2 / 6), 8, 6 // 2 + 2)]


def test_occupancy_is_weighted_by_duration(rows):
    found = rows("occupancy", "occupancy", "* EXCLUDE (run, rank)")
    assert found == [("gemm", 2, 40, 0.8, 7.0, 28.0, 64, 1024)]


def test_kind_overlaps(cases):
    for trace, found in cases("kind_overlaps"):
        expected = Counter()
        for work in grouped(trace.work, "device").values():
            running = {k: covered(w for w in work if w.kind == k) for k in KINDS.values()}
            for moment in covered(work):
                expected["+".join(k for k in running if moment in running[k])] += 1
        assert {row.kinds: row.total_ns for row in found} == expected


def test_stream_utilisation(cases):
    for trace, found in cases("stream_utilisation"):
        expected = {}
        for (device, stream), work in grouped(trace.work, "device", "stream").items():
            gpu = [w for w in trace.work if w.device == device]
            span_ns = max(w.end for w in gpu) - min(w.start for w in gpu)
            comm = covered(w for w in work if w.kind == "comm")
            expected[device, stream] = len(covered(work)) / span_ns, len(comm)
        assert {(r.device, r.stream): (r.busy_frac, r.comm_ns) for r in found} == expected


def test_kernel_spread(cases):
    totals = {}
    for rank, trace in enumerate(cases.traces):
        for (name,), work in grouped(trace.work, "name").items():
            totals.setdefault(name, {})[rank] = length(work)
    columns = "name, (rank_count, median_ns, spread_ns, slowest_rank, fastest_rank)"
    assert dict(cases.warehouse.analysis("kernel_spread").select(columns).fetchall()) == {
        name: (
            len(by_rank),
            median(by_rank.values()),
            max(by_rank.values()) - min(by_rank.values()),
            max(by_rank, key=by_rank.get),
            min(by_rank, key=by_rank.get),
        )
        for name, by_rank in totals.items()
    }


def totals(work):
    return len(work), length(work), len(covered(work))


@pytest.mark.parametrize("steps", [None, [2]])
def test_time_by_operator(cases, steps):
    for trace, found in cases("gpu_time_by_operator", steps=steps):
        work = [w for w in trace.work if not steps or w.step in steps]
        expected = {name: totals(group) for (name,), group in grouped(work, "op_name").items()}
        assert {r.op_name: (r.kernels, r.total_ns, r.busy_ns) for r in found} == expected


def test_time_by_shape(cases):
    for trace, found in cases("gpu_time_by_shape"):
        groups = grouped(trace.work, "op_name", "input_dims")
        expected = {key: totals(group) for key, group in groups.items()}
        is_recorded = any(w.input_dims for w in trace.work)
        ours = {(r.op_name, r.input_dims): (r.kernels, r.total_ns, r.busy_ns) for r in found}
        assert ours == (expected if is_recorded else {})


@pytest.mark.parametrize(
    ("analysis", "column", "category"),
    [
        ("gpu_time_by_annotation", "annotation", "user_annotation"),
        ("gpu_time_by_frame", "frame", "python_function"),
    ],
)
def test_time_under_spans(cases, analysis, column, category):
    for trace, found in cases(analysis):
        under, own = {}, Counter()
        for w in trace.work:
            names = [s.name for s in w.ancestors if s.category == category]
            names = names or ([None] if column == "annotation" else [])
            for name in set(names):
                under.setdefault(name, []).append(w)
            for name in names[-1:]:
                own[name] += length([w])
        expected = {name: (*totals(work), own[name]) for name, work in under.items()}
        ours = {getattr(r, column): (r.kernels, r.total_ns, r.busy_ns, r.self_ns) for r in found}
        assert ours == expected


def test_short_kernels(cases):
    for trace, found in cases("short_kernels", short_kernel_ns=6):
        compute = [w for w in trace.work if w.kind == "compute"]
        short = grouped((w for w in compute if length([w]) < 6), "name")
        assert {r.name: (r.calls_frac, r.total_ns) for r in found} == {
            name: (len(work) / len(compute), length(work)) for (name,), work in short.items()
        }


def test_occupancy(cases):
    for trace, found in cases("occupancy"):
        expected = {}
        for (name,), work in grouped(trace.work, "name").items():
            each = [w.occupancy for w in work for _ in range(max(length([w]), 1))]
            expected[name] = sum(each) / len(each) / 100
        assert {row.name: row.occupancy_frac for row in found} == pytest.approx(expected)


@pytest.mark.parametrize(("shared_bytes", "occupancy"), [(200_000, None), (0, 0)])
def test_an_estimate_that_the_profiler_gave_up_on_is_unknown(shared_bytes, occupancy, tmp_path):
    stated = {"est. achieved occupancy %": 0, "shared memory": shared_bytes}
    found = load_ranks(tmp_path, [kernel("gemm", 0, 9, **stated)]).analysis("occupancy")
    assert found.select("occupancy_frac").fetchall() == [(occupancy,)]
