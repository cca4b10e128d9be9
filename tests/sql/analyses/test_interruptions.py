"""The allocator, compiling and slow CPUs in simulated jobs that wait for their hosts."""

from itertools import count

import pytest

from tests.graphs.jobs import call, gpu, label, marker, nccl, operator
from tests.support import by_code, cli, load_ranks, rows

PHASES = ("forward", "backward", "update")
RETRY = [*[(call, "cudaFree", 500)] * 4, *[(call, "cudaMalloc", 4000)] * 2]
LIBRARY = [(call, "cudaFree", 9000)]
GROWTH = [(call, "cudaMalloc", 5000)] * 2
COMPILE = [(operator, "_compile.compile_inner (dynamo_timed)", 30_000)]


def job(tmp_path, extra=lambda *_: [], pace=lambda *_: 1, busy=None, ranks=1, run="job"):
    """Nine steps, in µs. Each phase launches ten kernels, and `forward` first does the `extra`."""
    traces, start, ids = [[] for _ in range(ranks)], 0, count(1)
    for number in range(9):
        arrivals = []
        for rank, events in enumerate(traces):
            at = start
            for phase in PHASES:
                began = at
                for make, name, length in extra(rank, number) if phase == "forward" else []:
                    events.append(make(name, at + 1, at := at + length))
                for _ in range(20 if rank == busy else 10):
                    at, n = at + 200 * pace(rank, phase), next(ids)
                    events.append(call("cudaLaunchKernel", at - 30, at - 25, n))
                    events.append(gpu("gemm", at - 20, at - 10, correlation=n))
                events.append(label(phase, began, at))
            arrivals.append(at)
        end = max(arrivals) + 100
        for events, at in zip(traces, arrivals, strict=True):
            events.append(call("cudaLaunchKernel", at, at + 2, n := next(ids)))
            events.append(nccl(at + 5, end - 5, range(ranks), correlation=n, Seq=number))
            events += [call("cudaDeviceSynchronize", at + 3, end), marker(start, end, number)]
        start = end
    return load_ranks(tmp_path, *traces, run=run)


def warming(warehouse):
    return [step for (step,) in rows(warehouse, "SELECT step FROM job_steps WHERE warm_up_ns > 0")]


@pytest.mark.parametrize(
    ("extra", "steps"),
    [
        ({2: GROWTH, 5: GROWTH}, [2, 5]),
        ({0: RETRY, 1: GROWTH}, [0, 1]),
        ({3: COMPILE + RETRY, 4: GROWTH}, [3, 4]),
        ({2: LIBRARY}, [2]),
        ({2: LIBRARY, 6: LIBRARY}, []),
        ({1: GROWTH, 4: RETRY, 5: GROWTH}, [1]),
    ],
)
def test_a_cache_that_is_filled_again_is_no_warm_up(tmp_path, extra, steps):
    assert warming(job(tmp_path, lambda _, step: extra.get(step, []))) == steps


def test_a_library_that_starts_blocks_no_later_step(tmp_path):
    findings = by_code(job(tmp_path, lambda _, step: [(call, "cudaFree", 90_000)] * (step == 1)))
    assert "host_bound" in findings and "blocking_sync" not in findings


def test_retries_of_the_allocator_are_named_and_fail_a_gate(tmp_path):
    warehouse = job(tmp_path, lambda _, step: RETRY if step % 3 == 2 else [])
    outliers = by_code(warehouse)["outlier_steps"]
    assert outliers["cost_ns"] == pytest.approx(3 * 10e6 / 8, rel=0.01)
    assert "mostly in the GPU's memory allocator. Its cache" in outliers["advice"]
    job(tmp_path, run="sound")
    gate = cli("diff", "sound", "job", "-w", warehouse.path, "--mean", "--fail-over", "10")
    assert gate.status == 1


def test_the_allocator_is_named_rather_than_the_label_around_it(tmp_path):
    warehouse = job(tmp_path, lambda rank, step: RETRY if step % 4 == rank + 1 else [], ranks=3)
    stalls = by_code(warehouse)["host_stalls"]
    assert "pauses in the GPU's memory allocator" in stalls["title"]
    assert "expandable_segments" in stalls["advice"]


def test_tuning_kernels_gets_no_advice_on_torch_compile_or_garbage(tmp_path):
    tuning = [(operator, "CachingAutotuner.benchmark_all_configs", 30_000)]
    warehouse = job(tmp_path, lambda *at: tuning * (at in {(1, 2), (1, 5), (1, 7)}), ranks=3)
    assert by_code(warehouse)["host_stalls"]["advice"].startswith("New shapes set that off.")


def test_a_rank_that_recompiles_does_not_stall(tmp_path):
    late = {(1, 2), (1, 5), (1, 7)}
    findings = by_code(job(tmp_path, lambda *at: COMPILE if at in late else [], ranks=3))
    assert findings["recompilation"]["cost_ns"] == pytest.approx(3 * 30e6 / 8, rel=0.01)
    assert "host_stalls" not in findings


@pytest.mark.parametrize(
    ("slow", "where", "advice"),
    [(PHASES, "throughout its host code", "2 times as long"), (PHASES[:1], "in forward", "input")],
)
def test_a_slow_cpu_is_told_from_slow_code(tmp_path, slow, where, advice):
    warehouse = job(tmp_path, pace=lambda rank, phase: 1 + (rank == 1 and phase in slow), ranks=3)
    straggler = by_code(warehouse)["straggler"]
    assert straggler["title"].endswith(where) and advice in straggler["advice"]
    assert straggler["cost_ns"] == pytest.approx(2e6 * len(slow), rel=0.03)


def test_more_operators_are_no_slow_cpu(tmp_path):
    assert "CPU: pinning" not in by_code(job(tmp_path, busy=1, ranks=3))["straggler"]["advice"]


def versioned(version):
    return [(operator, f"entire_frame_compile_data: compile_id=0/{version}", 2), *COMPILE]


@pytest.mark.parametrize(
    ("steps", "work", "recurs"),
    [
        ((2, 4, 7), COMPILE, True),
        ((2, 4, 7), versioned(2), True),
        ((2, 4, 7), versioned(1), False),
        ((1, 2, 4), COMPILE, False),
    ],
)
def test_compiling_that_comes_to_one_rank_after_another(tmp_path, steps, work, recurs):
    warehouse = job(tmp_path, lambda rank, step: work * (step == steps[rank]), ranks=3)
    assert ("recompilation" in by_code(warehouse)) == recurs
    job(tmp_path, ranks=3, run="sound")
    gate = cli("diff", "sound", "job", "-w", warehouse.path, "--mean", "--fail-over", "10")
    assert gate.status == recurs
    assert ("looks like warm-up" in " ".join(gate.err.split())) != recurs


CAPTURE = [
    (call, "cudaStreamBeginCapture", 10),
    (operator, "aten::mm", 20_000),
    (call, "cudaStreamEndCapture", 10),
    (call, "cudaGraphInstantiate", 5000),
]
REPLAY = [(call, "cudaGraphLaunch", 10)]


@pytest.mark.parametrize(
    ("steps", "replay", "recurs"),
    [
        ((2, 5, 8), REPLAY, True),
        ((1, 2, 3), REPLAY, False),
        ((0, 2, 4), REPLAY, False),
        ((2, 5, 8), [], False),
    ],
)
def test_graphs_that_are_captured_between_replays(tmp_path, steps, replay, recurs):
    warehouse = job(
        tmp_path,
        lambda _, step: CAPTURE * (step in steps) + replay + [(operator, "aten::mm", 20_000)],
    )
    assert warming(warehouse) == ([] if recurs else list(steps))
    if recurs:
        found = by_code(warehouse)["recompilation"]
        assert found["title"] == "Graphs are captured again and again"
        assert found["cost_ns"] == pytest.approx(3 * 20e6 / 8, rel=0.01)


def test_a_memset_behind_a_full_queue_is_no_warm_up(tmp_path):
    assert (
        warming(job(tmp_path, lambda _, step: [(call, "cudaMemsetAsync", 9000)] * (step == 4)))
        == []
    )
