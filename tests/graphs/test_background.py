"""Communication that runs beside the steps, as of an asynchronous checkpoint."""

import pytest

from tests.graphs.jobs import US, call, gpu, label, marker, nccl, operator
from tests.support import by_code, load_ranks, rows, span

MS = 1000
STEPS = range(8)
LENGTHS = "SELECT DISTINCT duration_ns // 1000000 FROM job_steps"


def over_gloo(op, start, end, *, caller=100, worker=101):
    request = "c10d::" + op.replace("_", "") + "_"
    return [
        span("cpu_op", request, start * US, (start + 10) * US, tid=caller),
        span("user_annotation", f"gloo:{op}", (start + 20) * US, end * US, tid=worker),
    ]


def training(work_ms, caller=100):
    """Steps of 100 ms, whose all-reduce ends after 91."""
    events = []
    for number in STEPS:
        at = 100 * MS * number
        events += [marker(at, at + 100 * MS, number), operator("aten::mm", at, at + work_ms * MS)]
        events += over_gloo("all_reduce", at + work_ms * MS, at + 91 * MS, caller=caller)
        events.append(operator("aten::add_", at + 91 * MS, at + 100 * MS))
    return events


def test_a_checkpoints_thread_ends_no_step_and_hides_no_straggler(tmp_path):
    saving = [
        over_gloo("all_gather", at * MS, 551 * MS, caller=102, worker=103) for at in (110, 550)
    ]
    warehouse = load_ranks(tmp_path, training(90) + saving[0], training(60) + saving[1])
    assert rows(warehouse, LENGTHS) == [(100,)]
    assert rows(warehouse, "SELECT count(*), count(collective_id) FROM collectives") == [(18, 18)]
    found = by_code(warehouse)
    assert found["straggler"]["ranks"] == [0] and "outlier_steps" not in found
    assert round(found["straggler"]["cost_ns"], -6) == 30_000_000


def test_one_rank_may_make_the_jobs_calls_from_another_thread(tmp_path):
    warehouse = load_ranks(tmp_path, training(60, caller=102), training(90), training(60))
    assert rows(warehouse, "SELECT count(*), count(collective_id) FROM collectives") == [(24, 24)]
    assert by_code(warehouse)["straggler"]["ranks"] == [1]


def test_a_gloo_call_that_its_caller_leaves_behind_ends_no_step(tmp_path):
    events = training(90) + over_gloo("broadcast", 199 * MS, 450 * MS, worker=103)
    assert rows(load_ranks(tmp_path, events), LENGTHS) == [(100,)]


def test_a_collective_that_outlasts_the_next_steps_kernels_ends_no_step(tmp_path):
    events = [
        call("cudaLaunchKernel", 20_100, 20_105, 99),
        nccl(20_110, 55_000, correlation=99, stream=9),
    ]
    for number in STEPS:
        at = 10 * MS * number
        events += [marker(at, at + 10 * MS, number), label("forward", at, at + 20)]
        events += [
            call("cudaLaunchKernel", at, at + 5, number + 1),
            gpu("gemm", at + 10, at + 9 * MS, correlation=number + 1),
        ]
    assert rows(load_ranks(tmp_path, events), LENGTHS) == [(10,)]


def late_closing(work_ms, late_in=()):
    """As `training`, but in some steps gloo closes its span 8 ms after the caller has gone on."""
    events = training(work_ms)
    calls = [event for event in events if event["name"] == "gloo:all_reduce"]
    for number in late_in:
        calls[number]["dur"] += 8 * MS
    return events


def test_a_span_that_gloo_closes_late_is_still_a_wait(tmp_path):
    ranks = late_closing(90), late_closing(30, (2, 5)), late_closing(30, (3,))
    own = "SELECT DISTINCT rank, round(own_ns / 1e6) FROM rank_steps ORDER BY ALL"
    assert rows(load_ranks(tmp_path, *ranks), own) == [(0, 100), (1, 40), (2, 40)]


@pytest.mark.parametrize(
    ("name", "waits"),
    [
        ("<built-in method wait of PyCapsule object at 0x7f>", 8),
        ("_c10d_functional::wait_tensor", 8),
        ("tokenize", 7),
    ],
)
def test_only_a_span_named_for_waiting_may_end_long_before_the_call(tmp_path, name, waits):
    events = [*late_closing(30, (2,)), operator(name, 230 * MS + 15, 291 * MS)]
    assert rows(load_ranks(tmp_path, events), "SELECT count(*) FROM _host_waits") == [(waits,)]


def queued_calls(work_ms):
    """Three calls at once. The first meets its peers after 40 ms, and they end at 50, 90 and 99."""
    events = []
    for number in STEPS:
        at, asked = 100 * MS * number, (100 * number + work_ms) * MS
        events += [marker(at, at + 100 * MS, number), operator("aten::mm", at, asked)]
        starts = asked + 50, at + 50 * MS, at + 90 * MS
        for place, (start, end) in enumerate(zip(starts, (50, 90, 99), strict=True)):
            events += [
                operator("c10d::allreduce_", asked + 10 * place, asked + 10 * place + 5),
                span(
                    "user_annotation", "gloo:all_reduce", start * US, (at + end * MS) * US, tid=101
                ),
            ]
        events.append(operator("aten::add_", at + 99 * MS, at + 100 * MS))
    return events


def test_a_pause_for_a_queue_of_calls_waits_for_all_of_them(tmp_path):
    warehouse = load_ranks(tmp_path, queued_calls(40), queued_calls(10), queued_calls(10))
    blocked = "SELECT DISTINCT rank, round(blocked_ns / 1e6) FROM rank_steps ORDER BY ALL"
    assert rows(warehouse, blocked) == [(0, 0), (1, 30), (2, 30)]
    path = "SELECT bound_by, round(sum(duration_ns) / 1e6) FROM critical_path WHERE step = 3"
    causes = dict(rows(warehouse, path + " GROUP BY ALL"))
    assert (causes["communication"], causes["host"], causes.get("untraced", 0)) == (59, 41, 0)


def test_code_beside_a_call_is_no_wait_if_the_thread_waits_after_it(tmp_path):
    events = [marker(0, 100 * MS, 0), *over_gloo("all_reduce", 0, 63 * MS)]
    events += [operator("aten::add", 50 * MS, 51 * MS), operator("aten::mm", 63 * MS, 100 * MS)]
    waits = rows(load_ranks(tmp_path, events), "SELECT end_ns - start_ns FROM _host_waits")
    assert waits == [(12_000_000,)]
