"""Who makes the others wait, and when the traces cannot tell."""

import pytest

from tests.graphs.jobs import (
    PAIRS,
    US,
    call,
    corpus_traces,
    gpu,
    label,
    load_traces,
    marker,
    nccl,
    pick,
    recorded_job,
    simulated_job,
)
from tests.support import load_ranks, records


def stragglers(wh, run=None):
    rows = records(wh.analysis("stragglers", run=run))
    return {row["rank"]: row["cause"] for row in rows if row["is_straggler"]}


def only_step(start, loaded):
    return [
        marker(start, 1000),
        label("data_load", start, loaded),
        call("cudaLaunchKernel", loaded, loaded + 5, 1),
        gpu("gemm", loaded + 10, loaded + 100, correlation=1),
        call("cudaLaunchKernel", loaded + 5, loaded + 10, 2),
        nccl(loaded + 100, 990, range(5), Seq=1, correlation=2),
        call("cudaStreamSynchronize", loaded + 10, 1000),
    ]


def test_a_late_start_of_the_only_step_is_not_blamed_but_slow_work_is(tmp_path):
    usual, slow, late = only_step(0, 100), only_step(0, 500), only_step(600, 700)
    wh = load_ranks(tmp_path, usual, usual, usual, slow, late)
    rows = records(wh.analysis("stragglers").order("rank"))
    assert [row["is_straggler"] for row in rows] == [False, False, False, True, None]
    assert pick(rows, "caused_wait_ns cause cause_excess_ns")[3] == (
        400 * US,
        "data_load",
        400 * US,
    )
    assert "start-up skew" in rows[4]["cause"]


def test_a_balanced_job_has_none(simulated):
    assert {row["is_straggler"] for row in records(simulated[1].analysis("stragglers"))} == {False}


def test_a_slow_rank_behind_a_slower_one_is_found_and_a_slight_delay_is_not(tmp_path_factory):
    wh = simulated_job(tmp_path_factory, "data")[1]
    rows = records(wh.analysis("stragglers").filter("is_straggler").order("rank"))
    assert pick(rows, "rank cause_kind") == [(1, "annotation"), (2, "kernels")]
    assert rows[0]["cause"] == "data_load"


def test_a_rank_that_passes_a_delay_on_is_not_blamed(tmp_path_factory):
    assert stragglers(simulated_job(tmp_path_factory, "mesh")[1]) == {3: "untraced host time"}


@pytest.mark.parametrize("name", PAIRS)
def test_real_jobs(corpus, tmp_path_factory, name):
    truth, wh = recorded_job(tmp_path_factory, name)
    found, dominant = stragglers(wh), truth["critical_path"]
    assert sorted(found) == truth["stragglers"]
    assert not found or found[dominant["rank"]] == dominant["label"]


def test_a_sleep_under_no_label(corpus, tmp_path_factory):
    assert stragglers(recorded_job(tmp_path_factory, "ddp_run")[1]) == {2: "untraced host time"}


def test_the_last_stage_of_an_uneven_pipeline(corpus_warehouse):
    assert sorted(stragglers(corpus_warehouse, "bytedance_stage_imbalance")) == [6, 7]


def test_dlrm_has_too_few_steps_to_blame_anyone(corpus_warehouse):
    rows = records(corpus_warehouse.analysis("stragglers", run="dlrm_8rank_v100"))
    assert not any(row["is_straggler"] for row in rows)
    assert "start-up skew" in rows[0]["cause"]


@pytest.mark.parametrize(
    ("folders", "ranks"),
    [(["dlrm_8rank_v100"], 4), (["hta_trace_filter_rank0", "hta_trace_filter_rank1"], 2)],
)
def test_nobody_is_blamed_for_waiting_that_cannot_be_seen(corpus, tmp_path, folders, ranks):
    traces = [trace for folder in folders for trace in corpus_traces(folder)]
    wh = load_traces(tmp_path, traces[:ranks])
    rows = records(wh.analysis("stragglers"))
    assert pick(rows, "is_straggler caused_wait_ns") == [(None, None)] * ranks
    assert all("an untraced rank or the network" in row["cause"] for row in rows)
    known = "count(wait_ns), count(transfer_ns), count(is_last_arrival)"
    assert wh.analysis("collectives").aggregate(known).fetchall() == [(0, 0, 0)]
