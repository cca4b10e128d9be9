"""Recordings that invite a confident wrong answer."""

import itertools
import json

import pytest

from fixtures.serving_job import Server, decode, prefill
from tests.sql.analyses.test_findings import ADD, MS, gpu_bound, preparing, steps_of, syncing
from tests.sql.analyses.test_roofline import H100, operator, work
from tests.support import (
    by_code,
    cli,
    kernel,
    launch,
    load,
    load_ranks,
    records,
    span,
    step,
    write_trace,
)


def titles(warehouse):
    return " | ".join(row["title"] for row in records(warehouse.findings()))


def test_time_before_a_rank_began_is_not_the_hosts(tmp_path):
    def rank(start):
        facts = {"Collective name": "allreduce", "Group size": 2, "Process Group Name": "0"}
        return [
            step(1, start, 10 * MS),
            launch(1, start + 1000, start + 2000),
            kernel("ncclDevKernel_AllReduce", start + 5000, 7 * MS, correlation=1, **facts),
            launch(2, start + 3000, start + 4000),
            kernel("gemm", 7 * MS, 10 * MS, correlation=2),
        ]

    found = titles(load_ranks(tmp_path, rank(0), rank(6 * MS)))
    assert "60% of the path is before rank 1 began" in found and "waits for the host" not in found


def test_the_nodes_of_the_backward_pass_count_together(tmp_path):
    def make(t, c):
        yield span("user_annotation", "forward", t, t + 3 * MS)
        for n in range(3, 10):
            name = f"autograd::engine::evaluate_function: Node{n}"
            yield span("cpu_op", name, t + n * MS, t + (n + 1) * MS)
        for n in range(10):
            at = t + n * MS + 900_000
            yield from (
                launch(c + n, at, at + 900),
                kernel("k", at + 5000, at + 9000, correlation=c + n),
            )

    assert "mostly in the backward pass" in titles(load_ranks(tmp_path, steps_of(make)))


def test_without_markers_a_thread_that_runs_its_own_backward_pass_is_the_main_one(tmp_path):
    events = [span("user_annotation", "data_load", 0, 6 * MS)]
    events += [span("cpu_op", "autograd::engine::evaluate_function: MmBackward0", 6 * MS, 10 * MS)]
    events += [span("user_annotation", "gloo:all_reduce", 8 * MS, 9 * MS, tid=2)]
    assert titles(load_ranks(tmp_path, events)).startswith("The job waits for its input")


def test_unmatched_calls_are_not_put_down_to_untraced_ranks_when_all_are_traced(tmp_path):
    for rank in range(2):
        receive = span("user_annotation", "gloo:recv", 2000, 9 * MS)
        events = [step(1, 0, 10 * MS), span("cpu_op", "c10d::recv_", 0, 1000), receive]
        stated = {"rank": rank, "world_size": 2}
        write_trace(tmp_path / f"job/{rank}.json", events, distributedInfo=stated)
    assert "unmatched communication" in titles(load(tmp_path / "job", tmp_path))
    assert "an untraced rank" in titles(load(tmp_path / "job/0.json", tmp_path, run="half"))


def test_compiling_in_every_step_is_recompilation_and_no_warm_up(tmp_path):
    def make(t, _):
        yield span("cpu_op", "_compile.compile_inner (dynamo_timed)", t, t + 6 * MS)
        yield span("cpu_op", "aten::mm", t + 6 * MS, t + 10 * MS)

    warehouse = load_ranks(tmp_path, steps_of(make))
    [found] = records(warehouse.findings())
    assert (found["code"], found["cost_ns"]) == ("recompilation", 6 * MS)
    assert warehouse.sql(found["evidence_sql"]).fetchall()


def test_a_wait_beside_an_idle_gpu_is_unexplained(tmp_path):
    def make(t, c):
        yield from (launch(c, t, t + 1000), kernel("k", t + 5000, t + MS, correlation=c))
        yield launch(c + 1, t + 3000, t + 10 * MS - 1000, name="cudaDeviceSynchronize")

    assert "while the GPU is idle; cannot tell" in titles(load_ranks(tmp_path, steps_of(make)))


def test_one_stall_does_not_name_what_holds_the_host_in_other_steps(tmp_path):
    events, at = [], 0
    for n in range(6):
        stall = 100 * MS * (n == 3)
        events += [step(n, at, at + 10 * MS + stall), span("cpu_op", "usual", at, at + 8 * MS)]
        events += [span("cpu_op", "stalled", at + 8 * MS, at + 9 * MS + stall)]
        at += 10 * MS + stall
        events += [launch(n + 1, at - MS, at - MS + 1000)]
        events += [kernel("k", at - MS + 5000, at, correlation=n + 1)]
    assert "waits for the host, mostly in usual" in titles(load_ranks(tmp_path, events))


def test_compiled_code_is_not_told_to_compile(tmp_path):
    def make(t, c):
        yield span("cpu_op", "CompiledFunction", t, t + 9000)
        yield from gpu_bound(["gemm", ADD, ADD, ADD, ADD])(t, c)

    first = records(load_ranks(tmp_path, steps_of(make)).findings())[0]
    assert first["code"] == "unfused_kernels" and "backend is Inductor" in first["advice"]


def test_steps_of_two_lengths_have_no_typical_one(tmp_path):
    edges = [0, 1, 2, 3, 33, 63]
    steps = [step(n, edges[n] * MS, edges[n + 1] * MS) for n in range(5)]
    assert "from 1.00 ms to 30.0 ms, so none is typical" in titles(load_ranks(tmp_path, steps))


@pytest.mark.parametrize(
    ("lengths", "typical"),
    [
        ([100, 100, 180], [0, 1, 2]),
        ([105, 180, 100], [0, 1, 2]),
        ([100, 100, 120], [1, 2]),
        ([180, 100, 180], [1, 2]),
        ([50, 100, 180], [1, 2]),
        ([100, 100, 180, 100], [1, 2, 3]),
    ],
)
def test_a_first_step_tells_which_of_two_is_the_odd_one(tmp_path, lengths, typical):
    ends = [sum(lengths[:count]) * MS for count in range(len(lengths) + 1)]
    events = [step(number, *ends[number : number + 2]) for number in range(len(lengths))]
    events += [span("cpu_op", "aten::mm", *pair) for pair in itertools.pairwise(ends)]
    warehouse = load_ranks(tmp_path, events)
    steps = records(warehouse.analysis("job_steps"))
    assert [row["step"] for row in steps if row["is_typical"]] == typical
    assert ("1 of 3 steps took far longer" in titles(warehouse)) == (len(typical) == 3)


@pytest.mark.parametrize(("first_ms", "is_said"), [(10, True), (25, False), (0.125, False)])
def test_a_lone_step_is_held_against_the_first(tmp_path, first_ms, is_said):
    first_ns = int(first_ms * MS)
    steps = [step(0, 0, first_ns), step(1, first_ns, first_ns + 30 * MS)]
    assert ("only now and then" in titles(load_ranks(tmp_path, steps))) == is_said


@pytest.mark.parametrize(("slow", "is_said"), [([2], True), ([1, 2], False)])
def test_input_that_is_late_once_is_said_to_be(tmp_path, slow, is_said):
    def make(t, _):
        waited = 6 * MS if t // (10 * MS) in slow else 1000
        yield span("user_annotation", "get_batch", t, t + waited)
        yield span("cpu_op", "aten::mm", t + waited, t + 10 * MS)

    found = titles(load_ranks(tmp_path, steps_of(make, 4)))
    assert "waits for its input" in found and ("nearly all of it in step 2" in found) == is_said


@pytest.mark.parametrize(
    ("loader", "work", "is_said"),
    [
        ("get_batch", "aten::mm", True),
        ("get_batch", "MmBackward0", False),
        ("get_batch", "backward", False),
        ("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", "aten::mm", False),
    ],
)
def test_a_wait_for_batches_may_be_a_servers_for_requests(tmp_path, loader, work, is_said):
    def make(t, _):
        yield span("user_annotation", loader, t, t + 6 * MS)
        yield span("cpu_op", "aten::mm", t + 6 * MS, t + 7 * MS)
        yield span(
            "user_annotation" if work == "backward" else "cpu_op", work, t + 7 * MS, t + 10 * MS
        )

    found = by_code(load_ranks(tmp_path, steps_of(make, 4)))["input_starvation"]
    assert ("If this is a server" in found["advice"]) == is_said


@pytest.mark.parametrize(("first_ms", "is_said"), [(11, False), (40, True)])
def test_a_long_first_step_is_not_dropped_in_silence(tmp_path, first_ms, is_said):
    edges = [0, *range(first_ms, first_ms + 40, 10)]
    steps = [step(n, edges[n] * MS, edges[n + 1] * MS) for n in range(4)]
    summary = " ".join(load_ranks(tmp_path, steps).summary().split())
    assert (f"a first step of {first_ms}.0 ms" in summary) == is_said


@pytest.mark.parametrize(("waited_ms", "is_said"), [(4, True), (0.5, False)])
def test_a_gain_beside_a_wait_for_another_thread_is_doubted(tmp_path, capsys, waited_ms, is_said):
    lock = "<built-in method acquire of _thread.lock object at 0x7f00>"

    def make(t, _):
        yield span("python_function", lock, t, t + int(waited_ms * MS))
        yield span("cpu_op", "aten::mm", t + int(waited_ms * MS), t + 10 * MS)

    load_ranks(tmp_path, steps_of(make)).whatif(scale={"aten::mm": 0.5})
    assert ("waits for another thread or process" in capsys.readouterr().err) == is_said


def test_a_lone_trace_without_groups_has_no_group_size(tmp_path):
    warehouse = load_ranks(tmp_path, steps_of(gpu_bound(["ncclDevKernel_Generic"])))
    assert [row["group_size"] for row in records(warehouse.analysis("collective_bandwidth"))] == [
        None
    ]


def running_ahead(tmp_path, names):
    """The host issues a step in 8 ms, and the GPU takes 10."""
    events = []
    for n in range(5):
        issued, begun = 8 * n * MS, (10 * n + 9) * MS
        events += [step(n, issued, issued + 8 * MS)]
        for i, name in enumerate(names):
            at, start = issued + i * MS, begun + 2 * i * MS
            events += [launch(5 * n + i + 1, at, at + 1000)]
            events += [kernel(name, start, start + 2 * MS, correlation=5 * n + i + 1)]
    return load_ranks(tmp_path, events)


def test_a_quicker_network_gains_no_more_than_the_host_allows(tmp_path):
    first = records(running_ahead(tmp_path, ["gemm", *["ncclDevKernel_Generic"] * 4]).findings())[0]
    assert (first["code"], first["cost_ns"]) == ("exposed_communication", 2 * MS)
    assert "shows 8.00 ms, but the host takes 8.00 ms to issue a step" in first["advice"]


def test_a_gain_is_bounded_by_the_pace_of_a_host_that_runs_ahead(tmp_path, capsys):
    warehouse = running_ahead(tmp_path, ["gemm", ADD, ADD, ADD, ADD])
    first = records(warehouse.findings())[0]
    assert (first["code"], first["cost_ns"]) == ("unfused_kernels", 6 * MS)
    assert "takes 8.00 ms to issue a step, so at most 2.00 ms is gained" in first["advice"]
    warehouse.whatif({"gemm": 0.5})
    assert "lead" not in capsys.readouterr().err
    warehouse.whatif({"vectorized*": 0.6})
    assert "use up the host's lead" in capsys.readouterr().err


def test_no_kernel_is_named_among_many_small_ones(tmp_path):
    names = [f"own_{letter}" for letter in "abcdefghijklmnopqrst"]
    assert "spread over many kernels" in titles(load_ranks(tmp_path, steps_of(gpu_bound(names))))


@pytest.mark.parametrize("unrecorded", [0, 1])
def test_code_is_not_said_to_launch_little_where_launches_are_unrecorded(tmp_path, unrecorded):
    def make(t, c):
        yield from preparing(t, c)
        yield from [kernel("k", t + MS, t + MS + 1000, correlation=c + 1)] * unrecorded

    first = records(load_ranks(tmp_path, steps_of(make)).findings())[0]
    assert first["code"] == "host_bound"
    assert ("launches little" in first["advice"]) == (not unrecorded)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("doubts")
    events = steps_of(gpu_bound(["gemm"] * 7 + ["rms_norm"] * 3))
    write_trace(root / "whole/0.json", events, 0)
    write_trace(root / "other_rank/1.json", events, 1)
    write_trace(root / "no_gpu/0.json", [e for e in events if e["cat"] != "kernel"], 0)
    write_trace(root / "syncing/0.json", steps_of(syncing), 0)
    (root / "cut").mkdir()
    (root / "cut/0.json").write_text(json.dumps({"traceEvents": events})[:-400])
    steps = (*[prefill(8192)] * 4, *[decode(5)] * 3)
    Server(steps, captured_sizes=(8,)).write(root / "captured")
    Server(steps, captured_sizes=()).write(root / "plain")
    Server((*[decode(5)] * 3,), captured_sizes=()).write(root / "decode")
    return [load(folder, root) for folder in sorted(root.iterdir())][-1]


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("whole", "cut", "run cut is cut short"),
        ("whole", "no_gpu", "Only run whole recorded GPU work"),
        ("plain", "decode", "The shared phases are only"),
    ],
)
def test_the_gate_does_not_pass_what_it_cannot_judge(runs, before, after, words):
    result = cli("diff", before, after, "--fail-over", 50, "-w", runs.path)
    assert result.status == 2 and words in result.err
    assert cli("diff", before, after, "-w", runs.path).status == 0


def test_a_capture_on_one_side_is_no_change_of_operators(runs):
    rows = records(runs.diff("plain", "captured", phase="decode"))
    assert "Only run captured has a capture" in rows[0]["doubt"] and rows[0]["is_comparable"]
    assert [row["name"] for row in rows if row["status"] in ("added", "removed")] == []


def test_runs_without_a_common_rank_are_compared_on_average(runs):
    rows = [row for row in records(runs.diff("whole", "other_rank")) if row["section"] != "step"]
    assert {(row["rank"], row["work_change_ns"] or 0) for row in rows} == {(None, 0)}


@pytest.mark.parametrize("name", ["family:normalization", "normalization"])
def test_whatif_scales_a_family(runs, name):
    steps = records(runs.whatif({name: 0}, run="whole").filter("is_typical"))
    assert {row["measured_ns"] - row["predicted_ns"] > 2.9 * MS for row in steps} == {True}


def test_whatif_says_when_it_reaches_next_to_nothing(runs):
    result = cli("whatif", "--run", "syncing", "--scale", "*Synchronize=0", "-w", runs.path)
    assert "'*Synchronize' is only 0." in result.err


def test_rows_of_steps_can_be_asked_for_by_phase(runs):
    own = runs.analysis("steps", run="plain", phase="decode").select("step").fetchall()
    assert (
        runs.analysis("step_breakdown", run="plain", phase="decode").select("step").fetchall()
        == own
    )


def test_idle_time_that_is_a_backlog_is_doubted(tmp_path, capsys):
    events = [step(1, 0, 10 * MS), step(2, 10 * MS, 12 * MS), kernel("earlier", 0, MS)]
    events += [launch(1, 1000, 2000), kernel("k", 8 * MS, 9 * MS, correlation=1)]
    events += [kernel("earlier", 7 * MS, 8 * MS)]
    events += [launch(2, 10 * MS, 10 * MS + 1000), kernel("k", 11 * MS, 12 * MS, correlation=2)]
    warehouse = load_ranks(tmp_path, events)
    warehouse.analysis("temporal_breakdown")
    assert "Up to 6.00 ms of the idle time on rank 0 is probably work" in capsys.readouterr().err
    warehouse.analysis("temporal_breakdown", steps=2)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("lengths", "words"),
    [
        ([90, 10, 10, 10], "Step 0 takes 90.0 ms on the host, where later ones take 10.0 ms"),
        ([50, 90, 10, 10, 10], "sums with --steps 2-4 leave it out"),
        ([90, 10], ""),
        ([19, 10, 10, 10], ""),
        ([10, 90, 10, 10, 10], ""),
        ([25, *[10] * 20], ""),
    ],
)
def test_sums_over_a_long_start_are_doubted(tmp_path, capsys, lengths, words):
    ends = [sum(lengths[:count]) * MS for count in range(len(lengths) + 1)]
    events = [step(number, *ends[number : number + 2]) for number in range(len(lengths))]
    warehouse = load_ranks(tmp_path, events)
    warehouse.analysis("operator_stats", steps=[0, 1])
    assert capsys.readouterr().err == ""
    warehouse.analysis("operator_stats")
    said = capsys.readouterr().err
    assert words in said and bool(said) == bool(words)


@pytest.mark.parametrize(
    ("model", "words"),
    [("NVIDIA Z9", "No peaks are known for the NVIDIA Z9"), (None, "does not name its GPU")],
)
def test_a_gpu_without_peaks_is_said_to_be_until_they_are_given(tmp_path, capsys, model, words):
    events = [operator("mm", 0, 100, (8, 8), (8, 8)), *work(10)]
    write_trace(tmp_path / "job/0.json", events, deviceProperties=[{"id": 0, "name": model}])
    write_trace(tmp_path / "known/0.json", events, deviceProperties=H100)
    load(tmp_path / "known", tmp_path).analysis("roofline")
    warehouse = load(tmp_path / "job", tmp_path)
    warehouse.analysis("roofline", peak_tflops=100)
    assert capsys.readouterr().err == ""
    warehouse.analysis("roofline")
    assert words in capsys.readouterr().err


def test_a_snapshot_without_a_history_gives_no_all_clear(corpus, tmp_path):
    summary = load(
        corpus / "public/snapshots/flexgen_2023/oom_snapshot.pickle.gz", tmp_path
    ).summary()
    assert "a failed allocation would not show" in summary and "Nothing stands out" not in summary


def test_a_server_that_is_behind_is_not_idle(corpus, tmp_path, capsys):
    warehouse = load(corpus / "public/kineto/tl_sglang_decode", tmp_path)
    [summary] = records(warehouse.analysis("run_summary"))
    [own] = records(warehouse.analysis("step_breakdown", phase="decode"))
    assert summary["gpu_idle_frac"] == pytest.approx(own["idle_frac"], abs=0.01)
    assert own["idle_frac"] < 0.1 and capsys.readouterr().err == ""
    warehouse.analysis("step_breakdown")
    assert "Up to 463 ms of the idle time" in capsys.readouterr().err


@pytest.mark.parametrize("later_ms", [10, 13])
def test_captures_whose_steps_differ_are_not_blended_silently(later_ms, tmp_path):
    for first, length in ((0, 10 * MS), (100, later_ms * MS)):
        steps = [step(n, n * length, (n + 1) * length) for n in range(first, first + 4)]
        write_trace(tmp_path / f"job/{first}.json", steps)
    note = "Steps take 13.0 ms in capture 1 and 10.0 ms in capture 0"
    assert (note in titles(load(tmp_path / "job", tmp_path))) == (later_ms == 13)


def test_the_gpus_of_one_rank_are_not_summed(tmp_path):
    work = [kernel("gemm", 0, ms * MS, device=n) for n, ms in enumerate((10, 6, 0.01))]
    found = load_ranks(tmp_path, work).analysis("_gpu_overview").select("rank, span_ns")
    assert found.fetchall() == [("0, GPU 0", 10 * MS), ("0, GPU 1", 6 * MS)]
