"""Simulated traces without operators: the backward pass is only another thread's launches."""

from itertools import count

import pytest

from tests.graphs.jobs import US, call, gpu, marker, nccl, operator
from tests.support import by_code, cli, launch, load_ranks, rows, span

AUTOGRAD, PREFETCHER = 101, 102


def training(kernel_us=(100, 300), turn=12, stream=7, extra=()):
    """Each pass launches `turn` kernels and waits for them; the backward pass then reduces."""
    ranks, start, ids = [[*extra] for _ in kernel_us], 0, count(1)
    for number in range(4):
        end = start + 2 * (turn * max(kernel_us) + 30) + 60
        for events, length in zip(ranks, kernel_us, strict=True):
            at = start
            for tid, lane in ((100, 7), (AUTOGRAD, stream)):
                for place in range(turn):
                    n, begun = next(ids), at + 20 + place * length
                    events.append(launch(n, (at + place + 1) * US, (at + place + 2) * US, tid=tid))
                    events.append(gpu("gemm", begun, begun + length, correlation=n, stream=lane))
                waited, at = at + turn + 3, at + turn * length + 30
                if tid == AUTOGRAD:
                    events.append(launch(n := next(ids), (waited - 1) * US, waited * US, tid=tid))
                    events.append(nccl(at - 9, end - 25, correlation=n, Seq=number, stream=lane))
                    at = end - 20
                sync = "cudaDeviceSynchronize"
                events.append(launch(next(ids), waited * US, at * US, name=sync, tid=tid))
            events += [call("cudaGetDevice", end - 10, end - 5), marker(start, end, number)]
        start = end
    return ranks


def test_a_slow_gpu_costs_its_backward_pass_too(tmp_path):
    warehouse = load_ranks(tmp_path, *training())
    assert by_code(warehouse)["straggler"]["cost_ns"] == pytest.approx(24 * 200 * US, rel=0.02)
    edges = "SELECT DISTINCT is_inferred FROM _rank_edges WHERE kind = 'hand_off'"
    assert rows(warehouse, edges) == [(True,)]


@pytest.mark.parametrize(
    "options",
    [{"turn": 3}, {"stream": 8}, {"extra": [operator("aten::empty", 0, 1)]}],
    ids=["short_turns", "two_streams", "with_operators"],
)
def test_other_pairs_of_threads_are_independent(tmp_path, options):
    assert rows(load_ranks(tmp_path, *training(**options)), "FROM _hand_offs") == []


def prefetching(ranks, at_us, length_us=5):
    """In each step, a further thread launches a kernel on a stream of its own."""
    for events in ranks:
        starts = [round(event["ts"]) for event in events if event["name"].startswith("Profiler")]
        for number, start in enumerate(starts, 10_000):
            at = start - starts[0] + at_us
            events.append(launch(number, at * US, (at + 1) * US, tid=PREFETCHER))
            events.append(gpu("augment", at + 3, at + 3 + length_us, correlation=number, stream=9))
    return ranks


@pytest.mark.parametrize("at_us", [500, 7315], ids=["awaited_by_a_sync", "past_the_step"])
def test_a_prefetcher_keeps_up_with_quicker_steps(tmp_path, at_us):
    warehouse = load_ranks(tmp_path, *prefetching(training(), at_us))
    assert by_code(warehouse)["straggler"]["cost_ns"] == pytest.approx(24 * 200 * US, rel=0.02)
    unchanged = warehouse.whatif(scale_comm=1).filter("predicted_ns <> measured_ns")
    assert unchanged.fetchall() == []
    told = cli("whatif", "--fix-rank", 1, "-w", warehouse.path)
    assert "is taken to wait" in " ".join(told.err.split())
    assert any("A side thread" in title for (title,) in warehouse.findings()["title"].fetchall())


def test_a_side_thread_that_a_step_waits_for_is_replayed_as_recorded(tmp_path):
    warehouse = load_ranks(tmp_path, *prefetching(training(), 3000, length_us=625))
    told = cli("whatif", "--fix-rank", 1, "-w", warehouse.path)
    assert "waits for a side thread" in " ".join(told.err.split())


def test_what_a_side_thread_queues_during_a_wait_does_not_hide_it(tmp_path):
    events = []
    for number, at in enumerate(range(0, 4000, 1000)):
        first, second = 2 * number + 1, 2 * number + 2
        events += [
            marker(at, at + 1000, number),
            call("cudaLaunchKernel", at + 1, at + 2, first),
            gpu("gemm", at + 5, at + 900, correlation=first),
            call("cudaStreamSynchronize", at + 3, at + 902),
            launch(second, (at + 400) * US, (at + 401) * US, tid=PREFETCHER),
            gpu("augment", at + 901, at + 950, correlation=second),
        ]
    on_gpu = (
        "SELECT sum(duration_ns) FROM critical_path WHERE bound_by = 'gpu_compute' AND step = 2"
    )
    assert rows(load_ranks(tmp_path, events), on_gpu) == [(895 * US,)]


def test_a_side_threads_labelled_work_is_the_ranks_own(tmp_path):
    ranks = prefetching(training(), 3000)
    ranks[1].append(span("user_annotation", "decode", 3100 * US, 5100 * US, tid=PREFETCHER))
    work = "SELECT label, sum(work_ns) FROM _work WHERE part IN ('host', 'pause') GROUP BY 1"
    assert rows(load_ranks(tmp_path, *ranks), work) == [("decode", 2000 * US)]


@pytest.mark.parametrize(("kernel_us", "is_told"), [(100, True), (900, False)])
def test_a_path_that_is_mostly_untraced_gets_a_note(tmp_path, kernel_us, is_told):
    events = []
    for number, at in enumerate(range(0, 4000, 1000)):
        events += [
            marker(at, at + 1000, number),
            call("cudaLaunchKernel", at + 1, at + 2, number + 1),
            gpu("gemm", at + 5, at + kernel_us, correlation=number + 1),
            call("cudaDeviceSynchronize", at + 3, at + kernel_us + 2),
        ]
    titles = load_ranks(tmp_path, events).findings().select("title").fetchall()
    assert any("of the path is host time under no" in title for (title,) in titles) == is_told
