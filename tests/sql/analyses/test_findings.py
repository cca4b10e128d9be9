"""The top finding is the true one, each rule fires on its own fault, and a clean job has none."""

import duckdb
import pytest

from fixtures.gpu_job import Job, SlowHost, simulate
from tests.support import FIXTURES, cli, kernel, launch, load, records, span, step, write_trace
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


def host_beside_gpu(t, c):
    """The path runs through 8 ms of Python, but the GPU is busy for all but 1 ms of the step."""
    yield launch(c, t, t + 1000)
    yield kernel("long", t + 5000, t + 7 * MS, correlation=c)
    yield span("cpu_op", "python_work", t + 2000, t + 8 * MS)
    yield launch(c + 1, t + 8 * MS, t + 8 * MS + 1000)
    yield kernel("late", t + 8 * MS + 5000, t + 10 * MS, correlation=c + 1)


def with_outlier():
    edges = [0, 10, 20, 30, 60, 70]
    return [step(n, edges[n] * MS, edges[n + 1] * MS) for n in range(5)]


SCENES = {
    "clean": [steps_of(gpu_bound("abcdefgh"))],
    "dominant_kernel": [steps_of(gpu_bound(["it's <hot>"]))],
    "input_starvation": [steps_of(starved)],
    "launch_bound": [steps_of(launching)],
    "blocking_sync": [steps_of(syncing)],
    "pageable_copies": [
        steps_of(gpu_bound(["Memcpy HtoD (Pageable -> Device)"], cat="gpu_memcpy"))
    ],
    "low_bus_bandwidth": [steps_of(slow_reduction)] * 2,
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


def by_code(warehouse, run):
    return {row["code"]: row for row in reversed(records(warehouse.findings(run=run)))}


@pytest.mark.parametrize(
    ("code", "cost_ms"),
    [
        ("dominant_kernel", 1),  # A tenth of 10 ms.
        ("input_starvation", 6),
        ("launch_bound", 9.9),
        ("blocking_sync", 4),  # The host time after the wait, not the 6 ms of it.
        ("pageable_copies", 10),
        ("low_bus_bandwidth", 9),  # 1 GB/s where 10 is possible.
        ("outlier_steps", 5),  # 20 ms too many, over 4 steps.
    ],
)
def test_a_rule_prices_its_fault(scenes, code, cost_ms):
    assert by_code(scenes, code)[code]["cost_ns"] == pytest.approx(cost_ms * MS, rel=0.01)


def test_host_work_that_the_gpu_hides_is_not_sold_as_a_gain(scenes):
    path = records(scenes.analysis("critical_path_by_cause", run="host_beside_gpu"))
    assert path[0]["bound_by"] == "host"
    assert "host_bound" not in by_code(scenes, "host_beside_gpu")


def rule_over(name, **tables):
    """One rule's rows, with hand-written tables in place of the analyses that it reads."""
    catalog, connection = Catalog(), duckdb.connect()
    rule = catalog.get(name)
    for macros in (entry for entry in catalog.closure([rule]) if entry.macros):
        connection.execute(macros.text)
    for table, query in tables.items():
        connection.execute(f"CREATE TABLE {table} AS {query}")
    return records(connection.sql(rule.text))


def test_only_compiling_in_a_typical_step_is_recompilation():
    [found] = rule_over(
        "_finding_recompilation",
        xla_compilation_v1="""
            SELECT 'r' AS run, 0 AS rank, 't' AS trace_id, 'step' AS program, NULL AS parent_id, *
            FROM (VALUES (1, 0, 90), (2, 210, 290)) AS t(event_id, start_ns, end_ns)""",
        _aligned_traces="SELECT 'r' AS run, 't' AS trace_id, 0 AS capture, 10 AS offset_ns",
        _chosen_steps="""
            SELECT 'r' AS run, 0 AS capture, 2 AS steps, *
            FROM (VALUES (100, 200), (200, 400)) AS t(start_ns, end_ns)""",
    )
    assert (found["code"], found["cost_ns"], found["ranks"]) == ("recompilation", 40, [0])


def test_an_inefficient_operator_costs_only_its_time_on_the_path():
    [found] = rule_over(
        "_finding_inefficient_kernel",
        roofline_v1="""
            SELECT 'r' AS run, 1000 AS busy_ns, * FROM (VALUES
                ('slow', 0.1), ('fast', 0.8), ('off the path', 0.1)
            ) AS t(op_name, efficiency_frac)""",
        _path_costs="""
            SELECT 'r' AS run, 0 AS rank, 'gpu_compute' AS bound_by, 100 AS cost_ns,
                unnest(['slow', 'fast']) AS op_name""",
    )
    assert found["title"].startswith("slow reaches 10%")
    assert found["cost_ns"] == pytest.approx(80)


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
    assert (top["code"], top["ranks"]) == ("straggler", ranks)
    assert cause in top["title"]
    if folder.startswith("second"):
        # Fixing rank 1 was measured to gain 40 ms of its 90; fixing rank 3 alone gains nothing.
        assert top["cost_ns"] == pytest.approx(41.6 * MS, rel=0.1)
        assert [(r["ranks"], r["cost_ns"]) for r in rest if "straggler" in r["code"]] == [([3], 0)]
        assert rest[-1]["advice"].endswith("--fix-rank 1,3")
    if folder.startswith("pipeline"):
        assert "pipeline_bubbles" in {row["code"] for row in rest}


def test_a_balanced_job_has_no_straggler(corpus, tmp_path):
    codes = by_code(load(corpus / "own/runs/balanced/before", tmp_path), None)
    assert not [code for code in codes if "straggler" in code]


def test_findings_on_real_gpu_traces(corpus_warehouse):
    runs = "bytedance_stage_imbalance", "tl_h100_bert_small", "tl_vllm_decode_full"
    staged, bert, vllm = (records(corpus_warehouse.findings(run=run)) for run in runs)
    assert (staged[0]["code"], staged[0]["ranks"]) == ("straggler", [6, 7])
    assert bert[0]["code"] == "host_bound"
    assert {"host_bound", "launch_bound"}.isdisjoint(row["code"] for row in vllm)
