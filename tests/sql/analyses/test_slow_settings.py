"""Simulated jobs on one GPU that a setting slows down, each of which has a remedy of its own."""

from itertools import count

import pytest

from tests.graphs.jobs import call, gpu, label, marker, operator
from tests.support import load_ranks, records

LAUNCH = "cudaLaunchKernel"


def job(tmp_path, unit, units=10, lengths=(1, 1, 1)):
    """Each step repeats a millisecond's `unit` of events."""
    events, at, ids = [], 0, count(1)
    for number, length in enumerate(lengths):
        end = at + 1000 * units * length
        events.append(marker(at, end, number))
        for start in range(at, end, 1000):
            events += unit(start, next(ids))
        at = end
    return load_ranks(tmp_path, events)


def advice(warehouse, code):
    return next(row["advice"] for row in records(warehouse.findings()) if row["code"] == code)


def blocking(outer, sync="cudaStreamSynchronize", before=None, after=None):
    def unit(at, number):
        return [
            call(LAUNCH, at + 5, at + 10, number),
            gpu("gemm", at + 15, at + 600, correlation=number),
            *([operator(before, at + 1, at + 12)] if before else []),
            operator(outer, at + 20, at + 990 if after else at + 610),
            call(sync, at + 25, at + 605),
            *([call(after, at + 606, at + 980)] if after else []),
        ]

    return unit


def pinning(at, number):
    return [*blocking("aten::item")(at, number), call("cudaHostAlloc", at + 620, at + 990)]


@pytest.mark.parametrize(
    ("unit", "words"),
    [
        (blocking("aten::item"), "Avoid .item()"),
        (blocking("aten::conv2d", "cudaEventSynchronize"), "cudnn.benchmark"),
        (blocking("aten::empty", after="cuMemUnmap"), "before it unmaps memory"),
        (blocking("aten::item", before="aten::_is_any_true"), "anomaly detection"),
        (pinning, "Pinned memory is allocated anew"),
    ],
)
def test_a_wait_that_the_user_did_not_write_has_its_own_remedy(tmp_path, unit, words):
    assert words in advice(job(tmp_path, unit), "blocking_sync")


def serial(at, number):
    return [
        call(LAUNCH, at + 200, at + 1000, number),
        gpu("gemm", at + 205, at + 995, correlation=number),
    ]


def test_launches_that_wait_for_their_kernels_put_those_on_the_path(tmp_path):
    warehouse = job(tmp_path, serial)
    assert "CUDA_LAUNCH_BLOCKING" in advice(warehouse, "blocking_sync")
    step = records(warehouse.whatif("gemm=0.5"))[-1]
    assert step["measured_ns"] - step["predicted_ns"] == 10 * 395_000


def test_a_few_launches_that_outlast_their_kernels_are_only_slow(tmp_path):
    def unit(at, number):
        return serial(at, number) if number % 2 else busy("gemm")(at, number)

    assert job(tmp_path, unit).analysis("host_syncs").fetchall() == []


def test_a_graph_that_the_gpu_keeps_up_with_blocks_no_launch(tmp_path):
    def unit(at, number):
        kernels = [gpu("a", t, t + 60, correlation=number) for t in range(at + 9, at + 800, 100)]
        return [call("cudaGraphLaunch", at, at + 900, number), *kernels]

    assert job(tmp_path, unit).analysis("host_syncs").fetchall() == []


def busy(name):
    return lambda at, n: [call(LAUNCH, at, at + 5, n), gpu(name, at + 6, at + 1000, correlation=n)]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ampere_sgemm_128x64_nn", "is in fp32 products"),
        ("sm80_xmma_gemm_f32f32_f32f32_f32_tn_n", "is in fp32 products"),
        ("sm90_xmma_gemm_f32f32_tf32f32_f32_tn_n", "Try a lower precision"),
        ("volta_fp16_sgemm_fp16_128x64_nn", "Try a lower precision"),
        ("sm90_xmma_gemm_f64f64_f64f64_f64_tn_n", "is in float64 products"),
        ("void cudnn::ops::nchwToNhwcKernel<float>", "converts between NCHW and NHWC"),
        ("void indexing_backward_kernel<float, 4>", "repeated indices"),
        ("triton_poi_fused_add_mul_0", "has fused already"),
    ],
)
def test_a_kernels_name_can_tell_its_remedy(tmp_path, name, words):
    assert words in advice(job(tmp_path, busy(name)), "dominant_kernel")


@pytest.mark.parametrize(("update", "words"), [("aten::addcdiv_", "fused"), ("aten::mm", "batch")])
def test_an_optimizer_is_to_be_fused_unless_it_only_holds_a_closure(tmp_path, update, words):
    def unit(at, number):
        return [
            label("Optimizer.step#Adam.step", at + 1, at + 999),
            operator(update, at + 4, at + 11),
            call(LAUNCH, at + 5, at + 10, number),
            gpu("add", at + 15, at + 20, correlation=number),
        ]

    assert words in advice(job(tmp_path, unit), "host_bound")


def test_a_loop_over_tensors_does_not_fuse_into_one_small_kernel(tmp_path):
    first = records(job(tmp_path, busy("vectorized_elementwise_kernel"), 40).findings())[0]
    assert first["code"] == "unfused_kernels"
    assert first["cost_frac"] == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize(("lengths", "notes"), [((2, 2, 2, 3, 3, 3), 1), ((2, 2, 3, 2, 3, 3), 0)])
def test_steps_that_slow_down_at_one_point_are_noted(tmp_path, lengths, notes):
    found = records(job(tmp_path, busy("gemm"), lengths=lengths).findings())
    title = "Steps grow longer, from 20.0 ms to 30.0 ms from step 3 on, mostly in GPU kernels"
    assert [row["title"] for row in found if row["code"] == "step_drift"] == [title] * notes


@pytest.mark.parametrize(
    ("guards_us", "code", "words"),
    [(900, "host_bound", "guards"), (20, "launch_bound", "fewer nodes")],
)
def test_compiled_code_is_not_told_to_compile(tmp_path, guards_us, code, words):
    def unit(at, number):
        return [
            operator("TorchDynamo Cache Lookup", at + 1, at + guards_us),
            call("cudaGraphLaunch", at + guards_us, at + 950, number),
            gpu("gemm", at + 960, at + 990, correlation=number),
        ]

    assert words in advice(job(tmp_path, unit), code)
