"""Operator costs and hardware counters: by hand, against counting loops, on real traces."""

import json
import random
from collections import Counter

import pytest

from tests.support import kernel, launch, load, load_ranks, records, span, step, write_trace

BF16 = "c10::BFloat16"
H100 = [{"id": 0, "name": "NVIDIA H100 80GB HBM3"}]
FMA = "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"
ADD = "smsp__sass_thread_inst_executed_op_hadd_pred_on.sum"
FLASH = "_scaled_dot_product_flash_attention"
EFFICIENT = "_scaled_dot_product_efficient_attention"


def operator(name, start_ns, end_ns, *inputs, dtype=BF16):
    """A tuple is a tensor's shape, None an absent tensor, and anything else a plain value."""
    args = {
        "Input Dims": [i if isinstance(i, tuple) else [] for i in inputs],
        "Input type": [
            dtype if isinstance(i, tuple) else "" if i is None else "Scalar" for i in inputs
        ],
        "Concrete Inputs": ["" if isinstance(i, tuple | None) else str(i) for i in inputs],
    }
    return span("cpu_op", f"aten::{name}", start_ns, end_ns, **args)


def work(at_ns, duration_ns=100, name="gemm", **args):
    launched = kernel(name, at_ns + 5, at_ns + 5 + duration_ns, correlation=at_ns, **args)
    return [launch(at_ns, at_ns, at_ns + 1), launched]


def costs(tmp_path, calls):
    """The operations and bytes of each call, in order."""
    events = []
    for i, (name, *inputs) in enumerate(calls):
        events += [operator(name, i * 1000, i * 1000 + 50, *inputs), *work(i * 1000 + 10, 900 - i)]
    roofline = load_ranks(tmp_path, events).analysis("roofline")
    return roofline.select("flops, moved_bytes").fetchall()


def counters(name, start_ns, **values):
    return span("cuda_profiler_range", name, start_ns, start_ns + 10, pid=0, tid=0, **values)


EXAMPLE = [
    step(1, 0, 10_000),
    step(2, 10_000, 20_000),
    # Autocast: the outer product casts, then calls itself.
    operator("linear", 10, 100, (1000, 1000), (1000, 1000)),
    operator("mm", 11, 99, (1000, 1000), (1000, 1000), dtype="float"),
    *work(12, 50, "cast"),
    operator("mm", 20, 90, (1000, 1000), (1000, 1000)),
    *work(30, 3000),
    *work(40, 3990, stream=8),
    operator("mm", 10_010, 10_090, (10, 10), (10, 10), dtype="float"),
    *work(10_020, 100, "sm90_xmma_gemm_f32f32_tf32f32"),
    *(counters(f"k{i}", i * 10, **{FMA: 10 * i, ADD: 1, "dram__bytes.sum": 7}) for i in range(4)),
]


def write_example(folder):
    """Simulated ranks that give every roofline analysis rows."""
    for rank in range(2):
        write_trace(folder / f"rank{rank}.json", EXAMPLE, rank, deviceProperties=H100)
    return folder


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    root = tmp_path_factory.mktemp("roofline")
    return load(write_example(root / "job"), root)


def test_nested_operators_count_once_against_the_devices_peaks(example):
    large, small = records(example.analysis("roofline", ranks=0))
    assert (large["op_name"], large["precision"], large["calls"]) == ("aten::mm", "bf16", 1)
    assert (large["busy_ns"], large["tflops"], large["gb_per_s"]) == (4000, 500, 1500)
    assert (large["bound"], large["efficiency_frac"]) == ("compute", pytest.approx(500 / 989.4))
    assert (small["precision"], small["bound"]) == ("tf32", "memory")
    assert small["efficiency_frac"] == pytest.approx(12 / 3350)


def test_given_peaks_replace_the_table_and_steps_can_be_chosen(example):
    given = example.analysis("roofline", ranks=0, steps=[1], peak_tflops=1000, peak_gb_per_s=2000)
    assert given.select("bound, efficiency_frac").fetchall() == [("memory", 0.75)]


def test_costs_by_hand(tmp_path):
    q, kv, unused = (1, 4, 6, 8), (1, 2, 10, 8), [None] * 7
    backward = [(2, 4, 3), (2, 3, 5), (4, 3, 3), [4], [1], [0], [1], False, [0], 1]
    cases = [
        (("mm", (2, 3), (3, 4)), 48, 26),
        (("addmm", (4,), (2, 3), (3, 4), 1, 1), 56, 30),
        (("addmm", (2, 4), (2, 3), (3, 4), 1, 1), 56, 34),  # The bias is a whole matrix.
        (("bmm", (5, 2, 3), (5, 3, 4)), 240, 130),
        (("baddbmm", (5, 2, 4), (5, 2, 3), (5, 3, 4), 0, 1), 240, 130),
        (("convolution", (2, 3, 5), (4, 3, 3), (4,), [1], [0], [1], False, [0], 1), 456, 94),
        (("convolution", (1, 4, 3), (4, 1, 2), None, [2], [0], [1], True, [1], 2), 48, 34),
        (("convolution_backward", *backward, [True, True, True]), 888, 184),
        (("convolution_backward", *backward, [False, True, False]), 432, 90),
        ((FLASH, q, kv, kv, 0.0, False), 2 * 4 * 60 * 16, 704),
        ((FLASH, q, q, q, 0.0, True), 2 * 4 * 18 * 16, 768),
        ((FLASH, q, kv, kv, 0.0, True), 2 * 4 * (60 - 18) * 16, 704),
        ((EFFICIENT, q, kv, kv, None, False, 0.0, True), 2 * 4 * 18 * 16, 704),
        ((f"{FLASH}_backward", q, q, q, q, *unused, True), 2 * 4 * 18 * 40, 7 * 192),
        ((f"{FLASH}_backward", q, q, kv, kv, *unused, False), 2 * 4 * 60 * 40 + 320, 1216),
    ]
    expected = [(flops, 2 * elements) for _, flops, elements in cases]
    assert costs(tmp_path, [case[0] for case in cases]) == expected


def test_missing_or_odd_inputs_give_no_figure(tmp_path):
    q = (1, 1, 2, 2)
    calls = [("convolution", q, q), (FLASH, q, q, q), ("mm", ((1, 2), (3,)), ("x",)), ("mm",)]
    assert [flops for flops, _ in costs(tmp_path, calls)] == [None] * 4


def test_convolutions_match_sliding_a_window(tmp_path):
    rng, calls, expected = random.Random(1), [], []
    for batch in range(1, 30):
        groups, fan_in, fan_out = (rng.randint(1, 3) for _ in range(3))
        axes = [
            [rng.randint(*span) for span in ((7, 12), (1, 3), (1, 3), (0, 2), (1, 3))]
            for _ in range(rng.randint(1, 3))
        ]
        products = batch * groups * fan_in * fan_out
        for size, taps, stride, padding, dilation in axes:
            starts = range(-padding, size + padding, stride)
            products *= taps * sum(s + (taps - 1) * dilation < size + padding for s in starts)
        sizes, taps, *settings = map(list, zip(*axes, strict=True))
        shapes = (batch, groups * fan_in, *sizes), (groups * fan_out, fan_in, *taps)
        calls.append(("convolution", *shapes, None, *settings, False, [0], groups))
        expected.append(2 * products)
    assert [flops for flops, _ in costs(tmp_path, calls)] == expected


def test_a_convolution_keeps_the_products_that_it_is_made_of(tmp_path):
    inputs = (2, 3, 5), (4, 3, 3), None, [1], [0], [1], False, [0], 1
    events = [
        operator("convolution", 0, 100, *inputs),
        operator("_convolution", 1, 99, *inputs),
        *work(10, 10, "im2col"),
        operator("mm", 40, 60, (4, 9), (9, 6)),
        *work(50, 20),
    ]
    roofline = load_ranks(tmp_path, events).analysis("roofline")
    assert roofline.select("op_name, busy_ns, bound").fetchall() == [
        ("aten::convolution", 30, None)
    ]


def test_driver_launches_keep_counters_paired_and_a_lost_launch_unpairs_them(tmp_path):
    launches = [
        span("cpu_op", "outer", 0, 50),
        span("cpu_op", "inner", 5, 30),
        launch(1, 10, 20),
        span("cuda_driver", "cuLaunchKernel", 12, 18, correlation=1),
        span("cpu_op", "triton", 60, 80),
        span("cuda_driver", "cuLaunchKernel", 65, 70, correlation=2),
        launch(3, 90, 95),
    ]
    ranges = [counters(f"k{i}", i * 10, **{FMA: i, ADD: 1, "other": 7}) for i in range(3)]
    warehouse = load_ranks(tmp_path, launches + ranges, launches[1:-1] + ranges)
    result = warehouse.analysis("cupti_counters")
    assert result.select("op_name, outer_op_name, op_stack, flops").fetchall() == [
        ("inner", "outer", ["outer", "inner"], 1),
        ("triton", "triton", ["triton"], 3),
        (None, None, [], 5),
        *((None, None, None, flops) for flops in (1, 3, 5)),
    ]


def test_real_counters_agree_with_hta(corpus, corpus_warehouse):
    run = "hta_cupti_profiler"
    expected = json.loads((corpus / "public/kineto" / run / "expected.json").read_text())
    hta, sums = expected["hta"]["cupti_counters"], Counter()
    rows = records(corpus_warehouse.analysis("cupti_counters", run=run))
    for row in rows:
        sums.update(row["counters"])
    assert (len(rows), dict(sums)) == (hta["rows"], hta["sums"])
    assert {row["op_name"] for row in rows if "ampere_sgemm" in row["name"]} == {"aten::addmm"}


def test_real_operators_stay_under_the_roof_and_within_gpu_time(corpus_warehouse):
    rows = records(corpus_warehouse.sql("FROM roofline"))
    rated = [row for row in rows if row["efficiency_frac"] is not None]
    assert {"gemm", "convolution", "convolution_backward", "attention"} <= {
        row["family"] for row in rated
    }
    assert [row for row in rated if not 0 < row["efficiency_frac"] < 1] == []
    products = "FROM gpu_events WHERE run = 'tl_h100_bert_small' AND op_name = 'aten::addmm'"
    ours = [r for r in rows if (r["run"], r["op_name"]) == ("tl_h100_bert_small", "aten::addmm")]
    total = corpus_warehouse.sql(f"SELECT sum(duration_ns) {products}").fetchall()
    assert total == [(sum(row["busy_ns"] for row in ours),)]


def test_grouped_products_and_overloads(tmp_path):
    q = (1, 2, 4, 8)
    cases = [
        (("_grouped_mm", (6, 3), (2, 3, 5), (2,), None, None), 180, 18 + 30 + 30),
        (("_grouped_mm", (2, 6, 3), (2, 3, 5), None, None, None), 360, 36 + 30 + 60),
        (("_grouped_mm", (2, 6, 3), (3, 5), (2,), None, None), 180, 36 + 15 + 30),
        (("_grouped_mm", (6, 3), (3, 5), (2,), None, None), 180, 18 + 15 + 60),
        (("_scaled_grouped_mm", (6, 3), (2, 3, 5), (6,), (2, 5), (2,), None, None, 6), 180, 108),
        (("addmm", (4,), (2, 3), (3, 4), 6, 0, 1), 48, 6 + 12 + 16),  # As float, with beta = 0.
        ((FLASH, q, q, q, (1, 2), (1, 2), (1, 2), 0.0, True, False, None), 512, 256),
    ]
    expected = [(flops, 2 * elements) for _, flops, elements in cases]
    assert costs(tmp_path, [call for call, _, _ in cases]) == expected


def test_a_list_of_scales_does_not_hide_the_shapes(tmp_path):
    call = operator(
        "_scaled_mm_v2", 0, 50, (2, 3), (3, 4), ([2, 1],), dtype="c10::Float4_e2m1fn_x2"
    )
    roofline = load_ranks(tmp_path, [call, *work(10)]).analysis("roofline")
    assert roofline.select("precision, flops").fetchall() == [("fp4", 96)]


def test_a_device_has_one_row_of_peaks_for_a_precision(example):
    names = ["NVIDIA H200", "AMD Instinct MI300X", "Tesla V100-SXM2-32GB", "NVIDIA A100-PCIE-40GB"]
    names += [f"NVIDIA {name}" for name in ("B200", "GB200", "GB300", "L4", "L40S")]
    names += [f"AMD Instinct {name}" for name in ("MI210", "MI250", "MI325X", "MI355X")]
    query = """
        SELECT name, count(*) FROM unnest($names) AS t(name), device_peaks
        WHERE regexp_full_match(name, device_pattern) AND precision = 'fp16' GROUP BY name"""
    assert dict(example.sql(query, names=names).fetchall()) == dict.fromkeys(names, 1)


def test_a_broadcast_operand_is_read_once_and_tensile_names_tf32(tmp_path):
    product = operator("bmm", 0, 50, (8, 4, 4), (8, 4, 2), dtype="float")
    product["args"]["Input Strides"] = [[0, 4, 1], [8, 2, 1]]
    events = [product, *work(10, name="Cijk_Ailk_Bljk_S_MX_B_Bias_MT256x256x32")]
    roofline = load_ranks(tmp_path, events).analysis("roofline").select("moved_bytes, precision")
    assert roofline.fetchall() == [(4 * (4 * 4 + 2 * 8 * 4 * 2), "tf32")]


def test_vmap_counts_its_batch_and_a_sparse_product_has_no_model(tmp_path):
    events = [operator("mm", 0, 90, (2, 3), (3, 4)), operator("bmm", 5, 80, (7, 2, 3), (7, 3, 4))]
    events += [*work(10), operator("mm", 1000, 1090, (9, 9), (9, 9))]
    events += work(1010, name="cusparse::csrmm_alg2_kernel")
    found = load_ranks(tmp_path, events).analysis("roofline").select("op_name, flops")
    assert found.fetchall() == [("aten::bmm", 2 * 7 * 2 * 3 * 4)]


def test_a_precision_without_a_peak_is_named(tmp_path, capsys):
    events = [operator("mm", 0, 90, (2, 3), (3, 4), dtype="double"), *work(10)]
    gpus = [{"id": 0, "name": "NVIDIA H100 NVL"}]
    path = write_trace(tmp_path / "rank0.json", events, deviceProperties=gpus)
    load(path, tmp_path).analysis("roofline")
    assert "NVIDIA H100 NVL is not known for fp64" in capsys.readouterr().err
