"""Prefill and decode: read from markers, and never averaged."""

from itertools import count

import pytest

from fixtures.serving_job import Server, decode, prefill
from tests.graphs.jobs import call, gpu, label
from tests.graphs.test_background import over_gloo
from tests.support import (
    FIXTURES,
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

MARKERS = {
    "step[DECODE bs=16]": ("decode", 16, 16),
    "step[DECODE bs=64 g_sq=128 g_sqsq=256 g_sk=131072]": ("decode", 64, 128),
    "step[EXTEND bs=2 toks=4096]": ("prefill", 2, 4096),
    "step[MIXED bs=2 c=1 g=1 c_sq=5 c_sqsq=25 g_sq=1]": ("mixed", 2, 6),
    "step[MIXED bs=2]": ("mixed", 2, None),
    "step[TARGET_VERIFY bs=4]": ("decode", 4, None),
    "step[IDLE bs=0]": (None, 0, None),
    "execute_8192_context_9(sq8155sk9sqsq7sqsk7)_generation_37(sq37sk5sqsq37sqsk5)": (
        "mixed",
        46,
        8192,
    ),
    "execute_context_2(6144)_generation_0(0)": ("prefill", 2, 6144),
    "execute_context_1(888_788544)_generation_0(0)": ("prefill", 1, 888),
    "execute_context_0(0)_generation_64(64)": ("decode", 64, 64),
    "execute_context_0_generation_5": ("decode", 5, 5),
    "execute_context_1_generation_5": ("mixed", 6, None),
    "execute_new_3_cached_0": ("prefill", 3, None),
    "execute_new_0_cached_3": ("decode", 3, None),
}
EIGHT_FOUR = (*[prefill(2048)] * 8, *[decode(30)] * 4)
SERVERS = {
    "base": Server(EIGHT_FOUR),
    "more_decode": Server((*[prefill(2048), decode(30)] * 8, *[decode(30)] * 40), seed=1),
    "slow_decode": Server(EIGHT_FOUR, decode_factor=1.1, seed=2),
    "short_prompts": Server((*[prefill(256)] * 6, *[prefill(2048)] * 3, decode(30)), seed=3),
    "long_prompts": Server((*[prefill(4096)] * 3, *[decode(30)] * 3), seed=4),
    "idle": Server((*[decode(4)] * 3, *[prefill(64)] * 4, prefill(8192, idle_us=10**6))),
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    root = tmp_path_factory.mktemp("served")
    for name, server in SERVERS.items():
        wh = load(server.write(root / name), root)
    return wh


def marker(name, start_ns, end_ns):
    return span("user_annotation", name, start_ns, end_ns)


def test_what_markers_say(tmp_path):
    events = [marker(name, 100 * n, 100 * n + 50) for n, name in enumerate(MARKERS)]
    steps = load_ranks(tmp_path, events).analysis("steps")
    assert steps.select("phase, batch_size, tokens").fetchall() == list(MARKERS.values())


def test_markers_inside_the_profilers_steps(tmp_path):
    inner = [marker("step[DECODE bs=2]", 100 * n + 10, 100 * n + 50) for n in range(5)]
    stepped = [step(7 + n, 100 * n, 100 * n + 100) for n in range(5)]
    wh = load_ranks(tmp_path, stepped + inner, [step(7, 0, 500), *inner])
    found = wh.sql(
        "SELECT list(step ORDER BY step), sum(tokens) FROM steps GROUP BY rank ORDER BY rank"
    )
    assert found.fetchall() == [([7, 8, 9, 10, 11], 10), ([0, 1, 2, 3, 4], 10)]


def test_a_step_lasts_until_its_gpu_work_ends(served):
    first, second = records(served.analysis("phase_summary", run="base"))
    assert [(p["phase"], p["steps"], p["tokens"]) for p in (first, second)] == [
        ("prefill", 8, 8 * 2048),
        ("decode", 4, 4 * 30),
    ]
    gpu_ns = 3 * (570 + 32 * 1.32) * 1000
    assert second["step_ns"] == pytest.approx(gpu_ns, rel=0.03)
    assert second["tokens_per_s"] == pytest.approx(30e9 / gpu_ns, rel=0.03)
    markers = served.analysis("steps", run="base", phase="decode").max("duration_ns")
    assert markers.fetchall()[0][0] < gpu_ns / 100


def test_summaries_are_of_the_phase_with_most_time_unless_one_is_chosen(served):
    phases = {row["phase"]: row for row in records(served.analysis("phase_summary", run="base"))}
    for asked, meant in ((None, "prefill"), ("decode", "decode")):
        [summary] = records(served.analysis("run_summary", run="base", phase=asked))
        assert (summary["phase"], summary["step_ns"]) == (meant, phases[meant]["step_ns"])
        path = served.analysis("critical_path_by_cause", run="base", phase=asked).sum("per_step_ns")
        assert path.fetchall()[0][0] == pytest.approx(phases[meant]["step_ns"], rel=0.02)
    calls = served.analysis("kernel_families", run="base", phase="decode").sum("calls")
    assert calls.fetchall() == [(4 * 12,)]
    [finding, *_] = records(served.findings(run="base", phase="decode"))
    assert served.sql(finding["evidence_sql"]).sum("calls").fetchall() == [(4 * 12,)]


def test_another_phases_time_is_not_idle_time(served):
    rows = served.analysis("temporal_breakdown", run="more_decode", phase="decode")
    assert rows.select("idle_frac").fetchall()[0][0] < 0.05


def test_an_idle_server_and_a_long_prompt_are_no_faults(served):
    longest = served.analysis("job_steps", run="idle").max("duration_ns").fetchall()[0][0]
    assert longest == pytest.approx(3 * (570 + 8192 * 1.32) * 1000, rel=0.03)
    assert ("outlier_steps",) not in served.findings(run="idle").select("code").fetchall()


def durations(tmp_path, *ranks):
    steps = load_ranks(tmp_path, *ranks).analysis("job_steps").order("step")
    return [ns for (ns,) in steps.select("duration_ns").fetchall()]


@pytest.mark.parametrize(
    ("pause", "next_batch", "expected"), [(50, 1, 100), (50, 9, 150), (500, 1, 100), (500, 9, 600)]
)
def test_a_pause_is_idleness_only_if_no_request_ran_on(pause, next_batch, expected, tmp_path):
    events = [
        marker("step[DECODE bs=8]", 0, 100),
        marker("step[EXTEND bs=1 toks=64]", 100 + pause, 200 + pause),
        marker(f"step[DECODE bs={next_batch}]", 200 + pause, 300 + pause),
    ]
    assert durations(tmp_path, events) == [100, expected, 100]


def in_turn(*names, pause=0):
    """Markers of 100 ns each, with a pause after the first."""
    starts = [100 * n + pause * (n > 0) for n in range(len(names))]
    return [marker(name, at, at + 100) for name, at in zip(names, starts, strict=True)]


@pytest.mark.parametrize(
    ("running", "last", "expected"), [(2, 10, 600), (3, 10, 100), (2, 64, 100)]
)
def test_a_prompt_in_chunks_is_one_request(running, last, expected, tmp_path):
    chunks = [f"step[EXTEND bs=1 toks={tokens}]" for tokens in (64, 64, last)]
    events = in_turn(f"step[DECODE bs={running}]", *chunks, "step[DECODE bs=3]", pause=500)
    assert durations(tmp_path, events)[1] == expected


def test_a_mixed_step_can_show_that_the_server_was_idle(tmp_path):
    names = [f"execute_context_{new}_generation_{old}" for new, old in ((0, 8), (1, 0), (1, 1))]
    warehouse = load_ranks(tmp_path, in_turn(*names, pause=50))
    assert "50 ns of pauses, taken for an idle server's" in warehouse.summary(phase="prefill")


@pytest.mark.parametrize(("length", "is_outlier"), [(300, False), (900, True)])
def test_more_tokens_explain_only_so_much(length, is_outlier, tmp_path):
    events = [*in_turn(*["step[DECODE bs=8]"] * 5), marker("step[DECODE bs=16]", 500, 500 + length)]
    codes = load_ranks(tmp_path, events).findings().select("code").fetchall()
    assert (("outlier_steps",) in codes) == is_outlier


@pytest.mark.parametrize("ahead", [0, 1])
def test_step_numbers_that_do_not_line_up_are_noted(ahead, tmp_path):
    markers = in_turn("step[DECODE bs=8]", "step[EXTEND bs=1 toks=64]", "step[DECODE bs=9]")
    ranks = [
        [*(step(n + more, 100 * n, 100 * n + 100) for n in range(3)), *markers]
        for more in (0, ahead)
    ]
    assert ("disagree on the phase of 2 steps" in load_ranks(tmp_path, *ranks).summary()) == ahead


def test_a_rank_that_is_slow_in_one_phase_is_priced_in_it(tmp_path):
    def rank(prefill_ms):
        events, at, ms = [], 0, 1_000_000
        for n, name in enumerate((["step[DECODE bs=8]"] * 4 + ["step[EXTEND bs=1 toks=64]"]) * 4):
            own, slowest = (prefill_ms * ms, 30 * ms) if "EXTEND" in name else (5 * ms, 5 * ms)
            facts = {"Collective name": "allreduce", "Group size": 2, "Process Group Name": "0"}
            events += [marker(name, at, at + 3000), launch(2 * n + 1, at, at + 1000)]
            events += [launch(2 * n + 2, at + 1000, at + 2000)]
            events.append(kernel("gemm", at + 1000, at + own, correlation=2 * n + 1))
            reduced = at + own, at + slowest + ms
            events.append(
                kernel("ncclDevKernel_AllReduce", *reduced, correlation=2 * n + 2, **facts)
            )
            at += slowest + ms
        return events

    first = records(load_ranks(tmp_path, rank(20), rank(30)).findings(phase="prefill"))[0]
    assert (first["code"], first["ranks"]) == ("straggler", [1])
    assert first["cost_ns"] == pytest.approx(10e6, rel=0.02)


def test_a_draft_models_pass_is_part_of_a_step(tmp_path):
    events = [marker("step[TARGET_VERIFY bs=4]", 100 * n, 100 * n + 60) for n in range(3)]
    events += [marker("step[DRAFT_EXTEND bs=4]", 100 * n + 70, 100 * n + 90) for n in range(2)]
    assert durations(tmp_path, events) == [60, 100, 100]


def test_a_rank_without_markers_stretches_no_step(tmp_path):
    marked = [marker("step[DECODE bs=4]", 100 * n, 100 * n + 100) for n in range(3)]
    assert durations(tmp_path, marked, [marker("dummy", 0, 300)]) == [100] * 3


def test_the_summary_the_report_and_whatif_go_phase_by_phase(served, tmp_path):
    text = served.summary(run="base")
    assert (
        text.index("Phase prefill") < text.index("Findings in prefill") < text.index("Phase decode")
    )
    assert "Phase prefill" not in served.summary(run="base", phase="decode")
    page = served.report(tmp_path / "page.html", run="base").read_text(encoding="utf-8")
    assert page.index("<h2>Phases") < page.index("<h2>Prefill") < page.index("<h2>Decode")
    lines = cli(
        "whatif", "-w", served.path, "--run", "base", "--scale", "gemm*=0.5"
    ).out.splitlines()
    assert [line.split()[1] for line in lines[-2:]] == ["prefill", "decode"]
    assert len(served.whatif("gemm*=0.5", run="base", phase="decode").fetchall()) == 4


def test_a_phase_that_the_run_lacks_is_named(served):
    result = cli("show", "findings", "-w", served.path, "--run", "base", "--phase", "mixed")
    assert result.status == 2
    assert "no phase 'mixed'. It has prefill, decode." in result.err


@pytest.mark.parametrize(
    ("baseline", "candidate", "status", "words"),
    [
        ("base", "more_decode", 0, "Typical decode step"),
        ("base", "slow_decode", 1, "The typical decode step grew"),
        ("short_prompts", "base", 0, "Steps of equal size are paired"),
        ("base", "long_prompts", 0, "Not like for like: tokens 2048 -> 4096"),
    ],
)
def test_diff_compares_like_with_like(served, baseline, candidate, status, words):
    result = cli("diff", baseline, candidate, "-w", served.path, "--fail-over", "5")
    assert result.status == status
    assert words in result.out + result.err


def decoding(folder, context, attention_us, gemm_us):
    """Four steps of 32 requests, each with one kernel of attention and one product."""
    label = f"execute_32_context_0(sq0sk0sqsq0sqsk0)_generation_32(sq32sk{context}sqsq32sqsk1)"
    attention, length = 1000 * attention_us, 1000 * (attention_us + gemm_us)
    events = []
    for t in range(0, 4 * length, length):
        events += [
            marker(label, t, t + length),
            launch(t + 1, t, t + 5),
            launch(t + 2, t + 5, t + 9),
        ]
        events.append(kernel("paged_attention", t + 10, t + attention, correlation=t + 1))
        events.append(kernel("gemm", t + attention, t + length, correlation=t + 2))
    return write_trace(folder / "0.json", events)


@pytest.mark.parametrize(
    ("context", "attention_us", "gemm_us", "ratio", "status", "words"),
    [
        (6400, 800, 600, 1.4, 0, "context length 100 -> 200"),
        (6400, 1200, 600, 1.4, 1, "context length 100 -> 200"),
        (6400, 400, 1000, 1, 1, "context length 100 -> 200"),
        (3264, 800, 600, 1, 1, "The typical decode step grew"),
    ],
)
def test_a_longer_context_explains_longer_attention_and_no_more(
    tmp_path, context, attention_us, gemm_us, ratio, status, words
):
    load(decoding(tmp_path / "a", 3200, 400, 600), tmp_path, run="a")
    warehouse = load(decoding(tmp_path / "b", context, attention_us, gemm_us), tmp_path, run="b")
    step = records(warehouse.diff("a", "b"))[0]
    assert step["size_ratio"] == pytest.approx(ratio, abs=0.001)
    result = cli("diff", "a", "b", "-w", warehouse.path, "--fail-over", "5")
    assert (result.status, words in result.out + result.err) == (status, True)


def test_diff_has_a_step_row_for_each_phase(served, tmp_path):
    rows = served.diff("base", "slow_decode").filter("section = 'step'")
    changes = dict(rows.select("phase, change_frac").fetchall())
    assert changes == pytest.approx({"prefill": 0, "decode": 0.1}, abs=0.015)
    page = served.report(tmp_path / "page.html", run="slow_decode", baseline="base")
    assert "<h2>Decode" in page.read_text(encoding="utf-8")


def test_files_whose_gpu_tails_overlap_both_load(tmp_path):
    first = [
        marker("step[EXTEND bs=1 toks=9]", 0, 100),
        kernel("a", 50, 400),
        kernel("b", 400, 900),
    ]
    write_trace(tmp_path / "job/first.json", first)
    write_trace(
        tmp_path / "job/second.json", [marker("step[DECODE bs=1]", 110, 200), kernel("c", 900, 950)]
    )
    steps = load(tmp_path / "job", tmp_path).analysis("steps").select("phase")
    assert steps.fetchall() == [("prefill",), ("decode",)]


@pytest.mark.parametrize(
    ("names", "ranks", "expected"),
    [
        (["dp0_pp0_tp0_rank0.1", "dp1_pp0_tp0_rank0.2"], [0, 0], [(0, 0), (1, 1)]),
        (["replica_0/rank0", "replica_1/rank0"], [0, 0], [(0, 0), (1, 1)]),
        (["7-TP-0-DP-0", "7-TP-1-DP-1"], [0, 1], [(0, None), (0, None)]),  # One job.
        (["fsdp0", "fsdp1"], [0, 0], [(0, None)]),  # Rivals.
    ],
)
def test_replicas_are_told_by_name_where_ranks_repeat(tmp_path, names, ranks, expected):
    for n, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        events = [marker("step[DECODE bs=1]", n, 100), marker("step[DECODE bs=1]", 100, 200)]
        write_trace(tmp_path / f"job/{name}.json", events, rank)
    traces = load(tmp_path / "job", tmp_path).analysis("traces")
    assert traces.select("capture, replica").fetchall() == expected


@pytest.mark.parametrize("name", ["launch_stats", "operator_stats", "kernel_stats"])
def test_a_sum_for_a_phase_is_that_of_its_steps(served, name):
    own = served.analysis("steps", run="base", phase="decode").select("step").fetchall()
    expected = records(served.analysis(name, run="base", steps=[step for (step,) in own]))
    assert records(served.analysis(name, run="base", phase="decode")) == expected
    assert expected != records(served.analysis(name, run="base"))


def test_a_misspelt_phase_is_no_empty_answer(served):
    result = cli("sql", "FROM kernel_stats", "--set", "phase=Decode", "-w", served.path)
    assert result.status == 2 and "There are: prefill, decode, mixed" in result.err


def serving(tmp_path, run, *steps):
    """Each step is a marker's text, its kernels' lengths by name, and options. Times are in µs."""
    events, at, ids = [], 0, count(1)
    for text, kernels, *more in steps:
        options = dict(more)
        if pause := options.get("pause"):
            events.append(label("schedule", at, at := at + pause))
        began = at
        at += options.get("host", 0)
        for name, length in kernels.items():
            if name == "argmax":
                ended = at
            is_replay = "DECODE" in text and "host" not in options and name != "argmax"
            launching = "cudaGraphLaunch" if is_replay else "cudaLaunchKernel"
            events.append(call(launching, at + 1, at + 2, n := next(ids)))
            events.append(gpu(name, at + 3, at + length - 1, correlation=n))
            events.append(call("cudaDeviceSynchronize", at + 2, at := at + length))
        events.append(label(f"step[{text}]", began, ended if "argmax" in kernels else at))
    return load_ranks(tmp_path, events, run=run)


def gate(warehouse):
    result = cli("diff", "a", "b", "-w", warehouse.path, "--fail-over", "10")
    return result.status, " ".join(result.err.split())


SMALL = ("DECODE bs=32", {"gemm": 1000})
PROMPT = ("EXTEND bs=2 toks=2048", {"gemm": 1800, "paged_attention": 200})


@pytest.mark.parametrize(("size", "words"), [(40, "those of 40 requests or more"), (8, "graph")])
def test_steps_without_a_graph_are_priced_and_no_outliers(tmp_path, size, words):
    eager = (f"DECODE bs={size}", {"gemm": 1000}, ("host", 2000))
    serving(tmp_path, "a", *[SMALL] * 9)
    warehouse = serving(tmp_path, "b", SMALL, *[SMALL, SMALL, SMALL, eager] * 2)
    found = {row["code"]: row for row in records(warehouse.findings(run="b"))}
    assert found["graph_misses"]["title"].startswith("2 of 8 decode steps")
    assert found["graph_misses"]["title"].endswith(words)
    assert found["graph_misses"]["cost_ns"] == pytest.approx(500_000, rel=0.01)
    assert not found.keys() & {"outlier_steps", "host_bound"}
    status, said = gate(warehouse)
    assert status == 0 and "and 75% of the candidate's." in said
    assert "50% of the candidate's time in this phase is in steps of sizes" in said


def test_a_stall_in_a_step_without_a_graph_is_not_the_graphs(tmp_path):
    eager = [("DECODE bs=40", {"gemm": 1000}, ("host", host)) for host in (2000, 42_000, 2000)]
    warehouse = serving(tmp_path, "a", *[SMALL] * 8, *eager)
    costs = {row["code"]: row["cost_ns"] for row in records(warehouse.findings())}
    assert costs["outlier_steps"] == pytest.approx(4e6, rel=0.02)
    assert costs["graph_misses"] == pytest.approx(0.6e6, rel=0.1)


def test_work_before_a_marker_is_scaled_once_another_rank_has_begun(tmp_path):
    late = [label("load", 0, 700), label("step[EXTEND bs=1 toks=8]", 700, 1000)]
    warehouse = load_ranks(tmp_path, [label("step[EXTEND bs=1 toks=8]", 200, 300)], late)
    [row] = records(warehouse.whatif({"load": 0.5}))
    assert (row["measured_ns"], row["predicted_ns"]) == (800_000, 550_000)


def test_pauses_that_are_left_out_are_told_by_diff_and_not_scaled(tmp_path):
    serving(tmp_path, "a", *[PROMPT] * 4)
    warehouse = serving(tmp_path, "b", *[(*PROMPT, ("pause", 6000))] * 4)
    assert "0% of the baseline's time in this phase, and 75% of" in gate(warehouse)[1]
    assert "schedule" not in {row["name"] for row in records(warehouse.diff("a", "b"))}
    steps = records(warehouse.whatif({"schedule": 0.5}, run="b"))
    assert [row["predicted_ns"] for row in steps] == [2_000_000] * 4


@pytest.mark.parametrize(
    ("prompt", "gemm", "attention", "status", "words"),
    [
        ("bs=1 toks=1024", 1800, 100, 0, "it does, prefill's GPU time grew by 90%"),
        ("bs=1 toks=2048", 1800, 600, 0, "mean prompt 1024 -> 2048"),
        ("bs=1 toks=2048", 2200, 400, 1, "grew by more than 10%."),
    ],
)
def test_a_prefill_step_is_held_to_its_prompts(tmp_path, prompt, gemm, attention, status, words):
    serving(tmp_path, "a", *[PROMPT] * 4)
    other = (f"EXTEND {prompt}", {"gemm": gemm, "paged_attention": attention})
    found, said = gate(serving(tmp_path, "b", *[other] * 4))
    assert found == status and words in said


def test_diff_counts_work_between_markers(tmp_path):
    for run, length in (("a", 100), ("b", 500)):
        warehouse = serving(tmp_path, run, *[(SMALL[0], {"gemm": 1000, "argmax": length})] * 4)
    changes = {(row["section"], row["name"]): row for row in records(warehouse.diff("a", "b"))}
    assert changes["kernel", "argmax"]["change_ns"] == 400_000
    assert changes["critical_path", "argmax (GPU)"]["status"] == "changed"


@pytest.mark.parametrize(("resumed", "expected"), [(3, 600), (1, 100)])
def test_a_pause_between_two_chunks_is_no_idleness_if_requests_ran_on(resumed, expected, tmp_path):
    chunks = [f"step[EXTEND bs=1 toks={tokens}]" for tokens in (64, 10)]
    events = in_turn(*chunks, f"step[DECODE bs={resumed}]", pause=500)
    assert durations(tmp_path, events)[1] == expected


def sampling(sample_us, is_on_gpu):
    """Steps of 10 ms. After the marker's 2 ms a rank samples, and then gathers until 9.9 ms."""
    events = []
    for n, at in enumerate(range(0, 60_000, 10_000)):
        sampled = at + 2000 + sample_us
        events.append(label("step[DECODE bs=8]", at, at + 2000))
        if is_on_gpu:
            for place, name in enumerate(("gemm", "argmax", "ncclDevKernel_AllGather")):
                start, end = (at + 10, at + 2020, sampled, at + 9900)[place : place + 2]
                called, correlation = at + (1, 2005, 2010)[place], 3 * n + place + 1
                events.append(call("cudaLaunchKernel", called, called + 1, correlation))
                events.append(gpu(name, start, end, correlation=correlation))
            events.append(call("cudaDeviceSynchronize", at + 2015, at + 9905, 100 + n))
        else:
            events.append(label("sample", at + 2000, sampled))
            events += over_gloo("all_gather", sampled, at + 9900)
    return events


@pytest.mark.parametrize("is_on_gpu", [False, True])
def test_a_rank_that_is_slow_between_markers_is_found(is_on_gpu, tmp_path):
    warehouse = load_ranks(tmp_path, sampling(1000, is_on_gpu), sampling(7000, is_on_gpu))
    [slow] = records(warehouse.sql("FROM stragglers WHERE is_straggler"))
    assert (slow["rank"], slow["cause"]) == (1, "argmax" if is_on_gpu else "sample")
    assert slow["excess_ns"] == pytest.approx(6e6, rel=0.01)


def test_a_real_server_whose_rank_sleeps_in_sampling(tmp_path):
    first = records(load(FIXTURES / "vllm_cpu", tmp_path).findings())[0]
    assert (first["code"], first["ranks"]) == ("straggler", [1])
    assert first["cost_ns"] == pytest.approx(100e6, rel=0.15) and "sampling" in first["advice"]


def test_a_marker_inside_the_profilers_step_names_no_code(tmp_path):
    events = [step(n, 100 * n, 100 * n + 100) for n in range(3)]
    events += in_turn(*(f"step[DECODE bs={size}]" for size in (1, 2, 3)))
    path = load_ranks(tmp_path, events).analysis("critical_path")
    assert path.select("bound_by, annotation").distinct().fetchall() == [("untraced", None)]
