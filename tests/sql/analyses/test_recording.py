"""What is not the step's, and whether a recording can be trusted. Times are in µs."""

import pytest

from tests.graphs.jobs import US, Cases, call, gpu, label, marker, operator, pick
from tests.support import load_ranks, span

LAUNCH = "cudaLaunchKernel"
SYNC = "cudaDeviceSynchronize"


def usual_step(number, start, *, name="gemm", launches=1, recorded=None, before=0, after=0):
    """2 ms of GPU work and a wait for it, between `before` and `after` of other time."""
    at, each = start + before, 2000 // launches
    events = [marker(start, at + 2100 + after, number), call(SYNC, at + 50, at + 2100)]
    for n in range(launches):
        events.append(call(LAUNCH, at + n, at + n + 0.5, 100 * number + n))
        if recorded is None or n in recorded:
            times = at + 90 + n * each, at + 90 + (n + 1) * each
            events.append(gpu(name, *times, correlation=100 * number + n))
    return events


def three_steps(**second):
    end = 4200 + second.get("before", 0)
    return [*usual_step(1, 0), *usual_step(2, 2100, **second), *usual_step(3, end)]


def queued_until(start, *more):
    own = [call(LAUNCH, 10, 15, 1), gpu("gemm", start, start + 1000, correlation=1)]
    return [marker(0, 100), *own, *more]


def labelled_steps(*names):
    """Steps labelled `train` have a backward pass, and evaluate too."""
    events = []
    for number, name in enumerate(names):
        at = 2100 * number
        events += [*usual_step(number + 1, at), label(name, at + 10, at + 40)]
        if name == "train":
            events += [
                label("eval", at + 12, at + 14),
                operator("MmBackward0", at + 20, at + 30),
            ]
    return events


CASES = {
    "unseen backlog": queued_until(5000, operator("aten::empty", 0, 10)),
    "seen backlog": queued_until(400, gpu("earlier", 0, 398)),
    "own work first": queued_until(
        5000, call(LAUNCH, 2, 4, 2), gpu("nccl", 20, 4990, stream=8, correlation=2)
    ),
    "awaited backlog": [call("cudaEventSynchronize", 10, 7000), *usual_step(1, 0, before=7010)],
    "late wait": [call("cudaEventSynchronize", 5500, 7000), *usual_step(1, 0, before=7010)],
    "driver starts": [call("cudaFree", 10, 7000), *usual_step(1, 0, before=7010)],
    "compiles once": [
        *three_steps(before=9000),
        label("_compile.compile_inner (dynamo_timed)", 2100, 11_100),
    ],
    "module loads": [
        *three_steps(before=900),
        span("overhead", "Runtime Triggered Module Loading", 2100 * US, 3000 * US, pid=-1, tid=0),
    ],
    "queue is full": [
        *three_steps(before=900),
        span("overhead", "Command Buffer Full", 2100 * US, 3000 * US, pid=-1, tid=0),
    ],
    "frees each step": [
        event
        for n in (1, 2, 3)
        for event in [
            call("cudaFree", 5100 * n, 5100 * n + 3000),
            *usual_step(n, 5100 * n, before=3000),
        ]
    ],
    "library starts": [
        *usual_step(1, 0, before=50_000),
        operator("aten::conv2d", 0, 50_010),
        *usual_step(2, 52_100),
        operator("aten::conv2d", 52_100, 52_110),
    ],
    "profiler stops": [*usual_step(1, 0), *usual_step(2, 2100), *usual_step(3, 4200, after=900)],
    "slow last step": [
        *usual_step(1, 0),
        *usual_step(2, 2100),
        *usual_step(3, 4200, after=900),
        label("checkpoint", 6300, 7200),
    ],
    "validates": labelled_steps("train", "train", "Strategy.validation_step"),
    "capture of validation": labelled_steps("eval", "eval"),
    "rolls out": labelled_steps("train", "train", "evaluate_reward"),
    "lost step": three_steps(launches=10, recorded=()),
    "cut off": [
        *usual_step(1, 0, launches=40, recorded=range(2, 40)),
        *usual_step(2, 2100, launches=40, recorded=range(37)),
    ],
    "captured": [
        *usual_step(1, 0, launches=20, recorded=()),
        call("cudaStreamBeginCapture", -2, -1),
        call("cudaStreamEndCapture", 30, 31),
    ],
    "early clock": [marker(0, 900), call(LAUNCH, 100, 105, 1), gpu("a", 50, 80, correlation=1)],
    "late clock": [*queued_until(300), call(SYNC, 20, 1100)],
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return Cases(tmp_path_factory.mktemp("recording"), {k: [v] for k, v in CASES.items()})


@pytest.mark.parametrize(
    ("case", "backlog", "duration"),
    [
        ("unseen backlog", 5000, 1000),
        ("seen backlog", 398, 1002),
        ("awaited backlog", 7000, 2110),
        ("own work first", 0, 6000),
        ("late wait", 0, 9110),
        ("driver starts", 0, 9110),
    ],
)
def test_a_step_starts_when_the_backlog_ends(cases, case, backlog, duration):
    assert pick(cases.rows(case, "job_steps"), "backlog duration") == [(backlog, duration)]


def test_a_prediction_neither_counts_nor_shortens_the_backlog(cases):
    def predicted(name):
        rows = cases.rows("unseen backlog", "whatif", scale_names=[name], scale_factors=[0.5])
        return rows[0]["predicted"]

    assert (predicted("gemm"), predicted("aten::empty")) == (500, 1000)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("compiles once", [("first", 0), ("warm_up", 9000), (None, 0)]),
        ("module loads", [("first", 0), ("warm_up", 900), (None, 0)]),
        ("library starts", [("warm_up", 50_010), (None, 0)]),
        ("driver starts", [(None, 6990)]),
        ("queue is full", [(None, 0)] * 3),
        ("frees each step", [("first", 0), (None, 0), (None, 0)]),
        ("profiler stops", [("first", 0), (None, 0), ("profiler_stopping", 0)]),
        ("slow last step", [(None, 0)] * 3),
        ("validates", [("first", 0), (None, 0), ("evaluation", 0)]),
        ("capture of validation", [("evaluation", 0)] * 2),
        ("rolls out", [("first", 0), (None, 0), (None, 0)]),
        ("lost step", [("first", 0), ("records_lost", 0), (None, 0)]),
    ],
)
def test_a_step_is_left_out_for_a_reason(cases, case, expected):
    assert pick(cases.rows(case, "job_steps"), "left_out warm_up") == expected


def test_a_job_that_never_trains_keeps_its_steps_of_evaluation(tmp_path):
    steps = load_ranks(tmp_path, labelled_steps("warm", "load", "eval")).analysis("job_steps")
    assert steps.select("left_out").fetchall() == [("first",), (None,), (None,)]


def test_only_real_losses_are_reported(cases):
    lost = {case: pick(cases.rows(case, "_lost_launches"), "lost") for case in CASES}
    assert {case: rows for case, rows in lost.items() if rows} == {"lost step": [(10,)]}


def test_only_clocks_that_disagree_are_reported(cases):
    faults = {case: pick(cases.rows(case, "_clock_faults"), "is_early error") for case in CASES}
    assert {case: rows for case, rows in faults.items() if rows} == {
        "early clock": [(True, 50)],
        "late clock": [(False, 200)],
    }


@pytest.mark.parametrize(
    ("launches", "typical"),
    [((10, 5), [1]), ((10, 8), [2]), ((10, 10, 8), [2]), ((10, 20, 8), [2, 3]), ((5, 10), [2])],
)
def test_a_last_step_with_too_few_kernels_is_cut_short(launches, typical, tmp_path):
    events = [e for n, k in enumerate(launches) for e in usual_step(n + 1, 2100 * n, launches=k)]
    steps = load_ranks(tmp_path, events).analysis("job_steps").filter("is_typical")
    assert [step for (step,) in steps.select("step").fetchall()] == typical


def test_the_stub_after_a_loop_is_no_step_though_it_holds_a_fetch(tmp_path):
    work = [marker(0, 900, 1), *(operator("aten::mm", 90 * n, 90 * n + 90) for n in range(10))]
    stub = [marker(900, 910, 2), label("enumerate(DataLoader)#next", 900, 910)]
    steps = load_ranks(tmp_path, work + stub).analysis("job_steps")
    assert steps.select("left_out").fetchall() == [(None,), ("profiler_stopping",)]


@pytest.mark.parametrize(("recorded", "typical", "is_noted"), [(50, [2], False), (10, [1], True)])
def test_a_gpu_that_lags_leaves_several_steps_cut_off(recorded, typical, is_noted, tmp_path):
    events = [marker(100 * n, 100 * n + 100, n + 1) for n in range(4)]
    events += [call(LAUNCH, 5 * n, 5 * n + 1, n + 1) for n in range(80)]
    each = 390 / recorded
    events += [
        gpu("gemm", 10 + n * each, 10 + (n + 1) * each, correlation=n + 1) for n in range(recorded)
    ]
    warehouse = load_ranks(tmp_path, events)
    steps = warehouse.analysis("job_steps").filter("is_typical")
    assert [step for (step,) in steps.select("step").fetchall()] == typical
    assert ("still queued" in warehouse.summary()) == is_noted


def test_without_a_majority_the_largest_part_of_host_time_is_named(tmp_path):
    parts = [label("backward", 0, 3000), label("log", 3000, 7500), label("other", 7500, 10_000)]
    events = [marker(0, 10_000), *parts, call(LAUNCH, 10, 15, 1), gpu("k", 20, 30, correlation=1)]
    [found] = load_ranks(tmp_path, events).findings().select("title").fetchall()
    assert found[0].endswith("45% of that in log")
