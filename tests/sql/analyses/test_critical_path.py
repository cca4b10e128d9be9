"""The critical path and slack: by hand, on simulated jobs and on real traces."""

from collections import Counter

import pytest

from tests.graphs.jobs import (
    PAIRS,
    SIMULATED,
    Cases,
    call,
    corpus_traces,
    gpu,
    label,
    load_traces,
    marker,
    nccl,
    operator,
    pick,
    recorded_job,
    simulated_job,
)
from tests.support import records

BLOCKING_CALLS = [
    f"{api}{what}Synchronize" for api in ("cuda", "hip") for what in ("Stream", "Device", "Event")
]
WITH_SYNC_RECORDS = ("alexnet", "cuda_event_sync", "cuda_event_sync_multi_stream", "simple_add")


def one_kernel(blocking_call="cudaStreamSynchronize", start=170):
    return [
        label("forward", 50, 250),
        operator("aten::mm", 100, 200),
        call("hipLaunchKernel" if "hip" in blocking_call else "cudaLaunchKernel", 150, 160, 1),
        gpu("gemm", start, 700, correlation=1),
        call(blocking_call, 300, 710),
    ]


def reducing(compute_end):
    return [
        marker(0, 920),
        call("cudaLaunchKernel", 0, 5, 1),
        gpu("gemm", 10, compute_end, correlation=1),
        call("cudaLaunchKernel", 20, 25, 2),
        nccl(compute_end, 900, Seq=1, correlation=2),
        call("cudaStreamSynchronize", 30, 910),
    ]


CASES = {name: [[marker(0, 1000), *one_kernel(name)]] for name in BLOCKING_CALLS} | {
    "late": [[marker(0, 1000), *one_kernel(start=400)]],
    "copy": [
        [
            marker(0, 500),
            call("hipMemcpyWithStream", 0, 500, 1),
            gpu("Memcpy DtoH", 20, 490, cat="gpu_memcpy", correlation=1),
        ]
    ],
    "graph": [
        [
            marker(0, 100),
            call("cudaGraphLaunch", 0, 30, 1),
            gpu("first", 20, 300, correlation=1),
            gpu("short", 301, 350, correlation=1),
            gpu("long", 302, 600, correlation=1, stream=8),
            gpu("last", 602, 900, correlation=1),
        ]
    ],
    "two_ranks": [reducing(300), reducing(800)],
    "overrun": [
        [
            marker(0, 100),
            call("cudaLaunchKernel", 10, 20, 1),
            gpu("first", 30, 400, correlation=1),
            marker(100, 200, 2),
            call("cudaLaunchKernel", 110, 120, 2),
            gpu("second", 400, 900, correlation=2),
        ]
    ],
    "cpu_only": [[marker(0, 100), operator("aten::linear", 10, 90), operator("aten::mm", 20, 70)]],
    "gpu_only": [[gpu("first", 0, 100), gpu("aside", 10, 50, stream=8), gpu("second", 300, 400)]],
    "no_steps": [one_kernel()],
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return Cases(tmp_path_factory.mktemp("paths"), CASES)


@pytest.mark.parametrize("blocking_call", BLOCKING_CALLS)
def test_the_path_goes_to_the_gpu_and_back(cases, blocking_call):
    rows = cases.rows(blocking_call, "critical_path")
    assert pick(rows, "end bound_by name annotation is_inferred") == [
        (50, "untraced", None, None, False),
        (100, "host", "forward", "forward", False),
        (150, "host", "aten::mm", "forward", False),
        (170, "launch", "gemm", "forward", False),
        (700, "gpu_compute", "gemm", "forward", False),
        (710, "host", blocking_call, None, True),
        (1000, "untraced", None, None, False),
    ]


def test_a_delay_beyond_the_launch_latency_is_a_gap(cases):
    def delays(**parameters):
        rows = cases.rows("late", "critical_path", **parameters)
        return [row for row in pick(rows, "bound_by start end") if row[0] in ("launch", "gap")]

    assert delays() == [("launch", 150, 200), ("gap", 200, 400)]
    assert delays(launch_latency_ns=10**6) == [("launch", 150, 400)]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("copy", "launch 20, gpu_memory 490, host 500"),
        (
            "graph",
            "launch 20, gpu_compute 300, launch 302, gpu_compute 600, launch 602, gpu_compute 900",
        ),
        ("cpu_only", "untraced 10, host 20, host 70, host 90, untraced 100"),
        ("gpu_only", "gpu_compute 100, gap 300, gpu_compute 400"),
        ("no_steps", "host 100, host 150, launch 170, gpu_compute 700, host 710"),
    ],
)
def test_causes_and_where_each_ends(cases, case, expected):
    rows = cases.rows(case, "critical_path")
    assert ", ".join(f"{row['bound_by']} {row['end']:g}" for row in rows) == expected


def test_the_path_hops_to_the_last_arrival(cases):
    assert pick(cases.rows("two_ranks", "critical_path"), "rank bound_by start end")[:3] == [
        (1, "launch", 0, 10),
        (1, "gpu_compute", 10, 800),
        (1, "communication", 800, 900),
    ]


def test_a_step_ends_with_its_gpu_work_and_the_next_begins_there(cases):
    steps = pick(cases.rows("overrun", "job_steps"), "start end is_first is_typical")
    assert steps == [(0, 400, True, False), (400, 900, False, True)]


def test_any_annotation_can_be_the_step(cases):
    rows = cases.rows("late", "critical_path", step_annotation="forw*")
    assert pick(rows, "start end bound_by") == [
        (50, 100, "untraced"),
        (100, 150, "host"),
        (150, 200, "launch"),
        (200, 400, "gap"),
        (400, 700, "gpu_compute"),
    ]


def test_slack_is_how_much_longer_an_event_could_take(cases):
    ranks = pick(cases.rows("two_ranks", "slack"), "rank name slack")
    assert [row for row in ranks if row[1] == "gemm"] == [(0, "gemm", 500), (1, "gemm", 0)]
    graph = dict(pick(cases.rows("graph", "slack"), "name slack"))
    assert [graph[name] for name in ("first", "short", "long", "last")] == [0, 250, 0, 0]
    host = dict(pick(cases.rows("late", "slack"), "name slack"))
    assert (host["aten::mm"], host["forward"]) == (0, 0)


@pytest.mark.parametrize("summary", ["cause", "rank", "operator", "annotation"])
def test_each_summary_adds_up_to_the_typical_steps(simulated, summary):
    result, wh = simulated
    typical = [s.duration_ns for s in result.job_steps if s.step != result.job.first_step]
    rows = records(wh.analysis(f"critical_path_by_{summary}"))
    assert sum(row["total_ns"] for row in rows) == sum(typical)
    assert sum(row["path_frac"] for row in rows) == pytest.approx(1)


def assert_known_path(result, wh):
    found = wh.sql("""
        SELECT capture, step, list((rank, correlation) ORDER BY position)
        FROM critical_path JOIN (SELECT trace_id, event_id, correlation FROM events)
            USING (trace_id, event_id)
        WHERE bound_by IN ('gpu_compute', 'gpu_memory', 'communication')
        GROUP BY ALL ORDER BY ALL""").fetchall()
    # Offsets come back to the nanosecond, so even the closest call is decided.
    assert min(step.margin_ns for step in result.job_steps) > 1
    assert found == [
        (s.capture, s.step, [(event.rank, event.correlation) for event in s.critical_path])
        for s in result.job_steps
    ]
    durations = [row["duration_ns"] for row in records(wh.analysis("job_steps"))]
    assert durations == [step.duration_ns for step in result.job_steps]
    assert untiled_steps(wh) == []


def untiled_steps(wh):
    return wh.sql("""
        WITH segments AS (
            SELECT *, lag(end_ns) OVER (PARTITION BY run, capture, step ORDER BY position) AS before
            FROM critical_path
        )
        SELECT run, capture, step
        FROM job_steps AS s LEFT JOIN segments AS p USING (run, capture, step)
        GROUP BY run, capture, step, s.duration_ns
        HAVING coalesce(sum(p.duration_ns), 0) <> s.duration_ns OR min(p.duration_ns) <= 0
            OR bool_or(p.start_ns <> coalesce(before, s.start_ns))""").fetchall()


@pytest.mark.parametrize("name", SIMULATED)
def test_the_path_is_the_simulators(tmp_path_factory, name):
    assert_known_path(*simulated_job(tmp_path_factory, name))


def test_the_path_is_the_simulators_when_step_numbers_repeat(simulated):
    assert_known_path(*simulated)


def test_waits_are_inferred_only_without_sync_records(tmp_path_factory):
    for name, is_inferred in (("data", False), ("mesh", True)):
        path = simulated_job(tmp_path_factory, name)[1].analysis("critical_path")
        # Nothing recorded explains the time before a rank's first step.
        waits = path.filter("step > 1 OR position > 0")
        assert waits.aggregate("bool_or(is_inferred)").fetchall() == [(is_inferred,)]


def test_segments_tile_every_step_of_the_corpus(corpus_warehouse):
    assert untiled_steps(corpus_warehouse) == []
    without = "SELECT run FROM runs EXCEPT SELECT run FROM critical_path"
    assert corpus_warehouse.sql(without).fetchall() == []


@pytest.mark.parametrize("run", ["tl_vllm_decode_full", "tl_torch_compile_triton"])
def test_graph_launches_and_compiled_kernels_are_gpu_bound(corpus_warehouse, run):
    causes = records(corpus_warehouse.analysis("critical_path_by_cause", run=run))
    assert causes[0]["bound_by"] == "gpu_compute"


def gpu_time_on_path(wh, run):
    path = records(wh.analysis("critical_path", run=run))
    events = wh.analysis("gpu_events", run=run).select("event_id, start_ns").fetchall()
    starts, times = dict(events), Counter()
    for row in path:
        if row["bound_by"] in ("gpu_compute", "gpu_memory", "communication"):
            times[row["name"], starts[row["event_id"]]] += row["duration_ns"]
    return times


@pytest.mark.parametrize("name", WITH_SYNC_RECORDS)
def test_the_path_survives_the_loss_of_sync_records(corpus_warehouse, tmp_path, name):
    [trace] = corpus_traces(f"hta_cp_{name}")
    kept = [event for event in trace["traceEvents"] if event.get("cat") != "cuda_sync"]
    assert len(kept) < len(trace["traceEvents"])
    inferred = gpu_time_on_path(load_traces(tmp_path, [trace | {"traceEvents": kept}]), None)
    recorded = gpu_time_on_path(corpus_warehouse, f"hta_cp_{name}")
    assert (inferred & recorded).total() >= 0.95 * max(recorded.total(), inferred.total()) > 0


@pytest.mark.parametrize("name", PAIRS)
def test_the_dominant_rank_and_label_of_real_jobs(corpus, tmp_path_factory, name):
    truth, wh = recorded_job(tmp_path_factory, name)
    known = truth["critical_path"]
    assert records(wh.analysis("critical_path_by_annotation"))[0]["annotation"] == known["label"]
    assert known["rank"] in (None, records(wh.analysis("critical_path_by_rank"))[0]["rank"])
    assert untiled_steps(wh) == []
