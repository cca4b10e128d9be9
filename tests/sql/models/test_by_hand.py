"""Models and analyses on rows that can be worked out by hand. Each scene is one rank."""

import pytest

from tests.support import BASE_NS, kernel, launch, load, load_ranks, span, step, write_trace


def label(name, start_ns, end_ns):
    return span("user_annotation", name, start_ns, end_ns)


def arrow(phase, flow_id, at_us, tid):
    return {"ph": phase, "cat": "ac2g", "id": flow_id, "pid": 1, "tid": tid, "ts": at_us}


SCENES = {
    "nesting": [
        span("cpu_op", "twin", 100, 200),
        label("outer", 100, 200),
        span("cpu_op", "left", 110, 150),
        span("cpu_op", "crossing", 140, 170),
        span("cpu_op", "point", 160, 160),
        span("cpu_op", "elsewhere", 120, 130, tid=101),
    ],
    "launches": [
        step(5, 100, 200),
        step(6, 200, 300),
        label("forward", 105, 190),
        span("cpu_op", "aten::linear", 110, 150),
        span("cpu_op", "aten::mm", 115, 145),
        launch(1, 120, 130),
        launch(2, 210, 220, name="cudaGraphLaunch"),
        kernel("backlog", 110, 120, correlation=90),
        kernel("late", 205, 215, correlation=1),
        kernel("orphan", 230, 240, correlation=91),
        kernel("graph_a", 250, 260, correlation=2),
        kernel("graph_b", 310, 320, correlation=2),
        kernel("outside", 330, 340, correlation=92),
        kernel("other_stream", 110, 120, stream=8, correlation=93),
    ],
    "vllm": [
        label("execute_context_1(8)_generation_0(0)", 100, 200),
        label("execute_new_0_generation_1", 110, 190),
        label("execute_context_0(0)_generation_1(1)", 200, 260),
    ],
    "sglang": [label("step[DECODE bs=4]", 100, 150), label("steps", 160, 170)],
    "both_markers": [step(9, 100, 300), label("step[DECODE bs=4]", 110, 150)],
    "unmarked": [span("cpu_op", "op", 100, 150), kernel("k", 140, 190)],
    "breakdown": [
        kernel("gemm", 1000, 1100),
        kernel("gemm", 1010, 1020, stream=8),
        kernel("ncclKernel_AllReduce", 1080, 1130, stream=9),
        kernel("Memcpy HtoD", 1150, 1200, cat="gpu_memcpy"),
        kernel("event_wait", 1200, 1250, cat="mtia_ccp_events"),
        kernel("gemm", 1000, 1040, device=1),
    ],
    "idle": [
        kernel("first", 1_000, 10_000),
        launch(1, 15_000, 16_000),
        kernel("launched_late", 17_000, 20_000, correlation=1),
        launch(2, 16_000, 16_500),
        kernel("producer", 30_000, 69_000, stream=8),
        kernel("consumer", 70_000, 80_000, correlation=2),
        launch(3, 16_500, 17_000),
        kernel("instant", 140_000, 140_000, correlation=3),
        kernel("unlaunched", 210_000, 220_000),
    ],
    "kinds": [
        kernel("RCCL_AllGather", 100, 110),
        kernel("vllm::cross_device_reduce_1stage", 110, 120),
        kernel("nccl copy", 120, 130, cat="gpu_memcpy"),
        kernel("dma_request", 130, 140, cat="mtia_ccp_events"),
        kernel("dma_request", 140, 150),
        kernel("my_exchange", 150, 160),
        kernel("nccl_scale", 160, 170),
    ],
    "tracks": [
        span("cpu_op", "op", 100, 150),
        arrow("s", 1, 1, tid=100),
        arrow("f", 1, 2, tid=7),
        arrow("f", 2, 3, tid=7),
        arrow("s", 3, 4, tid=100),
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": 100, "args": {"name": "main"}},
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": 100, "args": {"name": "renamed"}},
        {"ph": "M", "name": "process_name", "pid": 1, "tid": 0, "args": {"name": "python"}},
    ],
}


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    rules = {"exchange$": "comm", "^nccl_scale": "compute"}
    wh = load_ranks(tmp_path_factory.mktemp("scenes"), *SCENES.values(), kernel_rules=rules)

    def rows(scene, name, columns, **options):
        relation = wh.analysis(name, ranks=list(SCENES).index(scene), **options)
        return relation.select(columns).fetchall()

    return rows


def test_nesting_survives_ties_and_crossing_spans(ask):
    assert ask("nesting", "host_events", "name, parent_id, depth, self_ns") == [
        ("outer", None, 0, 0),
        ("twin", 1, 1, 40),
        ("left", 0, 2, 40),
        ("elsewhere", None, 0, 10),
        ("crossing", 0, 2, 30),
        ("point", 3, 3, 0),
    ]


def test_gpu_events_take_their_launch_operator_and_step(ask):
    assert ask("launches", "gpu_events", "name, launch_id, op_name, annotation, step") == [
        ("backlog", None, None, None, None),
        ("other_stream", None, None, None, 5),
        ("late", 5, "aten::mm", "forward", 5),
        ("orphan", None, None, None, 6),
        ("graph_a", 6, None, None, 6),
        ("graph_b", 6, None, None, 6),
        ("outside", None, None, None, None),
    ]


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        ("launches", [(5, 100, 105, "profiler_step"), (6, 100, 90, "profiler_step")]),
        ("vllm", [(0, 100, None, "annotation"), (1, 60, None, "annotation")]),
        ("sglang", [(0, 50, None, "annotation")]),
        ("both_markers", [(9, 200, None, "profiler_step")]),
        ("unmarked", [(0, 90, 50, "whole_trace")]),
    ],
)
def test_steps_come_from_the_best_marker(ask, scene, expected):
    assert ask(scene, "steps", "step, duration_ns, gpu_span_ns, source") == expected


def test_a_chosen_marker_beats_the_profilers(tmp_path):
    events = [step(3, 100, 400), label("turn a", 110, 200), label("turn b", 200, 350)]
    wh = load_ranks(tmp_path, events, [step(3, 100, 400)], step_annotation="turn *")
    assert wh.analysis("steps").select("rank, step, name").fetchall() == [
        (0, 0, "turn a"),
        (0, 1, "turn b"),
        (1, 3, "ProfilerStep#3"),
    ]


def test_breakdown_and_overlap_are_unions_for_each_device(ask):
    times = "device, span_ns, busy_ns, idle_ns, compute_ns, comm_ns, exposed_comm_ns, memory_ns"
    expected = [(0, 250, 180, 70, 100, 50, 30, 50), (1, 40, 40, 0, 40, 0, 0, 0)]
    assert ask("breakdown", "temporal_breakdown", times) == expected
    assert ask("breakdown", "step_breakdown", times) == expected
    overlap = ask("breakdown", "comm_overlap", "overlapped_ns, overlap_frac")
    assert overlap == [(20, 0.4), (0, None)]


def test_chosen_steps_narrow_an_analysis(ask):
    assert ask("launches", "temporal_breakdown", "span_ns, busy_ns", steps=[6]) == [(90, 30)]
    assert ask("launches", "kernel_stats", "name", steps=5) == [("late",), ("other_stream",)]


def test_kernel_stats(ask):
    columns = "name, calls, total_ns, total_frac, mean_ns, min_ns, max_ns, p50_ns, p99_ns"
    gemm = ask("breakdown", "kernel_stats", columns)[0]
    assert gemm == ("gemm", 3, 150, 0.5, 50, 10, 100, 40, pytest.approx(98.8))


def test_each_gap_is_split_by_cause(ask):
    assert dict(ask("idle", "idle_time", "cause, idle_ns")) == {
        "host_wait": 5_000,
        "kernel_wait": 2_000,
        "stream_wait": 50_000,
        "other": 60_000,
        "unknown": 70_000,
    }
    patient = ask("idle", "idle_time", "cause, idle_ns", short_gap_ns=70_001)
    assert dict(patient) == {"host_wait": 5_000, "kernel_wait": 182_000}


def test_the_idle_overview_counts_work_with_no_stream(tmp_path):
    events = [kernel("a", 100, 110, stream=-1), kernel("b", 120, 130, stream=-1)]
    overview = load_ranks(tmp_path, events).analysis("_idle_overview")
    assert overview.select("cause, cause_frac").fetchall() == [("kernel_wait", 1)]


def test_the_first_matching_rule_gives_the_kind(ask):
    kinds = [kind for (kind,) in ask("kinds", "gpu_events", "kind")]
    assert kinds == ["comm", "comm", "memory", "memory", "compute", "comm", "compute"]


def test_flows_keep_lone_ends(ask):
    flows = ask("tracks", "flows", f"flow_id, start_ns - {BASE_NS}, end_ns - {BASE_NS}")
    assert sorted(flows) == [("1", 1000, 2000), ("2", None, 3000), ("3", 4000, None)]


def test_a_thread_keeps_its_first_name(ask):
    assert ask("tracks", "threads", "tid, name, process_name") == [("100", "main", "python")]


def test_process_groups_in_every_spelling(tmp_path):
    spellings = [[0, 2], "[1, 3]", [], "[0, 1, ..., 9]"]
    groups = [{"pg_name": str(i), "pg_size": 2, "ranks": r} for i, r in enumerate(spellings)]
    info = {"rank": 0, "pg_config": groups}
    path = write_trace(tmp_path / "t.json", [step(1, 100, 200)], distributedInfo=info)
    ranks = load(path, tmp_path).analysis("process_groups").select("ranks").fetchall()
    assert ranks == [([0, 2],), ([1, 3],), ([0, 1],), (None,)]


@pytest.mark.parametrize(
    "traces",  # Each is rank, step number, start in seconds, and the capture it belongs to.
    [
        pytest.param([(0, 1, 1, 0), (1, 1, 500, 0)], id="shared steps, clocks far apart"),
        pytest.param([(0, 1, 1, 0), (0, 2, 9, 1), (1, 2, 9, 1)], id="later steps"),
        pytest.param([(0, 1, 1, 0), (0, 1, 9, 1), (1, 1, 9, 1)], id="restart, a file missing"),
        pytest.param([(0, None, 1, 0), (1, None, 1, 0), (2, None, 9, 1)], id="no steps"),
    ],
)
def test_traces_recorded_together_share_a_capture(tmp_path, traces):
    for index, (rank, number, second, _) in enumerate(traces):
        times = second * 10**9, (second + 1) * 10**9
        event = label("work", *times) if number is None else step(number, *times)
        write_trace(tmp_path / "job" / f"t{index}.json", [event], rank)
    found = load(tmp_path / "job", tmp_path).sql("SELECT capture FROM traces ORDER BY path")
    assert found.fetchall() == [(trace[-1],) for trace in traces]
