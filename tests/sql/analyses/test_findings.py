"""The top finding is the true one, each rule fires on its own fault, and a clean job has none."""

import re

import duckdb
import pytest

from fixtures.gpu_job import Job, SlowHost, simulate
from tests.support import (
    FIXTURES,
    by_code,
    cli,
    kernel,
    launch,
    load,
    records,
    span,
    step,
    write_trace,
)
from tracelake.catalog.catalog import Catalog

MS = 1_000_000


def steps_of(make, count=3, length=10 * MS):
    """`make(start, correlation)` gives one step's events."""
    return [
        event
        for n in range(count)
        for event in [step(n, n * length, (n + 1) * length), *make(n * length, 1000 * (n + 1))]
    ]


def gpu_bound(names, **options):
    def make(t, c):
        each = 10 * MS // len(names)
        for i, name in enumerate(names):
            yield launch(c + i, t + 1000 * i, t + 1000 * i + 500)
            yield kernel(
                name, t + i * each + 9000, t + (i + 1) * each + 9000, correlation=c + i, **options
            )

    return make


def starved(t, c):
    yield span(
        "user_annotation",
        "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__",
        t,
        t + 6 * MS,
    )
    yield launch(c, t + 6 * MS, t + 6 * MS + 1000)
    yield kernel("k", t + 6 * MS + 5000, t + 10 * MS, correlation=c)


def launching(t, c):
    for i in range(100):
        yield launch(c + i, t + i * 100_000, t + i * 100_000 + 99_000)
        yield kernel("tiny", t + i * 100_000 + 90_000, t + i * 100_000 + 91_000, correlation=c + i)


def syncing(t, c):
    yield launch(c, t, t + 1000)
    yield kernel("k", t + 5000, t + 6 * MS, correlation=c)
    yield span("cpu_op", "aten::item", t + 2000, t + 6 * MS + 2000)
    yield launch(c + 1, t + 3000, t + 6 * MS + 1000, name="cudaStreamSynchronize")


def slow_reduction(t, c):
    facts = {"Collective name": "allreduce", "In msg nelems": 2_500_000, "dtype": "Float"}
    facts |= {"Group size": 2, "Process Group Name": "0", "Seq": c}
    yield launch(c, t, t + 1000)
    yield kernel("ncclDevKernel_AllReduce", t + 5000, t + 10 * MS + 4000, correlation=c, **facts)


def overlapping(elements):
    """A reduction of 9 ms, the first 7 of them beside a kernel, and then a kernel that needs it."""

    def make(t, c):
        launched, reduction = slow_reduction(t, c)
        facts = reduction["args"] | {"In msg nelems": elements, "stream": 8}
        yield from (launched, kernel(reduction["name"], t + 5000, t + 9 * MS, **facts))
        yield launch(c + 1, t + 1000, t + 2000)
        yield kernel("backward", t + 6000, t + 7 * MS, correlation=c + 1)
        yield launch(c + 2, t + 3000, t + 4000)
        yield kernel("update", t + 9 * MS + 1000, t + 10 * MS, correlation=c + 2)

    return make


def emptying(t, c):
    """`cudaFree` waits for the first of two kernels, and the GPU then idles for 2 ms."""
    yield from (launch(c, t, t + 1000), kernel("a", t + 5000, t + 4 * MS, correlation=c))
    yield launch(c + 3, t + 2000, t + 4 * MS + 1000, name="cudaFree")
    yield from reducing(t, c, launched=t + 6 * MS, began=t + 6 * MS + 5000)


def running_ahead(t, c):
    yield from (launch(c, t, t + 1000), kernel("a", t + 5000, t + 4 * MS, correlation=c))
    yield from reducing(t, c, launched=t + 1_400_000, began=t + 4 * MS)


def reducing(t, c, launched, began):
    facts = {"Collective name": "allreduce", "Group size": 2, "Process Group Name": "0", "Seq": c}
    yield launch(c + 1, launched, launched + 1000)
    yield kernel("b", began, began + 3 * MS, correlation=c + 1)
    yield launch(c + 2, launched + 2000, launched + 3000)
    yield kernel(
        "ncclDevKernel_AllReduce", began + 3 * MS, t + 9_100_000, correlation=c + 2, **facts
    )
    yield launch(c + 4, launched + 4000, t + 9_101_000, name="cudaDeviceSynchronize")


def host_beside_gpu(t, c):
    """The last kernel waits for 8 ms of Python, but the GPU idles for only 1 ms of the step."""
    yield launch(c, t, t + 1000)
    yield kernel("long", t + 5000, t + 7 * MS, correlation=c)
    yield span("cpu_op", "python_work", t + 2000, t + 8 * MS)
    yield launch(c + 1, t + 8 * MS, t + 8 * MS + 1000)
    yield kernel("late", t + 8 * MS + 5000, t + 10 * MS, correlation=c + 1)


def with_outlier(name=None):
    edges = [0, 10, 20, 30, 60, 70]
    stall = [span("user_annotation", name, 30 * MS, 50 * MS)] if name else []
    return [step(n, edges[n] * MS, edges[n + 1] * MS) for n in range(5)] + stall


def starved_in_operators(t, c):
    """As profilers of 2021 record it: the loader is an operator, with others under it."""
    loader, *rest = starved(t, c)
    return [loader | {"cat": "cpu_op"}, span("cpu_op", "aten::empty", t, t + 5 * MS), *rest]


def fetching(t, c):
    """One `.cpu()`, which copies and then synchronises."""
    launched, work, fetch, _ = syncing(t, c)
    copy = "Memcpy DtoH (Device -> Pageable)"
    yield from (launched, work, fetch | {"name": "aten::to"})
    yield launch(c + 1, t + 3000, t + 6 * MS + 1000, name="cudaMemcpyAsync")
    yield kernel(copy, t + 6 * MS, t + 6 * MS + 500, cat="gpu_memcpy", correlation=c + 1)
    yield launch(c + 2, t + 6 * MS + 1100, t + 6 * MS + 1500, name="cudaStreamSynchronize")


def preparing(t, c):
    frames = [("run.py(1): main", 10), ("app/io.py(7): prepare", 6), ("app/io.py(9): decode", 5)]
    for name, length in frames:
        yield span("python_function", name, t + 10, t + length * MS - 10)
    yield span("cpu_op", "aten::empty", t + 20, t + 4 * MS)
    yield from list(starved(t, c))[1:]


def warming(t, c):
    yield launch(c, t, t + 9 * MS)
    yield kernel("k", t + 9 * MS, t + 10 * MS, correlation=c)


def beside_a_product(t, c, device=0):
    """Five small kernels of 2 ms, the first four of them beside a product on another stream."""
    yield from gpu_bound([ADD] * 5)(t, c)
    yield launch(c + 9, t + 7000, t + 7500)
    yield kernel("gemm", t + 10_000, t + 8 * MS + 9000, correlation=c + 9, stream=8, device=device)


def copying(name, beside_ms=0, beside="side"):
    """A copy of 6 ms and a kernel that needs it. Another stream computes as the copy begins."""

    def make(t, c):
        yield launch(c, t, t + 1000, name="cudaMemcpyAsync")
        yield kernel(name, t + 9000, t + 6 * MS + 9000, cat="gpu_memcpy", correlation=c)
        yield launch(c + 1, t + 1000, t + 2000)
        yield kernel("gemm", t + 6 * MS + 9000, t + 10 * MS + 9000, correlation=c + 1)
        if beside_ms:
            yield launch(c + 2, t + 2000, t + 3000)
            yield kernel(beside, t + 9000, t + beside_ms * MS + 9000, correlation=c + 2, stream=8)

    return make


def prefetching(copy_from_ms, copy_ms):
    """A host that is busy all the time, and a copy on a side stream that nothing waits for."""

    def make(t, c):
        began = t + round(copy_from_ms * MS)
        for at in range(t, t + 10 * MS, 50_000):
            yield span("cpu_op", "aten::view", at + 10, at + 40_000)
        yield launch(c, began - 5000, began - 4000, name="cudaMemcpyAsync")
        ended = began + round(copy_ms * MS)
        yield kernel(UPLOAD, began, ended, cat="gpu_memcpy", correlation=c, stream=8)
        yield launch(c + 1, t + 9_500_000, t + 9_501_000)
        yield kernel("k", t + 9_505_000, t + 9_600_000, correlation=c + 1)

    return make


def training(recomputes):
    """Five kernels of 2 ms under a backward node. The first is of a forward operator, or not."""

    def make(t, c):
        node = "autograd::engine::evaluate_function: CheckpointFunctionBackward"
        numbered = {"Sequence number": c, "Fwd thread id": 0} if recomputes else {}
        yield from gpu_bound(["gemm_a", "gemm_b", "flash_fwd", "gemm_c", "rms_norm"])(t + 100, c)
        yield span("cpu_op", node, t + 10, t + 8000)
        yield span("cpu_op", "aten::mm", t + 50, t + 700, **numbered)

    return make


def scoring(t, c):
    return [*syncing(t, c), span("user_annotation", "score", t + 6 * MS + 3000, t + 10 * MS)]


def compiled(t, c):
    yield span("cpu_op", "Torch-Compiled Region: 0/0", t, t + 6 * MS + 2000)
    yield from list(starved(t, c))[1:]


def loading_then_waiting(operation):
    """One rank of four: 6 ms of loading, and then 4 ms in a call whose peers have no trace."""

    def make(t, c):
        loader, launched, _ = starved(t, c)
        facts = {"Collective name": operation, "Group size": 4, "Process Group Name": "0"}
        waiting = kernel("ncclDevKernel", t + 6 * MS + 5000, t + 10 * MS, correlation=c, **facts)
        return [loader, launched, waiting]

    return make


ADD, SOFTMAX = "vectorized_elementwise_kernel<4, add>", "softmax_warp_forward"
UPLOAD = "Memcpy HtoD (Pinned -> Device)"
UNALIGNED = "cutlass_75_tensorop_f16_s1688gemm_f16_128x128_nn_align1"


SCENES = {
    "clean": [steps_of(lambda t, c: [span("cpu_op", "aten::mm", t, t + 10 * MS)])],
    "gpu_bound": [steps_of(gpu_bound(["gemm_a", "gemm_b", "flash_fwd", "gemm_c", "rms_norm"]))],
    "unfused_kernels": [steps_of(gpu_bound(["gemm", ADD, ADD, ADD, ADD]))],
    "unfused_attention": [steps_of(gpu_bound(["gemm", ADD, SOFTMAX, "gemm_2", "rms_norm"]))],
    "misaligned_gemm": [steps_of(gpu_bound([UNALIGNED, "gemm"]))],
    "fused": [steps_of(gpu_bound(["gemm", *["triton_poi_fused_add_0"] * 3, SOFTMAX, "topk"]))],
    "warm_up": [steps_of(warming, count=1)],
    "host_bound": [steps_of(preparing)],
    "loader_operators": [steps_of(starved_in_operators)],
    "fetching": [steps_of(fetching)],
    "loader_stall": [with_outlier("data_load")],
    "dominant_kernel": [steps_of(gpu_bound(["it's <hot>"]))],
    "input_starvation": [steps_of(starved)],
    "launch_bound": [steps_of(launching)],
    "blocking_sync": [steps_of(syncing)],
    "pageable_copies": [
        steps_of(gpu_bound(["Memcpy HtoD (Pageable -> Device)"], cat="gpu_memcpy"))
    ],
    "exposed_copies": [steps_of(copying(UPLOAD))],
    "copy_past_the_step": [steps_of(prefetching(9.8, 3))],
    "copy_beside_the_host": [steps_of(prefetching(0.1, 9))],
    "offloading": [steps_of(copying("Memcpy DtoH (Device -> Pinned)", beside_ms=4))],
    "beside_a_transfer": [steps_of(copying(UPLOAD, beside_ms=4, beside="ncclDevKernel"))],
    "pageable_beside": [steps_of(copying("Memcpy HtoD (Pageable -> Device)", beside_ms=4))],
    "peer_copies": [steps_of(copying("Memcpy PtoP (Device -> Device)"))],
    "rocm_copies": [steps_of(copying("Memcpy HtoD (Host -> Device)"))],
    "local_copies": [steps_of(copying("Memcpy DtoD (Device -> Device)"))],
    "low_bus_bandwidth": [steps_of(slow_reduction)] * 2,
    "overlapped": [steps_of(overlapping(1000))] * 2,
    "overlapped_slow_link": [steps_of(overlapping(2_500_000))] * 2,
    "lone_sync": [steps_of(running_ahead, count=5), steps_of(emptying, count=5)],
    "beside_a_product": [steps_of(beside_a_product)],
    "beside_another_gpu": [steps_of(lambda t, c: beside_a_product(t, c, device=1))],
    "checkpointed": [steps_of(training(recomputes=True))],
    "not_checkpointed": [steps_of(training(recomputes=False))],
    "scoring": [steps_of(scoring)],
    "compiled": [steps_of(compiled)],
    "one_of_four": [steps_of(loading_then_waiting("allreduce"))],
    "one_stage": [steps_of(loading_then_waiting("recv"))],
    "host_beside_gpu": [steps_of(host_beside_gpu)],
    "outlier_steps": [with_outlier()],
}


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    root = tmp_path_factory.mktemp("findings")
    for name, ranks in SCENES.items():
        for rank, events in enumerate(ranks):
            write_trace(root / name / f"{rank}.json", events, rank)
        load(root / name, root)
    simulate(Job(seed=1, stragglers=(SlowHost(1, "data_load", 9),))).write(root / "straggler")
    load(root / "straggler", root)
    return load(FIXTURES / "dumps/cascade/pickle", root, run="hang")


@pytest.mark.parametrize(
    ("code", "cost_ms"),
    [
        ("dominant_kernel", 1),  # A tenth of 10 ms.
        ("gpu_bound", 1),
        ("unfused_kernels", 6),  # Four kernels of 2 ms become one.
        ("unfused_attention", 4),  # What lies between the products.
        ("misaligned_gemm", 2.5),
        ("warm_up", 9),
        ("host_bound", 6),
        ("input_starvation", 6),
        ("launch_bound", 9.8),
        ("blocking_sync", 4),  # The host time after the wait, not the 6 ms of it.
        ("pageable_copies", 10),
        ("exposed_copies", 6),
        ("low_bus_bandwidth", 9),  # 1 GB/s where 10 is possible.
        ("outlier_steps", 5),  # 20 ms too many, over 4 steps.
    ],
)
def test_a_rule_prices_its_fault(scenes, code, cost_ms):
    assert by_code(scenes, code)[code]["cost_ns"] == pytest.approx(cost_ms * MS, rel=0.01)


@pytest.mark.parametrize(
    ("run", "code"),
    [("overlapped", "exposed_communication"), ("overlapped_slow_link", "low_bus_bandwidth")],
)
def test_communication_costs_only_what_it_outlasts_computation_by(scenes, run, code):
    path = records(scenes.analysis("critical_path_by_cause", run=run))
    assert (path[0]["bound_by"], round(path[0]["per_step_ns"] / MS)) == ("communication", 9)
    [found] = [row for row in records(scenes.findings(run=run)) if row["cost_ns"]]
    assert (found["code"], found["cost_ns"]) == (code, pytest.approx(2 * MS, rel=0.01))


@pytest.mark.parametrize(
    ("run", "code", "words", "cost_ms"),
    [
        ("exposed_copies", "exposed_copies", "from the host are not hidden", 6),
        ("offloading", "exposed_copies", "to the host outlast", 2),
        ("beside_a_transfer", "exposed_copies", "from the host outlast", 2),
        ("pageable_beside", "pageable_copies", "pageable", 2),
        ("peer_copies", "exposed_copies", "between GPUs", 6),
        ("local_copies", "gpu_bound", "copy kernels", 1),
    ],
)
def test_a_copy_over_a_link_costs_what_no_computation_hides(scenes, run, code, words, cost_ms):
    top = records(scenes.findings(run=run))[0]
    assert (top["code"], words in top["title"]) == (code, True)
    assert top["cost_ns"] == pytest.approx(cost_ms * MS, rel=0.01)


@pytest.mark.parametrize("run", ["copy_past_the_step", "copy_beside_the_host"])
def test_a_copy_that_nothing_waits_for_is_no_fault(scenes, run):
    path = records(scenes.analysis("critical_path_by_cause", run=run))
    assert sum(row["path_frac"] for row in path if row["bound_by"] == "gpu_memory") > 0.2
    assert "exposed_copies" not in by_code(scenes, run)
    replayed = records(scenes.whatif(run=run, scale=["Memcpy*=0"]))
    assert replayed[1]["predicted_ns"] == pytest.approx(replayed[1]["measured_ns"], rel=0.01)


def test_a_wait_that_one_rank_alone_makes_is_charged_to_its_call(scenes):
    top = records(scenes.findings(run="lone_sync"))[0]
    assert top["title"].startswith("The host of rank 1 blocks on the GPU")
    # Its GPU idles for 2.9 ms, of which 0.6 ms is longer work on its host, and a straggler's cost.
    assert "cudaFree" in top["title"]
    assert top["cost_ns"] == pytest.approx(2.3 * MS, rel=0.02)


@pytest.mark.parametrize(("run", "alone_ms"), [("beside_a_product", 2), ("beside_another_gpu", 10)])
def test_fusing_gains_only_what_another_stream_does_not_fill(scenes, run, alone_ms):
    found = by_code(scenes, run)["unfused_kernels"]
    # Fusing the fifteen kernels of three steps leaves a fifteenth.
    assert found["cost_ns"] == pytest.approx(alone_ms * MS * 14 / 15, rel=0.01)


@pytest.mark.parametrize(
    ("run", "code", "words", "is_said"),
    [
        ("compiled", "host_bound", "graph breaks", True),
        ("host_bound", "host_bound", "graph breaks", False),
        ("one_of_four", "input_starvation", "ranks without a trace", True),
        ("input_starvation", "input_starvation", "ranks without a trace", False),
        ("checkpointed", "gpu_bound", "20% of the kernels' time recomputes", True),
        ("not_checkpointed", "gpu_bound", "recomputes", False),
        ("rocm_copies", "exposed_copies", "whether the memory is pinned", True),
        ("exposed_copies", "exposed_copies", "whether the memory is pinned", False),
        ("one_stage", "exposed_communication", "bubble", True),
        ("one_of_four", "exposed_communication", "bubble", False),
    ],
)
def test_advice_fits_the_job(scenes, run, code, words, is_said):
    assert (words in by_code(scenes, run)[code]["advice"]) == is_said


def test_host_work_that_the_gpu_hides_is_not_sold_as_a_gain(scenes):
    path = records(scenes.analysis("critical_path_by_cause", run="host_beside_gpu"))
    assert path[0]["bound_by"] == "gpu_compute"
    assert "host_bound" not in by_code(scenes, "host_beside_gpu")


@pytest.mark.parametrize(
    ("run", "code", "words"),
    [
        ("loader_operators", "input_starvation", "waits for its input"),
        ("loader_stall", "input_starvation", "waits for its input"),
        ("fetching", "blocking_sync", "1 time a step, most of all in aten::to"),
        ("scoring", "blocking_sync", "the GPU then waits for score"),
        ("host_bound", "host_bound", "mostly in prepare (io.py:7)"),
        ("warm_up", "warm_up", "cudaLaunchKernel"),
        ("gpu_bound", "gpu_bound", "gemm kernels"),
        ("fused", "gpu_bound", "elementwise kernels"),
    ],
)
def test_the_cause_comes_first_and_its_symptoms_are_no_findings(scenes, run, code, words):
    top, *rest = records(scenes.findings(run=run))
    assert (top["code"], words in top["title"]) == (code, True)
    assert {row["code"] for row in rest} <= {"dominant_kernel", "gpu_bound", "data_gap"}


def test_no_time_is_counted_twice(scenes):
    sums = dict(scenes.sql("SELECT run, sum(cost_frac) FROM findings GROUP BY run").fetchall())
    assert {run: total for run, total in sums.items() if total and total > 1 + 1e-9} == {}


def test_two_steps_far_apart_are_not_called_clean(tmp_path):
    events = []
    for n, (began, ended) in enumerate([(0, MS), (MS, 2 * MS), (2 * MS, 6 * MS)]):
        events += [step(n, began, ended), span("cpu_op", "aten::mm", began, ended)]
    warehouse = load(write_trace(tmp_path / "job/0.json", events), tmp_path)
    assert "so none is typical" in warehouse.summary()


def test_an_unexplained_step_is_not_called_clean(tmp_path):
    steps = [step(n, n * MS, (n + 1) * MS) for n in range(3)]
    warehouse = load(write_trace(tmp_path / "job/0.json", steps), tmp_path)
    assert "No cause found, but the recording has gaps." in warehouse.summary()
    assert "Nothing stands out" not in warehouse.report().read_text()


def rule_over(name, **tables):
    """One rule's rows, with hand-written tables in place of the analyses that it reads."""
    catalog, connection = Catalog(), duckdb.connect()
    rule = catalog.get(name)
    for macros in (entry for entry in catalog.closure([rule]) if entry.macros):
        if not all(need.macros for need in catalog.needs(macros).values()):
            continue  # It reads a table, and serves only what the hand-written ones replace.
        connection.execute(macros.text)
    for table, query in tables.items():
        connection.execute(f"CREATE TABLE {table} AS {query}")
    return records(connection.sql(rule.text))


def test_only_compiling_in_a_typical_step_is_recompilation():
    [found] = rule_over(
        "_finding_recompilation",
        _xla_cache_misses="""
            SELECT 'r' AS run, 0 AS rank, 't' AS trace_id, *
            FROM (VALUES (1, 'step', 0, 90), (2, 'step', 210, 290), (3, 'add', 300, 310))
                AS t(event_id, program, start_ns, end_ns)""",
        _warm_ups="SELECT 't' AS trace_id, 1 AS event_id",
        _aligned_traces="SELECT 'r' AS run, 't' AS trace_id, 0 AS capture, 10 AS offset_ns",
        _chosen_steps="""
            SELECT 'r' AS run, 0 AS capture, 2 AS steps, *
            FROM (VALUES (100, 200), (200, 400)) AS t(start_ns, end_ns)""",
    )
    assert (found["code"], found["cost_ns"], found["ranks"]) == ("recompilation", 45, [0])
    assert found["title"].startswith("step was") and "besides 1 other program" in found["title"]


def test_an_inefficient_operator_costs_only_its_time_on_the_path():
    [found] = rule_over(
        "_path_faults",
        _aligned_traces="SELECT 't' AS trace_id, 0 AS offset_ns",
        _single_gpus="SELECT 't' AS trace_id, false AS computes_in_parallel",
        _gpu_work="""
            SELECT 'r' AS run, 0 AS rank, 't' AS trace_id, 1 AS event_id, 0 AS start_ns,
                100 AS end_ns, 'compute' AS kind""",
        _weak_operators="SELECT 'r' run, 0.1 efficiency_frac, unnest(['slow', 'off']) op_name",
        _path_segments="""
            SELECT 'r' AS run, 0 AS capture, 1 AS step, 0 AS rank, 't' AS trace_id, 1 AS event_id,
                'gpu_compute' AS bound_by, '' AS annotation, 'slow' AS op_name, 'k' AS name,
                0 AS start_ns, 100 AS end_ns""",
        _chosen_steps="SELECT 'r' AS run, 0 AS capture, 1 AS step",
        _kernel_faults="SELECT '' AS trace_id, 0 AS event_id, '' AS fault, 1.0 AS gain_frac",
    )
    assert (found["fault"], found["gain_frac"]) == ("inefficient_kernel", pytest.approx(0.8))


@pytest.mark.parametrize(
    ("slowest_gain", "expected"),
    [(1, [([4, 5], 30)]), (10, [([4], 10), ([5], 0)])],
)
def test_stragglers_that_gain_nothing_apart_are_one_cause(slowest_gain, expected):
    scenarios = f"""
        SELECT 'r' run, 'straggler' code, false even_batches, 100 measured_ns, *
        FROM (VALUES (0, [4, 5], 30), (1, [4], {slowest_gain}), (2, [5], 0))
            t(scenario, ranks, gain_ns)"""
    found = rule_over(
        "_blame",
        _suspects=f"SELECT run, scenario, code, ranks, even_batches FROM ({scenarios})",
        _step_gains=f"SELECT run, scenario, measured_ns, gain_ns FROM ({scenarios})",
        collective_coverage_v1="SELECT 'r' run, 1 matched_frac",
        _slow_ranks="SELECT 'r' run, false is_masked",
        _heavy_roles="SELECT 'r' run, 0 AS role, 0 excess_ns",
        rank_roles_v1="SELECT 'r' run, 0 AS role, NULL stage",
    )
    assert sorted((row["ranks"], row["cost_ns"]) for row in found) == expected


def test_every_phrase_that_a_server_replaces_is_in_some_advice():
    folder = FIXTURES.parent / "sql"
    rules = "".join(file.read_text() for file in folder.glob("analyses/findings/*.sql"))
    phrases = re.findall(
        r"\[\s*'([^']+)',", (folder / "vocabulary/_serving_advice.sql").read_text()
    )
    assert phrases and [p for p in phrases if p not in re.sub(r"'\s*\|\| '", "", rules)] == []


def test_a_clean_job_has_nothing_to_report(scenes):
    assert records(scenes.findings(run="clean")) == []
    place = scenes.sql("SELECT place FROM runs WHERE run = 'clean'").fetchall()[0][0]
    assert "Nothing stands out." in cli("analyze", place, "-w", scenes.path).out


@pytest.mark.parametrize(("run", "ranks"), [("straggler", [1]), ("hang", [3])])
def test_the_fault_of_one_rank_comes_first(scenes, run, ranks):
    top = records(scenes.findings(run=run))[0]
    assert (top["code"], top["ranks"]) == (run, ranks)


def test_every_piece_of_evidence_has_rows(scenes):
    for (query,) in scenes.sql("SELECT DISTINCT evidence_sql FROM findings").fetchall():
        assert scenes.sql(query).fetchall(), query


def test_a_users_rule_joins_in(scenes, tmp_path):
    (tmp_path / "finding_mine.v1.sql").write_text(
        "SELECT run, 'mine' AS code, 'Mine' AS title, 5000000 AS cost_ns FROM runs"
    )
    shown = cli("show", "findings", "--run", "clean", "-w", scenes.path, "--sql-dir", tmp_path)
    assert "Mine" in shown.out and "high" in shown.out


@pytest.mark.parametrize(
    ("folder", "ranks", "cause"),
    [
        ("slow_loader/before", [2], "data_load"),
        ("second_bottleneck/before", [1], "data_load"),
        ("pipeline/before", [2], "stage_compute"),
        ("ddp_run/kineto", [2], "untraced"),
    ],
)
def test_the_top_finding_of_a_real_job(corpus, tmp_path, folder, ranks, cause):
    top, *rest = records(load(corpus / "own/runs" / folder, tmp_path).findings())
    code = "stage_imbalance" if folder.startswith("pipeline") else "straggler"
    assert (top["code"], top["ranks"]) == (code, ranks)
    assert cause in top["title"]
    if folder.startswith("second"):
        # Fixing rank 1 was measured to gain 40 ms of its 90; fixing rank 3 alone gains nothing.
        assert top["cost_ns"] == pytest.approx(41.6 * MS, rel=0.1)
        assert [(r["ranks"], r["cost_ns"]) for r in rest if "straggler" in r["code"]] == [([3], 0)]
        # Every rank loads for 30 ms. The rest of rank 1's excess is no cost of loading.
        assert (rest[0]["code"], round(rest[0]["cost_ns"] / MS)) == ("input_starvation", 30)
        assert rest[-1]["advice"].endswith("--fix-rank 1,3")
    if folder.startswith("pipeline"):
        assert "pipeline_bubbles" in {row["code"] for row in rest}


def test_a_balanced_job_has_no_straggler(corpus, tmp_path):
    codes = by_code(load(corpus / "own/runs/balanced/before", tmp_path), None)
    assert not [code for code in codes if "straggler" in code]


def test_findings_on_real_gpu_traces(corpus_warehouse):
    runs = "bytedance_stage_imbalance", "tl_h100_bert_small", "tl_vllm_decode_full"
    staged, bert, vllm = (records(corpus_warehouse.findings(run=run)) for run in runs)
    assert (staged[0]["code"], staged[0]["ranks"]) == ("stage_imbalance", [6, 7])
    assert bert[0]["code"] == "host_bound"
    assert {"host_bound", "launch_bound"}.isdisjoint(row["code"] for row in vllm)


IDLE_AND_HOST = """
    WITH cover AS (FROM _gpu_cover), segments AS (
        SELECT trace_id, bound_by,
            p.start_ns + offset_ns AS start_ns, p.end_ns + offset_ns AS end_ns
        FROM critical_path AS p
        INNER JOIN _aligned_traces USING (trace_id)
    )
    SELECT
        1 - sum(within_ns) / sum(end_ns - start_ns),
        sum(if(bound_by IN ('host', 'untraced'), end_ns - start_ns, 0)) / sum(end_ns - start_ns)
    FROM _with_cover('segments', 'cover')
    INNER JOIN (SELECT run, trace_id FROM traces) USING (trace_id)
    GROUP BY run
"""


def test_on_the_corpus_the_host_has_the_path_only_as_far_as_the_gpu_is_idle(corpus_warehouses):
    shares = [row for wh in corpus_warehouses for row in wh.sql(IDLE_AND_HOST).fetchall()]
    assert sum(idle < 0.1 for idle, _ in shares) >= 8
    assert [(idle, host) for idle, host in shares if host > 5 * idle + 0.01] == []


def test_on_the_corpus_costs_add_up_to_at_most_the_step(corpus_warehouses):
    query = "SELECT run, sum(cost_frac) FROM findings GROUP BY run"
    sums = [row for wh in corpus_warehouses for row in wh.sql(query).fetchall()]
    assert len(sums) > 40
    assert [(run, total) for run, total in sums if total and total > 1 + 1e-9] == []
