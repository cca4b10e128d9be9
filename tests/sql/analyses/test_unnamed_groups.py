"""Simulated jobs that name no groups, as under Nsight, and processes with several GPUs."""

import pytest

from tests.graphs.jobs import US, call, gpu, marker
from tests.support import load_ranks, records, rows, span

SEND_RECV = "ncclDevKernel_SendRecv"


def stepping(*work, steps=4):
    """Each of `work` is a kernel's name, start, end and arguments, within a step of 1 ms."""
    events = []
    for number in range(steps):
        at = 1000 * number
        events.append(marker(at, at + 1000, number))
        for place, (name, start, end, args) in enumerate(work):
            correlation = 100 * number + place + 1
            events.append(call("cudaLaunchKernel", at + place, at + place + 1, correlation))
            events.append(gpu(name, at + start, at + end, correlation=correlation, **args))
    return events


def said(warehouse):
    return " | ".join(f"{row['title']}. {row['advice']}" for row in records(warehouse.findings()))


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ((20, 420), None),
        ((420, 500), None),
        ((20, 820), "GPU 1 of rank 0 computes 400 µs a step longer"),
        ((420, 920), "The 2 GPUs of rank 0 take turns"),
    ],
)
def test_the_gpus_of_one_process_are_compared(second, words, tmp_path):
    events = stepping(("gemm", 20, 420, {"device": 0}), ("gemm", *second, {"device": 1}))
    notes = [row["title"] for row in records(load_ranks(tmp_path, events).findings())]
    found = [title[: len(words or "")] for title in notes if " of rank 0 " in title]
    assert found == ([words] if words else [])


@pytest.mark.parametrize(("calls", "matched"), [((1, 2, 2, 1), 0), ((2, 2, 2, 2), 32)])
def test_a_pipelines_exchanges_are_no_collectives_of_all_ranks(calls, matched, tmp_path):
    ranks = [
        stepping(*((SEND_RECV, 100 + 300 * n, 300 + 300 * n, {}) for n in range(count)))
        for count in calls
    ]
    assert rows(load_ranks(tmp_path, *ranks), "SELECT count(*) FROM collectives") == [(matched,)]


def test_a_pipeline_that_cannot_be_matched_names_the_stage_that_waits_least(tmp_path):
    def stage(calls, computing):
        each = (960 - computing) // calls
        waits = [(SEND_RECV, at, at + each, {}) for at in range(20 + computing, 980, each)]
        return stepping(("gemm", 20, 20 + computing, {}), *waits)

    warehouse = load_ranks(tmp_path, stage(1, 300), stage(2, 300), stage(2, 600), stage(1, 300))
    words = "rank 2 spends 360 µs a step in communication, and every other at least 660 µs"
    assert words in said(warehouse)


def test_a_whole_graph_is_not_taken_for_one_kernel(tmp_path):
    [first, *_] = records(load_ranks(tmp_path, stepping(("CUDA graph 2", 5, 995, {}))).findings())
    assert first["code"] == "gpu_bound" and "--cuda-graph-trace=node" in first["advice"]


def test_a_shorter_recording_is_no_end_of_a_pipeline(tmp_path):
    ranks = [stepping((SEND_RECV, 100, 300, {}), steps=steps) for steps in (5, 9, 9)]
    assert rows(load_ranks(tmp_path, *ranks), "SELECT count(*) FROM collectives") == [(23,)]


@pytest.mark.parametrize(("places", "stages"), [((0, 1), [0, 1]), ((2, 3), [None, None])])
def test_labels_that_confirm_each_other_give_peers(places, stages, tmp_path):
    first, last = places
    ranks = [
        stepping((SEND_RECV, 100, 300, {"Collective name": name}))
        for name in (f"send {first}->{last}", f"recv {last}<-{first}")
    ]
    found = rows(load_ranks(tmp_path, *ranks), "SELECT stage FROM rank_roles ORDER BY rank")
    assert found == [(stage,) for stage in stages]


@pytest.mark.parametrize(
    ("kernels", "words"),
    [([(20, 420), (420, 820)], "as many kernels"), ([(18, 20), (20, 820)], "throttling")],
)
def test_a_rank_with_more_kernels_is_not_taken_for_a_faulty_gpu(kernels, words, tmp_path):
    def rank(*spans):
        waiting = "ncclDevKernel_AllReduce", spans[-1][1], 990, {}
        return stepping(*(("gemm", *span, {}) for span in spans), waiting)

    assert words in said(load_ranks(tmp_path, rank((20, 420)), rank(*kernels)))


@pytest.mark.parametrize(("tokens", "words"), [(200, "2 times as much arith"), (110, "throttling")])
def test_shapes_tell_more_tokens_from_a_faulty_gpu(tokens, words, tmp_path):
    def rank(tokens, end):
        shapes = {"Input Dims": [[tokens, 64], [64, 64]]}
        events = stepping(("gemm", 20, end, {}), ("ncclDevKernel_AllReduce", end, 990, {}))
        starts = range(0, 4000 * US, 1000 * US)
        return events + [span("cpu_op", "aten::mm", at, at + US, **shapes) for at in starts]

    assert words in said(load_ranks(tmp_path, rank(100, 420), rank(tokens, 820)))
