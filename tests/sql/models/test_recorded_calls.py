"""Communication as it is really recorded: batches, peers in labels, and libraries' own kernels."""

import pytest

from tests.graphs.jobs import US, call, gpu, label, marker, nccl, pick
from tests.support import load, load_ranks, records, span, write_trace

MEMBERS = [1, 3, 5]


def request(op, at, floats, place):
    """As PyTorch records a member of a batch before it names the peer: by its operator's inputs."""
    facts = nccl(0, 1, MEMBERS, op=op, floats=floats)["args"]
    inputs = {"Concrete Inputs": ["", "", str(place), "0"]}
    return [
        span("cpu_op", f"c10d::{op}", at * US, (at + 5) * US, **inputs),
        span("cpu_op", "record_param_comms", (at + 1) * US, (at + 4) * US, **facts),
    ]


def batch(start, *requests):
    return [
        marker(0, 1000),
        *(event for n, (op, *rest) in enumerate(requests) for event in request(op, 10 * n, *rest)),
        label("nccl:coalesced", start - 20, start - 10),
        call("cudaLaunchKernelExC", start - 18, start - 12, 1),
        gpu("ncclDevKernel_SendRecv", start, 900, correlation=1),
    ]


def test_a_batch_is_one_kernel_and_a_call_for_each_record(tmp_path):
    ranks = {
        1: batch(100, ("send", 10, 1)),
        3: batch(200, ("recv", 10, 0), ("send", 20, 2), ("send", 30, 2)),
        5: batch(800, ("recv", 20, 1), ("recv", 30, 1)),
    }
    wh = load([write_trace(tmp_path / f"{r}.json", ranks[r], r) for r in ranks], tmp_path)
    rows = records(wh.analysis("collectives").order("size_bytes, rank"))
    assert pick(rows, "rank op peer size_bytes") == [
        *[(1, "send", 3, 40), (3, "recv", 1, 40)],
        *[(3, "send", 5, 80), (5, "recv", 3, 80), (3, "send", 5, 120), (5, "recv", 3, 120)],
    ]
    # The kernel cannot end before its last peer comes.
    assert {row["wait_ns"] for row in rows if row["rank"] == 3} == {600 * US}
    assert wh.analysis("gpu_events").aggregate("count(*)").fetchall() == [(3,)]
    # Two messages to one peer share the last 100 µs.
    shared = wh.analysis("collective_bandwidth").filter("size_bytes > 40").order("size_bytes")
    assert shared.select("total_ns").fetchall() == [(40 * US,), (60 * US,)]


def test_a_label_numbers_its_peer_within_the_group(tmp_path):
    def events(op, text):
        launch = [label(f"nccl:{op} {text}", 10, 20), call("cudaLaunchKernel", 12, 18, 1)]
        return [marker(0, 100), *launch, nccl(30, 90, MEMBERS, op=op, correlation=1)]

    ranks = {1: events("send", "0->2"), 5: events("recv", "2<-0")}
    wh = load([write_trace(tmp_path / f"{r}.json", ranks[r], r) for r in ranks], tmp_path)
    assert pick(records(wh.analysis("collectives")), "rank peer") == [(1, 5), (5, 1)]


def launched_by_newer_backend(name, at, place, floats):
    """PyTorch 2.16 lists no members, and leaves the number of the last collective."""
    facts = nccl(0, 1, MEMBERS, op=name, floats=floats, Seq=7)["args"]
    facts["Process Group Ranks"] = "[]"
    return [
        span("cpu_op", "record_param_comms", at * US, (at + 8) * US, Rank=place, **facts),
        call("cudaLaunchKernelExC", at + 2, at + 6, at),
        gpu("ncclDevKernel_SendRecv", at + 10, at + 90, correlation=at, **facts),
    ]


def newer_ranks(tmp_path, *ranks):
    about = {"world_size": 6, "pg_config": [{"pg_name": "0", "ranks": MEMBERS}]}
    files = [
        write_trace(
            tmp_path / f"{rank}.json",
            [marker(0, 1000), *events],
            distributedInfo=about | {"rank": rank},
        )
        for rank, events in zip(MEMBERS, ranks, strict=True)
    ]
    return pick(
        records(load(files, tmp_path).analysis("_comm_events").order("rank, start_ns, place")),
        "rank op peer size_bytes",
    )


@pytest.mark.parametrize("has_shapes", [True, False])
def test_a_batch_with_one_record_is_a_call_for_each_operator_before_it(tmp_path, has_shapes):
    def asked(name, at, place, floats):
        inputs = {"Concrete Inputs": ["", "", str(place), "0"], "Input Dims": [[[floats]], []]}
        return span("cpu_op", name, at * US, (at + 10) * US, **(inputs if has_shapes else {}))

    def alone(op, at, place, floats):
        name = {"send": "c10d::send", "recv": "c10d::recv_"}[op]
        return [
            asked(name, at - 1, place, floats),
            *launched_by_newer_backend(op, at, place, floats),
        ]

    middle = [
        asked("c10d::recv_", 10, 0, 10),
        asked("c10d::send", 30, 2, 20),
        *launched_by_newer_backend("batch_op_issue", 100, 1, 15),
        *alone("send", 300, 2, 30),
    ]
    last = alone("recv", 100, 1, 20) + alone("recv", 300, 1, 30)
    found = newer_ranks(tmp_path, alone("send", 100, 1, 10), middle, last)
    assert found[:1] + found[4:] == [(1, "send", 3, 40), (5, "recv", 3, 80), (5, "recv", 3, 120)]
    assert found[1:4] == (
        [(3, "recv", 1, 40), (3, "send", 5, 80), (3, "send", 5, 120)]
        if has_shapes
        else [(3, "recv", None, 60), (3, "send", None, 60), (3, "send", None, 120)]
    )


OPERATIONS = {
    "void sglang::all_reduce_two_shot_kernel<bf16, 8>(P)": "all_reduce",
    "all_reduce_one_shot_push_kernel": "all_reduce",
    "void vllm::cross_device_reduce_1stage<half, 2>(RankData*)": "all_reduce",
    "void tensorrt_llm::kernels::twoShotAllReduceKernel<half, 8>(AllReduceParams)": "all_reduce",
    "void flashinfer::trtllm_mnnvl_allreduce::twoshotAllreduceKernel<8>(P)": "all_reduce",
    "void tensorrt_llm::kernels::moe_comm::moeA2ADispatchKernel<8>(int const*)": "all_to_all",
    "void deep_ep::legacy::intranode::cached_notify_combine<8>(void**)": "all_to_all",
    "EpCombineInterNodeV1Kernel_bf16": "all_to_all",
    "void userbuffers_fp16_sum_inplace_gpu_rw_ag<8>(int)": "all_gather",
    "void userbuffers_fp16_sum_inplace_gpu_rr_rs_oop<8>(int)": "reduce_scatter",
    "void barrier_on_stream_kernel_threadgroup<1>(int, int)": "barrier",
    "void stream_executor::gpu::AllReduceKernelImpl<float>(P)": "all_reduce",
    "void stream_executor::gpu::RaggedAllToAllKernelImpl<8l>(void const*)": "all_to_all",
    "void sglang::all_reduce_2shot_inbox_kernel<8>(P)": "all_reduce",
    "void sglang::all_reduce_hier_ring_kernel<8>(P)": "all_reduce",
    "void sglang::reduce_scatter_pull_kernel<8>(P)": "reduce_scatter",
    "_all_gather_kernel_inner": "all_gather",
    "void sglang::nvlink_push_kernel<8>(P)": "other",
    # These stay on their GPU.
    "void at::native::vectorized_gather_kernel<16, long>(char*)": None,
    "void deep_ep::layout::get_dispatch_layout<256, 4, 8>(long const*)": None,
    "moeA2APrepareDispatchKernel": None,
    "EpDispatchCombineResetKernel": None,
    "void flash::flash_fwd_combine_kernel<T>(P)": None,
    "void cub::DeviceReduceByKeyKernel<cub::DispatchReduceByKey<long*>>(P)": None,
    "block_all_reduce_sum_f32_kernel": None,
}


def test_which_library_kernels_communicate(tmp_path):
    wh = load_ranks(tmp_path, [gpu(name, n, n + 1) for n, name in enumerate(OPERATIONS)])
    found = dict(wh.analysis("_comm_events").select("name, op").fetchall())
    assert {name: found.get(name) for name in OPERATIONS} == OPERATIONS


@pytest.mark.parametrize("groups", [1, 4])
def test_they_are_matched_by_order_on_any_stream_of_a_graph(tmp_path, groups):
    def replay(rank):
        events = [marker(0, 1000), call("cudaGraphLaunch", 0, 10, 1)]
        for n, end in enumerate([200, 500, 650]):
            where = {"stream": 7 + (n + rank) % 2, "correlation": 1}
            events.append(gpu("all_reduce_two_shot_kernel", end - (10, 60)[rank], end, **where))
        config = [{"pg_name": str(n), "ranks": [0, 1]} for n in range(groups)]
        about = {"rank": rank, "world_size": 2, "pg_config": config}
        return write_trace(tmp_path / f"{rank}.json", events, distributedInfo=about)

    rows = records(load([replay(0), replay(1)], tmp_path).analysis("collectives"))
    assert pick(rows, "rank matched_by wait_ns") == [(0, "order", 0), (1, "order", 50 * US)] * 3
