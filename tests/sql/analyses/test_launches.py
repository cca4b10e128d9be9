"""Launches, queues and blocking calls: rows worked out by hand, then naive oracles."""

from collections import Counter, defaultdict
from statistics import mean, median, median_low

import pytest

from tests.sql.scenes import grouped, in_scenes, length, random_ranks
from tests.support import BASE_NS, kernel, launch, load_ranks, span


def queue(depth, refills):
    """A queue that fills to `depth`, is topped up as each kernel starts, and drains."""
    events = []
    for i in range(depth + refills):
        at = 100 + i if i < depth else 10_000 + 100 * (i - depth) + 10
        events.append(launch(i + 1, at, at + 1))
        events.append(kernel("k", 10_000 + 100 * i, 10_090 + 100 * i, correlation=i + 1))
    return events


SCENES = {
    "outliers": [
        launch(1, 1_000, 61_000),
        kernel("after_slow_call", 50_000, 300_000, correlation=1),
        launch(2, 70_000, 75_000),
        kernel("queued", 302_000, 310_000, correlation=2),
        launch(3, 400_000, 405_000),
        kernel("late", 600_000, 610_000, correlation=3),
        launch(4, 700_000, 705_000, name="hipModuleLaunchKernel"),
        kernel("tiny", 706_000, 707_000, correlation=4),
        launch(5, 800_000, 805_000, name="cudaGraphLaunch"),
        kernel("graph_a", 806_000, 809_000, correlation=5),
        kernel("graph_b", 809_000, 812_000, correlation=5),
        kernel("unlaunched", 900_000, 910_000, correlation=99),
    ],
    "queue": [
        launch(1, 100, 105),
        launch(2, 110, 115),
        launch(3, 190, 200),
        kernel("a", 120, 130, correlation=1),
        kernel("b", 130, 140, correlation=2),
        kernel("c", 200, 210, correlation=3),
        kernel("backlog", 90, 115, correlation=99),
    ],
    "full": queue(500, 20),
    "one_burst": queue(500, 0),
    "syncs": [
        span("user_annotation", "logging", 100, 900),
        span("cpu_op", "aten::item", 110, 400),
        span("cpu_op", "aten::_local_scalar_dense", 120, 390),
        launch(1, 130, 300, name="cudaMemcpyAsync"),
        kernel("Memcpy DtoH (Device -> Pageable)", 280, 290, cat="gpu_memcpy", correlation=1),
        launch(2, 310, 380, name="cudaStreamSynchronize"),
        span("cuda_driver", "cuStreamSynchronize", 320, 370, correlation=2),
        launch(3, 500, 510, name="cudaStreamWaitEvent"),
        launch(4, 520, 560, name="cudaMemcpyAsync"),
        kernel("Memcpy HtoD (Pinned -> Device)", 530, 540, cat="gpu_memcpy", correlation=4),
        launch(5, 1000, 1020, name="hipDeviceSynchronize"),
    ],
    "sequences": [
        span("user_annotation", "block", 100, 300),
        span("cpu_op", "aten::norm", 110, 150),
        launch(1, 114, 120),
        launch(2, 130, 140),
        span("cpu_op", "aten::outer", 200, 290),
        span("cpu_op", "aten::norm", 210, 270),
        launch(3, 218, 220),
        launch(4, 230, 240),
        kernel("square", 400, 410, correlation=1),
        kernel("sum", 410, 430, correlation=2),
        kernel("square", 430, 440, correlation=3),
        kernel("sum", 440, 460, correlation=4),
    ],
}
rows = in_scenes(SCENES)
cases = random_ranks()


def test_waiting_behind_earlier_work_is_no_outlier(rows):
    assert rows("outliers", "launches", "name, delay_ns, queued_ns, latency_ns, outlier") == [
        ("after_slow_call", 0, 0, 0, "slow_call"),
        ("queued", 227_000, 225_000, 2_000, None),
        ("late", 195_000, 0, 195_000, "long_latency"),
        ("tiny", 1_000, 0, 1_000, "short_work"),
        ("graph_a", 1_000, 0, 1_000, "short_work"),
        ("graph_b", 4_000, 4_000, 0, "short_work"),
    ]


def test_a_graph_launch_counts_once_against_all_its_work(rows):
    columns = "launch_name, calls, kernels, call_ns, slow_calls, long_latency_calls"
    assert rows("outliers", "launch_stats", f"{columns}, short_work_calls") == [
        ("cudaLaunchKernel", 3, 3, 70_000, 1, 1, 0),
        ("cudaGraphLaunch", 1, 2, 5_000, 0, 0, 0),
        ("hipModuleLaunchKernel", 1, 1, 5_000, 0, 0, 1),
    ]


def test_the_queue_is_weighted_by_time(rows):
    series = rows("queue", "queue_length_series", f"at_ns - {BASE_NS}, length")
    assert series == [(100, 1), (110, 2), (120, 1), (130, 0), (190, 1), (200, 0)]
    columns = "mean_length, median_length, max_length, empty_frac, full_ns, is_capacity_inferred"
    assert rows("queue", "queue_length", columns) == [(0.5, 0, 2, 0.6, 0, True)]
    assert rows("queue", "queue_length", columns, queue_capacity=2) == [(0.5, 0, 2, 0.6, 10, False)]


def test_a_queue_is_full_only_if_it_keeps_returning_to_its_top(rows):
    # From the 496th launch until the fifth start after the last refill.
    full_ns = 10_000 + 100 * (20 + 4) - (100 + 495)
    assert rows("full", "queue_length", "max_length, full_ns") == [(500, full_ns)]
    assert rows("one_burst", "queue_length", "max_length, full_ns") == [(500, 0)]


def test_blocking_calls_name_their_operator(rows):
    cause = "aten::_local_scalar_dense", "aten::item", "logging"
    assert rows("syncs", "host_syncs", "name, op_name, outer_op_name, annotation, total_ns") == [
        ("cudaMemcpyAsync", *cause, 170),
        ("cudaStreamSynchronize", *cause, 70),
        ("hipDeviceSynchronize", None, None, None, 20),
    ]


def test_sequences_are_found_at_any_depth(rows):
    def found(**parameters):
        columns = "op_name, calls, gpu_ns, host_ns, kernel_names"
        return rows("sequences", "kernel_sequences", columns, **parameters)

    pair = ["square", "sum"]
    assert found(operator="*norm", min_kernels=2) == [("aten::norm", 2, 60, 100, pair)]
    assert found(operator="block") == [("block", 1, 60, 200, pair * 2)]
    assert found() == []


def test_an_operators_delay_is_that_of_its_first_launch(rows):
    assert rows("sequences", "operator_launch_delay", "* EXCLUDE (run, rank)") == [
        ("aten::norm", ["square", "sum"], 2, (4 + 8) / 2, (286 + 212) / 2)
    ]


def in_order(work):
    return sorted(work, key=lambda w: (w.start, w.id))


def test_launches(cases):
    for trace, found in cases("launches"):
        expected = {}
        for work in map(in_order, grouped(trace.work, "device", "stream").values()):
            for index, w in enumerate(work):
                waiting = range(w.call.end, w.start)
                queued = sum(any(moment < o.end for o in work[:index]) for moment in waiting)
                expected[w.id] = w.call.id, len(waiting), queued
        assert {r.event_id: (r.launch_id, r.delay_ns, r.queued_ns) for r in found} == expected


def test_launch_stats(cases):
    for trace, found in cases("launch_stats", steps=[1, 3]):
        chosen = [call for call in trace.calls if call.work and call.step != 2]
        assert {
            r.launch_name: (r.calls, r.call_ns, r.gpu_ns, r.median_delay_ns) for r in found
        } == {
            name: (
                len(calls),
                length(calls),
                sum(length(call.work) for call in calls),
                median(max(in_order(call.work)[0].start - call.end, 0) for call in calls),
            )
            for (name,), calls in grouped(chosen, "name").items()
        }


def queued_at(moment, work):
    return sum(w.call.start <= moment < w.start for w in work)


def test_queue_length_series(cases):
    for trace, found in cases("queue_length_series"):
        streams = grouped(trace.work, "device", "stream")
        assert len(found) == 2 * len(trace.work)
        for row in found:
            start = row.at_ns - BASE_NS
            for moment in range(start, start + row.held_ns):
                assert row.length == queued_at(moment, streams[row.device, row.stream])


def test_queue_length(cases):
    for trace, found in cases("queue_length", queue_capacity=2):
        streams = grouped(trace.work, "device", "stream")
        assert len(found) == len(streams)
        for row in found:
            work = streams[row.device, row.stream]
            moments = range(min(w.call.start for w in work), max(w.start for w in work))
            each = [queued_at(moment, work) for moment in moments]
            assert row.mean_length == (pytest.approx(mean(each)) if each else None)
            assert row.median_length == median_low(each or [0])
            assert row.full_ns == sum(queued >= 2 for queued in each)


def test_operator_launch_delay(cases):
    for trace, found in cases("operator_launch_delay"):
        delays = defaultdict(list)
        for op in trace.spans:
            own = [w for w in op.work if w.op is op]
            if work := sorted(own, key=lambda w: (w.call.start, w.start, w.id)):
                launched = work[0].call.start
                key = op.name, *(w.name for w in work)
                delays[key].append((launched - op.start, work[0].start - launched))
        assert {(r.op_name, *r.kernel_names): (r.to_launch_ns, r.to_kernel_ns) for r in found} == {
            key: pytest.approx(tuple(map(mean, zip(*each, strict=True))))
            for key, each in delays.items()
        }


def test_kernel_sequences(cases):
    for trace, found in cases("kernel_sequences", min_kernels=2):
        outermost = {call.ops[0].id: call.ops[0] for call in trace.calls if call.ops}.values()
        assert {(r.op_name, *r.kernel_names): r.calls for r in found} == Counter(
            (op.name, *(w.name for w in in_order(op.work))) for op in outermost if len(op.work) > 1
        )


def test_host_syncs(cases):
    for trace, found in cases("host_syncs"):
        expected, ours = Counter(), Counter()
        for call in trace.calls:
            if call.name == "cudaDeviceSynchronize":
                names = [op.name for op in call.ops] or [None]
                expected[names[-1], names[0]] += length([call])
        for row in found:
            ours[row.op_name, row.outer_op_name] += row.total_ns
        assert ours == expected


def test_mtias_second_record_of_a_wait_is_not_counted(tmp_path):
    events = [span("mtia_runtime", "synchronizeStream", 0, 90)]
    events.append(span("mtia_runtime", "synchronize", 5, 85, pid=17, tid=3))
    found = load_ranks(tmp_path, events).analysis("host_syncs")
    assert found.select("name, calls").fetchall() == [("synchronizeStream", 1)]
