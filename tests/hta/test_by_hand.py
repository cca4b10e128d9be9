"""The layer's numbers on one small trace, in microseconds that can be worked out by hand."""

import pandas as pd
import pytest

from tests.support import kernel, launch, span, step, write_trace
from tracelake import TracelakeError
from tracelake.hta import DeviceType, LabeledTrace, TraceAnalysis, TraceDiff

GEMM = "void ns::gemm<float, pair<a, b>>(int, float*)"
EVENTS = [
    step(1, 0, 100_000),
    span("user_annotation", "load[0]", 0, 8000),
    span("cpu_op", "aten::mm", 8000, 20_000),
    *(launch(n, 9000 + 1000 * n, 9500 + 1000 * n) for n in range(1, 6)),
    kernel(GEMM, 20_000, 40_500, correlation=1),
    kernel("small", 50_000, 51_000, correlation=2),
    kernel("tiny", 51_000, 51_500, correlation=3),
    kernel("ncclDevKernel_AllReduce", 30_500, 50_500, stream=9, correlation=4),
    kernel(
        "Memcpy HtoD (Pinned -> Device)",
        *(60_000, 70_000),
        cat="gpu_memcpy",
        correlation=5,
        bytes=50_000,
    ),
    step(2, 100_000, 200_000),
    launch(6, 110_000, 111_000),
    kernel(GEMM, 120_000, 130_000, correlation=6),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("by_hand")
    write_trace(folder / "a.json", EVENTS, rank=3)
    write_trace(folder / "older/a.json", EVENTS, rank=4)
    return folder


@pytest.fixture(scope="module")
def first_step(folder):
    return TraceAnalysis({0: "a.json"}, folder)


@pytest.fixture(scope="module")
def everything(folder, tmp_path_factory):
    return TraceAnalysis(None, folder, True, warehouse=tmp_path_factory.mktemp("kept"))


def rows(table, *columns):
    return (table[list(columns)] if columns else table).to_numpy().tolist()


def test_trace_files_number_the_ranks_and_the_last_step_is_optional(first_step, everything):
    assert rows(first_step.get_temporal_breakdown(False)) == [[0, 8.5, 22, 19.5, 50, 17, 44, 39]]
    whole = everything.get_temporal_breakdown(False)
    assert rows(whole, "rank", "compute_time(us)", "kernel_time(us)") == [[3, 32, 110]]
    assert rows(first_step.get_comm_comp_overlap(False)) == [[0, 52.5]]


def test_only_a_named_warehouse_is_kept_and_never_beside_the_traces(first_step, everything, folder):
    assert everything.warehouse.path.name.startswith("kept")
    assert first_step.warehouse.path.name.startswith("tracelake-hta-")
    assert sorted(path.name for path in folder.iterdir()) == ["a.json", "older"]


def test_pooled_kernels_keep_the_statistics_of_their_calls(everything):
    kinds, kernels = everything.get_gpu_kernel_breakdown(False, 1, 1, include_memory_kernels=False)
    assert rows(kinds, "kernel_type", "sum") == [
        ["COMPUTATION", 21.5],
        ["COMPUTATION overlapping COMMUNICATION", 10.5],
        ["COMMUNICATION", 9.5],
    ]
    assert rows(kernels, "name", "sum (us)", "min (us)", "mean (us)") == [
        ["ncclDevKernel_AllReduce", 20, 20, 20],
        ["others", 1.5, 0.5, 0.75],
        [GEMM, 30.5, 10, 15.25],
    ]


def test_allowed_annotations_are_never_pooled(everything):
    table = everything.get_gpu_user_annotation_breakdown(False, False, 1, 1, ["^load"])
    assert rows(table, "name", "sum (us)") == [
        ["ProfilerStep#1", 100],
        ["load[0]", 8],
        ["others", 100],
    ]


def test_idle_gaps_are_split_at_the_launch(everything):
    table, gaps = everything.get_idle_time_breakdown(
        streams=[7], visualize=False, consecutive_kernel_delay=9
    )
    assert gaps is None
    assert rows(table, "idle_category", "idle_time") == [
        ["host_wait", 40],
        ["kernel_wait", 8.5],
        ["other", 19.5],
    ]


def test_launches_and_copies(first_step):
    launches = first_step.get_cuda_kernel_launch_stats(None, 50, 100, False, False)[0]
    assert rows(launches)[::3] == [[1, 0.5, 20.5, 9.5], [4, 0.5, 20, 17]]
    assert len(launches) == 4
    series = first_step.get_memory_bw_time_series()[0]
    assert rows(series) == [[60, 0, "Memcpy HtoD", 5], [70, 0, "Memcpy HtoD", 0]]


def test_a_series_is_weighted_by_time(first_step):
    series = {
        5: pd.DataFrame({"ts": [0, 9, 10], "pid": 0, "stream": 7, "queue_length": [1, 11, 0]})
    }
    summary = first_step.get_queue_length_summary_from_time_series(series)
    assert list(summary.loc[5, 7]) == pytest.approx([3, 2, 3, 0, 1, 1, 1, 11])
    assert rows(first_step.get_time_spent_blocked_on_full_queue(series, 11)) == [[5, 7, 1, 0.1]]
    assert first_step.get_queue_length_summary_from_time_series({}) is None


def test_the_path_sums_to_its_instances(first_step):
    path, succeeded = first_step.critical_path_analysis(0, "Step#", (0, 1), ["^load"])
    assert succeeded
    assert path.get_critical_path_breakdown()["duration"].sum() == 200
    assert path.summary()["data_loading"] == 4
    with pytest.raises(TracelakeError, match=r"\.warehouse\.graph"):
        _ = path.node_list
    with pytest.raises(TracelakeError, match="Choose from 0 to 1"):
        first_step.critical_path_analysis(0, "Step#", 2)
    assert first_step.critical_path_analysis(0, "load[1]", 0) is None


def test_a_delay_between_queued_kernels_is_no_launch_overhead(tmp_path):
    events = [step(1, 0, 4000), launch(1, 0, 1000), launch(2, 1000, 2000)]
    events += [kernel("a", 6000, 20_000, correlation=1), kernel("b", 23_000, 50_000, correlation=2)]
    write_trace(tmp_path / "0.json", events)
    path, _ = TraceAnalysis(trace_dir=tmp_path).critical_path_analysis(0, "Step#", 0)
    delays = path.get_critical_path_breakdown().groupby("bound_by")["duration"].sum()
    assert delays["gpu_kernel_kernel_overhead"] == 3 and delays["gpu_kernel_launch_overhead"] > 0


def test_two_steps_compare_by_short_name(everything):
    before, after = LabeledTrace("before", everything), LabeledTrace("after", everything)
    steps = {"control_iteration": 1, "test_iteration": 2, "device_type": DeviceType.GPU}
    table = TraceDiff.compare_traces(before, after, use_short_name=True, **steps)
    assert list(table.loc["ns::gemm"]) == [1, 20.5, 1, 10, 0, -10.5, "="]
    assert list(table.loc["tiny", ["before_counts", "after_counts"]]) == [1, 0]
    changes = TraceDiff.ops_diff(before, after, **steps | {"device_type": DeviceType.CPU})
    assert changes == {
        "added": ["ProfilerStep#2"],
        "deleted": ["ProfilerStep#1", "aten::mm", "load[0]"],
        "increased": [],
        "decreased": ["cudaLaunchKernel"],
        "unchanged": [],
    }


def test_mistakes_get_a_remedy(everything, folder):
    assert not hasattr(everything, "t")
    for mistake, remedy in (
        (lambda: everything.t, "FROM events"),
        (lambda: everything.get_memory_bw_summary([0]), "have rank 3"),
        (lambda: everything.generate_trace_with_counters(output_suffix=""), "would overwrite"),
        (lambda: everything.get_potential_stragglers(None, 2, False, len), "`collectives`"),
        (lambda: everything.get_potential_stragglers([9]), "have steps 1-2"),
        (lambda: TraceAnalysis(trace_dir=folder / "absent"), "trace_dir"),
        (lambda: TraceAnalysis({0: "absent.json"}, folder), "Correct trace_files"),
    ):
        with pytest.raises(TracelakeError, match=remedy):
            mistake()


@pytest.mark.parametrize(("events", "count"), [(EVENTS, 0), ([EVENTS[0]], 1)])
def test_work_launched_before_the_recording_is_in_no_iteration(events, count, tmp_path):
    write_trace(tmp_path / "job/rank0.json", [*events, kernel("earlier", 1000, 2000)], 0)
    trace = LabeledTrace(trace_dir=tmp_path / "job")
    assert list(trace.extract_ops(device_type=DeviceType.GPU)["name"]).count("earlier") == count
    assert trace.label == "job"
