"""Predictions, held against arithmetic, the simulator and jobs that were really changed."""

from dataclasses import replace
from statistics import mean, median

import pytest

from fixtures.gpu_job import simulate
from tests.graphs.jobs import (
    PAIRS,
    US,
    call,
    gpu,
    label,
    marker,
    nccl,
    operator,
    recorded_job,
    simulated_job,
)
from tests.support import cli, load_ranks, records
from tracelake import TracelakeError


def rank_events(loaded, computed):
    """Load, launch for 20 µs, compute, then an all-reduce whose transfer is from 800 to 900."""
    return [
        marker(0, 910),
        label("data_load", 0, loaded),
        label("forward", loaded, 910),
        operator("aten::mm", loaded, loaded + 5),
        call("cudaLaunchKernel", loaded, loaded + 5, 1),
        gpu("gemm_128", loaded + 20, computed, correlation=1),
        call("cudaLaunchKernel", loaded + 5, loaded + 10, 2),
        nccl(computed, 900, range(3), Seq=1, correlation=2),
        call("cudaStreamSynchronize", loaded + 10, 910),
    ]


@pytest.fixture(scope="module")
def wh(tmp_path_factory):
    """Ranks load for 100, 100 and 580 µs, and compute for 200, 320 and 200."""
    ranks = rank_events(100, 320), rank_events(100, 440), rank_events(580, 800)
    return load_ranks(tmp_path_factory.mktemp("whatif"), *ranks)


def predicted(relation):
    return [row["predicted_ns"] for row in records(relation)]


@pytest.mark.parametrize(
    ("change", "step_us"),
    [
        ({}, 910),
        ({"scale": "gemm*=0.5"}, 810),
        ({"scale": {"aten::mm@1": 3}}, 100 + 20 + 960 + 110),
        # The kernel under it doubles; the transfer and the waiting do not.
        ({"scale": "forward=2"}, 1110),
        ({"scale": "data_load=0.5@2"}, 620),
        # Rank 1 is the next bottleneck.
        ({"scale": "data_load=0@2"}, 550),
        ({"scale": ["data_load=0", "gemm_128=0.5"]}, 20 + 160 + 110),
        ({"scale_comm": 0.25}, 835),
        ({"fix_rank": 2}, 550),
        ({"balance": True}, 260 + 20 + 240 + 110),
    ],
    ids=str,
)
def test_by_hand(wh, change, step_us, capsys):
    assert predicted(wh.whatif(**change)) == [step_us * US]
    assert capsys.readouterr().err == ""


def test_work_that_others_wait_beside_gains_nothing_and_that_is_said(wh, capsys):
    assert predicted(wh.whatif("gemm*=0.5@0-1")) == [910 * US]
    assert "something else runs beside that work" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scale": "forward"}, "Write it like forward=0.5"),
        ({"scale": "forward=fast"}, "not a factor"),
        ({"scale": "forward=nan"}, "not a factor"),
        ({"scale_comm": -1}, "not a factor"),
        ({"scale": "data_lod=0.5"}, "named like 'data_lod'.*data_load"),
        ({"scale": "forward=0.5@7"}, "has no rank 7"),
        ({"fix_rank": 3}, "has no rank 3"),
    ],
    ids=str,
)
def test_a_change_that_cannot_apply_is_refused(wh, change, message):
    with pytest.raises(TracelakeError, match=message):
        wh.whatif(**change)


def test_the_command_sums_up(wh):
    result = cli("whatif", "-w", wh.path, "--scale", "gemm*=0.5")
    assert (result.status, result.out.split()[-1]) == (0, "(-11.0%).")
    assert "--scale" in cli("whatif", "-w", wh.path).err


def test_one_rank_of_many_is_warned_of_and_has_no_peers(tmp_path, capsys):
    alone = load_ranks(tmp_path, rank_events(100, 320))
    assert predicted(alone.whatif("gemm*=0.5")) == [810 * US]
    assert "untraced rank cannot be told from transfer" in capsys.readouterr().err
    with pytest.raises(TracelakeError, match="only one"):
        alone.whatif(balance=True)


def test_undoing_the_simulators_faults_gives_its_healthy_job(tmp_path_factory):
    result, wh = simulated_job(tmp_path_factory, "data")
    healthy = simulate(replace(result.job, stragglers=result.job.stragglers[2:]))
    kernels = {e.name for e in result.gpu_events if e.kind == "compute"}
    scale = {"data_load@1": 1 / 12} | {f"{name}@2": 1 / 2.5 for name in kernels}
    expected = [step.duration_ns for step in healthy.job_steps]
    assert predicted(wh.whatif(scale)) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("name", PAIRS)
def test_the_prediction_is_what_was_then_measured(corpus, tmp_path_factory, name, capsys):
    truth, wh = recorded_job(tmp_path_factory, name)
    change = truth["change"]
    ranks = "@" + ",".join(map(str, change["ranks"])) if change["ranks"] else ""
    steps = predicted(wh.whatif(f"{change['name']}={change['factor']}{ranks}"))
    assert median(steps) == pytest.approx(truth["after_step_ns"], rel=0.05)
    assert ("inferred" in capsys.readouterr().err) == (name == "tp_dp")
    unchanged = records(wh.whatif())
    assert [row["predicted_ns"] for row in unchanged] == [row["measured_ns"] for row in unchanged]


def test_balancing_gives_the_papers_slowdown(corpus_warehouse):
    rows = records(corpus_warehouse.whatif(run="bytedance_stage_imbalance", balance=True))
    slowdown = mean(row["measured_ns"] for row in rows) / mean(row["predicted_ns"] for row in rows)
    assert slowdown == pytest.approx(1.18, rel=0.05)
