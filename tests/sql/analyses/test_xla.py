"""XLA's analyses and the shared ones, on a simulated job and on four real archives."""

import json

import pytest

from fixtures.jax_job import clock_ns, write_archives
from tests.support import cli, load, records
from tracelake.catalog.catalog import Catalog

PUBLIC = [e for e in Catalog().entries if e.is_public and not e.table and e.scope != "runs"]
UNSUMMED_STEPS = """
    SELECT count(*), count(*) FILTER (duration_ns IS DISTINCT FROM path_ns)
    FROM job_steps
    LEFT JOIN (SELECT step, sum(duration_ns) AS path_ns FROM critical_path GROUP BY step)
        USING (step)
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("xla")
    return load(write_archives(folder / "job"), folder)


@pytest.fixture(scope="module")
def pax(corpus, tmp_path_factory):
    folder = corpus / "public/nsight/nsys_jax_pax_fsdp4"
    expected = json.loads((folder / "expected.json").read_text())
    return load(sorted(folder.glob("*.zip")), tmp_path_factory.mktemp("pax")), expected


def rows(wh, query):
    return wh.sql(query).fetchall()


def test_one_program_with_two_fingerprints_and_two_ids_is_summed_after_warm_up(job):
    assert rows(job, "SELECT count(DISTINCT (fingerprint, program_id)) FROM xla_modules") == [(3,)]
    assert rows(job, "SELECT * EXCLUDE (run) FROM xla_module_summary") == [
        ("jit_step", 4, 12, 5, 4_800_000, 400_000, 0, 1, 60_000, False)
    ]


def test_only_leaf_thunks_count_and_repeats_are_numbered(job):
    query = "SELECT name, repeat, overlapped_ns FROM xla_thunks WHERE rank = 0 AND execution = 2"
    assert rows(job, query + " ORDER BY start_ns") == [
        ("fusion.1", 0, None),
        ("all-reduce-start", 0, 40_000),
        ("fusion.2", 0, None),
        ("fusion.2", 1, None),
        ("reduce-scatter.1", 0, 0),
    ]


def test_bandwidth_is_that_of_the_last_arrival(job):
    query = (
        "SELECT collective, message_bytes, group_size, calls, bus_gb_per_s FROM xla_communication"
    )
    assert rows(job, query) == [
        ("all-reduce", 4000, 4, 3, pytest.approx(4000 * 1.5 / 100_000)),
        ("reduce-scatter", 4000, 2, 6, pytest.approx(8000 * 0.5 / 100_000)),
    ]
    shared = rows(job, "SELECT bus_gb_per_s FROM collective_bandwidth ORDER BY op")
    assert [gb_per_s for (gb_per_s,) in shared] == pytest.approx([0.06, 0.04, 0.04])


def test_hidden_and_exposed_time(job):
    comm_ns = 3 * (3 * 160_000 + 100_000 + 4 * 100_000)
    assert rows(job, "SELECT comm_ns, overlapped_ns FROM xla_overlap") == [(comm_ns, 12 * 40_000)]


def test_compile_time_folds_autotuning_and_shares_out_parallel_work(job):
    assert dict(
        rows(job, "SELECT coalesce(pass, phase), total_ns / 4e6 FROM xla_compile_time")
    ) == {
        "fusion": 3,
        "XlaAutotunerCompilation": 2,
        "XlaOptimizeLlvmIr": 3,
        "XlaEmitGpuAsm": 1,
        "XlaCompile": 1,
    }


def test_the_shared_models_align_clocks_and_find_the_late_device(job):
    offsets = [offset for (offset,) in rows(job, "SELECT offset_ns FROM clock_offsets")]
    assert [offset - offsets[0] for offset in offsets] == [clock_ns(rank) for rank in range(4)]
    query = "SELECT DISTINCT rank FROM collectives WHERE op = 'all_reduce' AND is_last_arrival"
    assert rows(job, query) == [(3,)]
    assert rows(job, UNSUMMED_STEPS) == [(5, 0)]


def test_analyze_says_when_there_is_only_warm_up(tmp_path):
    folder = write_archives(tmp_path / "job", steps=2, devices_per_process=4)
    result = cli("analyze", folder, "-w", tmp_path / "wh")
    assert result.status == 0
    for text in ("warm-up only", "jit_step", "all-reduce 0.06 GB/s", "fusion 30.0%"):
        assert text in " ".join(result.out.split())


def test_real_row_counts_and_compile_time(pax):
    wh, expected = pax
    [counts] = records(
        wh.sql("""SELECT
            (SELECT count(*) FROM xla_modules) AS module,
            (SELECT count(*) FROM xla_compilation) AS compile,
            count(*) AS thunk, count(collective) AS communication
        FROM xla_thunks""")
    )
    assert counts == expected["peer"]["frame_rows"]
    phases = dict(rows(wh, "SELECT phase, sum(total_ns) / 1e6 FROM xla_compile_time GROUP BY 1"))
    assert sum(phases.values()) == pytest.approx(expected["peer"]["compile_total_self_ms"])
    for phase in expected["peer"]["compile_ranges_top10"]:
        if "#" not in phase["key"]:
            assert phases[phase["key"]] == pytest.approx(phase["DurNonChildMs"])


def test_a_program_that_mostly_waits_is_doubted(job, pax):
    assert "start-up barrier" in " ".join(pax[0].summary().split())
    assert "barrier" not in job.summary()


def test_a_sum_that_holds_autotuning_is_doubted(pax, capsys):
    pax[0].analysis("kernel_stats")
    assert "40% of the GPU time is outside the steps" in capsys.readouterr().err
    pax[0].analysis("kernel_stats", steps=range(5))
    assert not capsys.readouterr().err


def test_the_real_training_step_is_one_program(pax):
    wh, expected = pax
    step = expected["reference"]["step_module"]
    query = f"""
        SELECT devices, executions, mean_ns / 1e6, wait_ns / 1e6, overlap_frac
        FROM xla_module_summary LEFT JOIN xla_overlap USING (program)
        WHERE starts_with(program, '{step["name"]}')"""
    figures = [step[key] for key in ("steady_rows", "mean_ms", "wait_ms_mean", "hidden_fraction")]
    assert rows(wh, query) == [pytest.approx((4, *figures))]


def test_real_clock_offsets_and_bandwidths(pax):
    wh, expected = pax
    reference = expected["reference"]
    offsets = dict(rows(wh, "SELECT rank::VARCHAR, offset_ns / 1e6 FROM clock_offsets"))
    assert offsets == pytest.approx(reference["clock_offset_ms_by_device"], abs=0.01)
    query = "SELECT (collective, message_bytes, calls), bus_gb_per_s FROM xla_communication"
    wanted = {
        (row["collective"], row["message_bytes"], row["instances"]): row["busbw_gb_s_mean"]
        for row in reference["bus_bandwidth"]
    }
    assert dict(rows(wh, query)) == pytest.approx(wanted, rel=0.01)


def test_the_real_critical_path_sums_to_each_step(pax):
    assert rows(pax[0], UNSUMMED_STEPS) == [(5, 0)]


def test_every_analysis_runs_on_the_real_archives_and_keeps_its_checks(pax):
    for entry in PUBLIC:
        broken = " OR ".join(f"NOT ({check})" for check in entry.checks) or "false"
        totals = f"count(*) FILTER ({broken}), max(hash(*COLUMNS(*)))"
        assert pax[0].analysis(entry.view).aggregate(totals).fetchall()[0][0] == 0, entry.view
