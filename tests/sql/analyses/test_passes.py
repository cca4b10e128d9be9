"""Passes, modules and FLOP utilisation: by hand, on simulated jobs, and on a real transformer."""

import pytest

from fixtures.gpu_job import Job, simulate
from tests.sql.analyses.test_roofline import H100, operator, work
from tests.support import (
    FIXTURES,
    kernel,
    launch,
    load,
    load_ranks,
    records,
    span,
    step,
    write_trace,
)


def numbered(name, start_ns, end_ns, number, *, tid=100, origin=0):
    numbers = {"Sequence number": number, "Fwd thread id": origin}
    return span("cpu_op", name, start_ns, end_ns, tid=tid, **numbers)


def module(name, start_ns, end_ns):
    return span("python_function", f"nn.Module: {name}", start_ns, end_ns)


def node(name, start_ns, end_ns, number):
    wrapper = f"autograd::engine::evaluate_function: {name}"
    return [
        numbered(wrapper, start_ns, end_ns, number, origin=1),
        numbered(name, start_ns + 1, end_ns - 20, number, origin=1),
    ]


# Each kernel's length is a power of two, so that a sum tells which it holds.
TRAINING = [
    step(1, 0, 9000),
    *work(10, 1, "Memcpy HtoD (Pinned -> Device)", cat="gpu_memcpy"),
    module("Net_0", 100, 900),
    *(module("Layer_0", 110, 300), numbered("aten::mm", 120, 200, 1), *work(130, 2)),
    *(module("Layer_1", 310, 500), numbered("aten::mm", 320, 400, 2), *work(330, 4)),
    *(numbered("aten::sum", 1000, 1100, 3), *work(1010, 8)),
    *(*node("SumBackward0", 2000, 2200, 3), *work(2010, 16)),
    *node("MmBackward0", 3000, 3900, 2),
    *(module("Layer_1", 3010, 3200), numbered("aten::mm", 3020, 3100, 4), *work(3030, 32)),
    *(span("cpu_op", "aten::mm", 3300, 3400), *work(3310, 64)),
    *(*node("MmBackward0", 4000, 4900, 1), *work(4010, 128), *work(4890, 256, "ncclDevKernel")),
    *(span("user_annotation", "Optimizer.step#SGD.step", 6000, 6100), *work(6010, 512)),
    kernel("unlaunched", 7000, 8024),
]


def test_by_hand(tmp_path):
    wh = load_ranks(tmp_path, TRAINING)
    assert wh.analysis("gpu_time_by_pass").select("pass, total_ns").fetchall() == [
        ("forward", 2 + 4 + 8),
        ("recompute", 32),
        ("backward", 16 + 64 + 128 + 256),
        ("optimizer", 512),
        ("other", 1 + 1024),
    ]
    columns = "module, instances, forward_ns, recompute_ns, backward_ns"
    assert sorted(wh.analysis("gpu_time_by_module").select(columns).fetchall()) == [
        ("(communication)", 0, 0, 0, 256),
        ("(no module)", 0, 8, 0, 16),
        ("Net/Layer", 2, 2 + 4, 32, 64 + 128),
    ]


@pytest.mark.parametrize("name", ["module:Net/Layer", "module:*/Layer", "module:Net"])
def test_a_rule_on_a_module_reaches_its_work_in_every_pass(tmp_path, name):
    wh = load_ranks(tmp_path, TRAINING)
    reached = wh.sql(
        "SELECT sum(duration_ns), min(factor) FROM _scale_rules JOIN gpu_events USING (event_id)",
        scale_names=[name],
        scale_factors=[0.5],
    )
    assert reached.fetchall() == [(2 + 4 + 32 + 64 + 128, 0.5)]


def test_whatif_takes_a_module_as_tables_print_it(tmp_path):
    wh = load_ranks(tmp_path, TRAINING)
    [(measured, predicted)] = (
        wh.whatif("Net/Layer=2").select("measured_ns, predicted_ns").fetchall()
    )
    assert predicted > measured


@pytest.mark.parametrize("seed", range(2))
def test_the_backward_pass_is_what_the_simulator_labels_so(tmp_path, seed):
    simulate(Job(seed=seed, tensor_parallel=1 + seed, microbatches=2)).write(tmp_path / "job")
    wh = load(tmp_path / "job", tmp_path)
    found = wh.analysis("gpu_time_by_pass").filter("pass = 'backward'").select("rank, total_ns")
    labelled = wh.analysis("gpu_time_by_annotation").filter("annotation = 'backward'")
    assert found.fetchall() == labelled.select("rank, total_ns").fetchall() != []


def test_a_real_transformer_is_as_it_was_built(tmp_path):
    wh = load(FIXTURES / "transformer", tmp_path)
    rows = {row["module"]: row for row in records(wh.analysis("gpu_time_by_module"))}
    passes = dict(wh.analysis("gpu_time_by_pass").select("pass, total_ns").fetchall())
    for name in ("forward", "recompute", "backward"):
        assert sum(row[f"{name}_ns"] for row in rows.values()) == passes[name]
    mlp, attention = (rows[f"Transformer/Block/{name}/Linear"] for name in ("MLP", "Attention"))
    assert (mlp["instances"], attention["instances"]) == (6, 6)
    # The MLP has eight times the weights, and one block in three runs again.
    assert mlp["forward_ns"] / attention["forward_ns"] == pytest.approx(8, rel=0.25)
    assert mlp["recompute_ns"] / mlp["forward_ns"] == pytest.approx(1 / 3, rel=0.25)
    # Only the MLP's products have a side of 4,096, and only their gradients have no bias to add.
    products = dict(
        wh.sql("""
            SELECT name, sum(duration_ns) FROM events
            WHERE contains(args ->> 'Input Dims', '4096') GROUP BY name""").fetchall()
    )
    assert mlp["backward_ns"] == pytest.approx(products["aten::mm"], rel=0.05)
    forward_ns = mlp["forward_ns"] + mlp["recompute_ns"]
    assert forward_ns == pytest.approx(products["aten::addmm"], rel=0.05)
    frozen = rows["Transformer/Embedding"]
    assert frozen["forward_ns"] > frozen["backward_ns"] == 0
    assert rows["(no module)"]["total_frac"] < 0.02


def test_flop_utilisation(tmp_path):
    events = []
    for n in range(3):
        at = 10_000 * n
        events += [step(n, at, at + 10_000), operator("mm", at + 10, at + 50, *[(1000, 1000)] * 2)]
        events += [*work(at + 20, 3000), *work(at + 4000, 1000, "custom")]
    write_trace(tmp_path / "job/rank0.json", events, deviceProperties=H100)
    wh = load(tmp_path / "job", tmp_path)

    def utilisation(**parameters):
        rows = wh.analysis("flops_utilisation", **parameters)
        [row] = rows.select("tflops, utilisation_frac, covered_frac, basis").fetchall()
        return row

    assert utilisation() == (200, pytest.approx(200 / 989.4), 0.75, "executed")
    assert utilisation(model_flops=1e9) == (100, pytest.approx(100 / 989.4), 0.75, "model")
    assert utilisation(peak_tflops=400)[1] == 0.5


def test_utilisation_is_of_all_gpus_and_not_of_one_small_operators_precision(tmp_path):
    events = [step(0, 0, 10_000)]
    for device in (0, 1):
        at = 100 * device
        events += [operator("mm", at + 10, at + 50, *[(100, 100)] * 2, dtype="float")]
        events += [*work(at + 20, 100, device=device), *work(at + 500, 9000, device=device)]
    gpus = [H100[0] | {"id": device} for device in (0, 1)]
    wh = load(write_trace(tmp_path / "rank0.json", events, deviceProperties=gpus), tmp_path)
    for parameters, frac in (({}, 0.2 / 66.9), ({"model_flops": 1e9}, 100 / 989.4)):
        found = wh.analysis("flops_utilisation", **parameters).select("utilisation_frac")
        assert found.fetchall() == [(pytest.approx(frac, rel=0.02),)]


def test_without_operators_no_pass_is_guessed(tmp_path):
    passes = load_ranks(tmp_path, work(10)).analysis("gpu_time_by_pass")
    assert passes.select("pass").fetchall() == [("other",)]


@pytest.mark.parametrize(
    ("name", "pass_"),
    [
        ("MmBackward0", "backward"),
        ("torch::autograd::AccumulateGrad", "backward"),
        ("CheckpointFunctionBackward", "recompute"),
    ],
)
def test_gradients_that_are_recorded_themselves_are_no_recomputation(name, pass_, tmp_path):
    events = [step(1, 0, 9000), *node(name, 3000, 3900, 2), numbered("aten::mm", 3020, 3100, 4)]
    wh = load_ranks(tmp_path, [*events, *work(3030, 32)])
    assert wh.analysis("gpu_time_by_pass").select("pass, total_ns").fetchall() == [(pass_, 32)]


@pytest.mark.parametrize(("operator", "pass_"), [("aten::mm", "forward"), ("fusion.3", "other")])
def test_only_pytorchs_operators_show_that_a_job_does_not_train(operator, pass_, tmp_path):
    wh = load_ranks(tmp_path, [span("cpu_op", operator, 0, 100), *work(10, 32)])
    assert wh.analysis("gpu_time_by_pass").select("pass").fetchall() == [(pass_,)]


def test_a_replay_under_a_recorded_operator_is_of_the_forward_pass(tmp_path):
    events = [
        span("cpu_op", "CompiledFunction", 0, 50, **{"Sequence number": 3, "Fwd thread id": 0}),
        launch(1, 10, 20, name="cudaGraphLaunch"),
        launch(2, 60, 70, name="cudaGraphLaunch"),
        kernel("gemm", 100, 110, correlation=1),
        kernel("gemm", 110, 130, correlation=2),
    ]
    found = load_ranks(tmp_path, events).analysis("gpu_time_by_pass").select('"pass", total_ns')
    assert dict(found.fetchall()) == {"forward": 10, "other": 20}
