"""Kernel families, by name and by operator."""

import pytest

from tests.support import cli, kernel, launch, load_ranks, span

NAMES = {
    "gemm": [
        "ampere_sgemm_128x64_nn",
        "nvjet_tst_128x256_64x4_2x1_v_bz_coopA_TNT",
        "void cutlass::Kernel2<cutlass_80_tensorop_bf16_s16816gemm_relu_bf16_64x64_tn_align8>(P)",
        "Cijk_Alik_Bljk_BBS_BH_Bias_HA_S_SAV_UserArgs_MT256x256x64",
        "void deep_gemm::sm90_fp8_gemm_1d2d_impl<0u, 7168u>(float*)",
        "triton_tem_fused_addmm_relu_3",
        "void fbgemm_gpu::f8f8bf16_rowwise<cutlass::gemm::kernel::GemmUniversal>(P)",
    ],
    "attention": [
        "void flash::flash_fwd_splitkv_kernel<Flash_fwd_kernel_traits<128, 64>>(P)",
        "void flashinfer::BatchPrefillWithPagedKVCacheKernel<T>(P)",
        "cudnn_generated_fort_native_sdpa_sm90_flash_fprop_wgmma_f16_knob_7",
        "aiter::pa_bf16_noquant_gqa8_1tg_4w",
        "bwd_kernel_dk_dv",
        "_fwd_grouped_kernel_stage1",
    ],
    "moe": [
        "fused_moe_kernel",
        "aiter::fmoe_fp8_blockscale_g1u1",
        "void vllm::moe::topkGatingSoftmax<8, 128>(float const*)",
        "void ck::kernel_moe_gemm<GridwiseMoeGemm>(A)",
    ],
    "convolution": [
        "sm90_xmma_fprop_implicit_gemm_bf16bf16_bf16f32_f32_nhwckrsc_nhwc",
        "miopenSp3AsmConv_v30_3_1_gfx9_fp16_dot2_edc_f2x3_stride1",
        "igemm_wrw_gtcx3_nhwc_bf16_bx0_ex1",
    ],
    "normalization": ["MIOpenBatchNormBwdSpatial", "triton_red_fused_add_mean_mul_pow_rsqrt_0"],
    "softmax": ["void softmax_warp_forward<float, 10>(float*)"],
    "elementwise": [
        "void at::native::vectorized_elementwise_kernel<4, at::native::softmax_like>(int)",
        "triton_poi_fused_convolution_relu_1",
        "void vllm::act_and_mul_kernel<c10::BFloat16>(T*)",
    ],
    "reduction": ["void at::native::reduce_kernel<512, 1, ReduceOp<float>>(R)"],
    "indexing": [
        "void split_embedding_backward_codegen_adagrad(fbgemm_gpu::FixedDivisor)",
        "void vllm::reshape_and_cache_flash_kernel<T>(T*)",
        "indexSelectLargeIndex",
    ],
    "optimizer": ["void at::native::multi_tensor_apply_kernel<FusedAdamMathFunctor<float>>(M)"],
    "sampling": ["void flashinfer::sampling::TopKTopPSamplingFromProbKernel<1024u>(float*)"],
    "copy": ["void at::native::CatArrayBatchedCopy<float>(float*)"],
    "collective": ["ncclDevKernel_AllReduce_Sum_f32_RING_LL"],
    "other": ["my_solver"],
}
# A kernel, the spans around its launch from the outermost in, and its family.
WITNESSED = [
    ("ampere_sgemm_64x64_nn", ["aten::scaled_dot_product_attention", "aten::bmm"], "attention"),
    ("ampere_sgemm_64x64_nn", ["aten::cudnn_convolution"], "convolution"),
    ("ampere_sgemm_64x64_nn", ["vllm::moe_forward", "aten::mm"], "moe"),
    ("ampere_sgemm_64x64_nn", ["FusedAttentionLayer", "aten::mm"], "gemm"),
    ("my_solver", ["aten::linear", "aten::addmm"], "gemm"),
    ("elementwise_kernel", ["aten::addmm"], "elementwise"),
    ("elementwise_kernel", ["Optimizer.step#SGD.step", "aten::add_"], "optimizer"),
]
CASES = [(name, [], family) for family, names in NAMES.items() for name in names] + WITNESSED


def launched(number, name, callers):
    at = 100 * number
    for depth, caller in enumerate(callers):
        category = "user_annotation" if "#" in caller else "cpu_op"
        yield span(category, caller, at + depth, at + 50 - depth)
    yield launch(number + 1, at + 10, at + 20)
    yield kernel(name, at + 30, at + 40, correlation=number + 1)


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    events = [e for n, (name, callers, _) in enumerate(CASES) for e in launched(n, name, callers)]
    return load_ranks(tmp_path_factory.mktemp("families"), events)


def test_each_kernel_has_its_family(warehouse):
    found = warehouse.analysis("gpu_events").select("name, family").fetchall()
    assert found == [(name, family) for name, _, family in CASES]


def test_the_totals_add_them_up(warehouse):
    found = warehouse.analysis("kernel_families").select("family, calls, total_ns").fetchall()
    counts = {family: sum(family == case[2] for case in CASES) for family in NAMES}
    assert set(found) == {(family, calls, 10 * calls) for family, calls in counts.items()}


def test_a_sum_of_gradients_is_no_part_of_the_node_before_it(tmp_path):
    node = "autograd::engine::evaluate_function: ConvolutionBackward0"
    events = list(launched(0, "vectorized_elementwise_kernel", [node, "aten::add_"]))
    found = load_ranks(tmp_path, events).analysis("gpu_events").select("family")
    assert found.fetchall() == [("elementwise",)]


def test_one_double_at_a_time_is_aligned(tmp_path):
    names = [f"cutlass_80_tensorop_{shape}gemm_64x32_nn_align1" for shape in ("d884", "s1688")]
    found = load_ranks(tmp_path, [kernel(name, n, n + 1) for n, name in enumerate(names)]).sql(
        "SELECT _is_misaligned(name) FROM events ORDER BY event_id"
    )
    assert found.fetchall() == [(False,), (True,)]


def test_a_users_rule_beats_name_and_operator(tmp_path):
    events = [*launched(0, "my_gemm", ["aten::conv2d"]), *launched(1, "my_ring", [])]
    wh = load_ranks(tmp_path, events)
    rules = "--kernel-rule", "softmax=my_gemm", "--kernel-rule", "collective=ring"
    assert cli("configure", "-w", wh.path, *rules).status == 0
    found = wh.analysis("gpu_events").select("kind, family").fetchall()
    assert found == [("compute", "softmax"), ("comm", "collective")]


def test_little_real_gpu_time_has_no_family(corpus_warehouses):
    runs = "SELECT run FROM runs WHERE regexp_matches(run, '^(tl_|resnet50_|amd_)')"
    shares = {
        run: warehouse.analysis("kernel_families", run=run)
        .aggregate("sum(if(family = 'other', total_ns, 0)) / sum(total_ns)")
        .fetchall()[0][0]
        for warehouse in corpus_warehouses
        for (run,) in warehouse.sql(runs).fetchall()
    }
    assert len(shares) > 15
    assert {run: share for run, share in shares.items() if share >= 0.1} == {}
