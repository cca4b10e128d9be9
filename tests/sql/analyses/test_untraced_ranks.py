"""Blame when some ranks left no trace."""

from dataclasses import replace

import pytest

from fixtures.gpu_job import Job, SlowKernels, simulate
from tests.sql.analyses.blame_sweep import CODES, step_ns
from tests.support import load, records

DATA = Job(data_parallel=4, steps=4, layers=1, kernel_scale=12, stragglers=(SlowKernels(1, 2),))
PIPELINES = replace(DATA, data_parallel=2, pipeline_parallel=3, microbatches=3)


def load_without(job, absent, folder):
    simulate(job).write(folder / "job")[absent].unlink()
    return load(folder / "job", folder)


@pytest.mark.parametrize(
    ("job", "absent"),
    [(DATA, 3), (replace(DATA, unrecorded_barrier=True), 3), (PIPELINES, 5)],
    ids=["data", "barrier", "pipelines"],
)
def test_a_traced_straggler_is_named_at_about_the_cost_of_a_rerun(tmp_path, job, absent):
    first = records(load_without(job, absent, tmp_path).findings())[0]
    assert (first["code"], first["ranks"]) == ("straggler", [1])
    gain_ns = step_ns(job) - step_ns(replace(job, stragglers=()))
    assert first["cost_ns"] == pytest.approx(gain_ns, rel=0.2)
    assert "The gain is inferred" in first["advice"]


@pytest.mark.parametrize("job", [DATA, PIPELINES], ids=["data", "pipelines"])
def test_nobody_is_named_for_an_untraced_straggler(tmp_path, job):
    warehouse = load_without(job, 1, tmp_path)
    found = records(warehouse.findings())
    assert "for an untraced rank or the network" in found[0]["title"]
    assert [row["code"] for row in found if row["code"] in CODES] == []
    assert warehouse.analysis("stragglers").filter("is_straggler").fetchall() == []


def test_stages_behind_an_untraced_rank_are_counted_back_from_the_last(tmp_path):
    roles = load_without(PIPELINES, 0, tmp_path).analysis("rank_roles")
    assert roles.select("rank, stage").fetchall() == [(r, r // 2) for r in range(1, 6)]


def test_stages_of_a_lone_pipeline_do_not_become_peers_without_its_first(tmp_path):
    job = replace(PIPELINES, data_parallel=1, stragglers=(), stage_layers=(1, 1, 4))
    warehouse = load_without(job, 0, tmp_path)
    assert warehouse.analysis("rank_roles").select("role, stage").fetchall() == [
        (0, None),
        (1, None),
    ]
    first = records(warehouse.findings())[0]
    assert (first["code"], first["ranks"]) == ("stage_imbalance", [2])


def real_findings(corpus, tmp_path, name, ranks):
    folder = corpus / "public/kineto" / name
    paths = [folder / f"rank_{rank}.pt.trace.json.gz" for rank in ranks]
    return records(load(paths, tmp_path, run="part").findings())


# Rank 12 is awaited by its tensor group at a barrier that nothing recorded.
@pytest.mark.parametrize("ranks", [[*range(12), 13, 14, 15], range(8), range(0, 16, 2)])
def test_a_real_slow_worker_costs_as_much_in_part_of_its_job(
    corpus, corpus_warehouse, tmp_path, ranks
):
    whole = records(corpus_warehouse.findings(run="bytedance_slow_worker"))[0]
    first = real_findings(corpus, tmp_path, "bytedance_slow_worker", ranks)[0]
    assert (first["code"], first["ranks"]) == ("straggler", [0])
    assert first["cost_ns"] == pytest.approx(whole["cost_ns"], rel=0.1)


def test_waiting_for_a_real_untraced_worker_is_no_bubble(corpus, tmp_path):
    found = real_findings(corpus, tmp_path, "bytedance_slow_worker", range(1, 16))
    assert [row["code"] for row in found] == ["exposed_communication", "data_gap"]


def test_a_real_heavy_stage_is_found_without_a_first_stage(corpus, tmp_path):
    first = real_findings(corpus, tmp_path, "bytedance_stage_imbalance", range(1, 8))[0]
    assert (first["code"], first["ranks"]) == ("stage_imbalance", [6, 7])
