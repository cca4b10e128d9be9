"""Simulated ranks that do different work, and are no pipeline."""

import pytest

from tests.graphs.jobs import call, gpu, marker, nccl, operator
from tests.support import by_code, load_ranks, records, rows


def stepping(*work):
    """Each of `work` is a kernel's name, or None for a collective, and its end in a 10 ms step."""
    events = []
    for step in range(4):
        at, start = 10_000 * step, 20
        events.append(marker(at, at + 10_000, step))
        for place, (name, end) in enumerate(work):
            number = 10 * step + place + 1
            times = at + start, at + end
            events.append(call("cudaLaunchKernel", at + place, at + place + 1, number))
            events.append(
                gpu(name, *times, correlation=number)
                if name
                else nccl(*times, correlation=number, Seq=end + at)
            )
            start = end + 1
        events.append(call("cudaDeviceSynchronize", at + 10, at + start))
    return events


def test_a_trainer_is_no_slow_peer_of_ranks_that_use_its_kernel_for_a_moment(tmp_path):
    trainer = stepping((None, 3000), ("gemm", 9900), (None, 9990))
    generator = stepping(("gemm", 50), ("decode", 2950), (None, 3000), (None, 9990))
    warehouse = load_ranks(tmp_path, trainer, generator, generator)
    assert rows(warehouse, "SELECT role FROM rank_roles") == [(0,), (1,), (1,)]
    titles = {row["code"]: row["title"] for row in records(warehouse.findings())}
    assert "straggler" not in titles
    assert (
        "69% of the step on ranks 1-2, and 29% of the step on rank 0" in titles["pipeline_bubbles"]
    )


@pytest.mark.parametrize(
    ("span", "roles"),
    [
        (operator("aten::mm", 6, 7), [0, 1, 1]),
        (operator("MmBackward0", 6, 7), [0, 0, 0]),
        (call("cudaGraphLaunch", 6, 7), [0, 0, 0]),
    ],
)
def test_a_learner_is_no_peer_of_actors_that_run_its_model_forward(tmp_path, span, roles):
    learner = stepping((None, 3000), ("gemm", 9900), (None, 9990))
    actor = stepping(("gemm", 2950), (None, 3000), (None, 9990))
    learner.append(operator("MmBackward0", 5, 8))
    actor += [operator("aten::copy_", 5, 8), span]
    warehouse = load_ranks(tmp_path, learner, actor, actor)
    assert rows(warehouse, "SELECT list(role ORDER BY rank) FROM rank_roles") == [(roles,)]


def exchanging(*work):
    """Each of `work` is a kernel's name or a transfer's label, and its end in a 10 ms step."""
    events = stepping(*work)
    for event in events:
        if event["name"].startswith(("send", "recv")):
            event["args"]["Collective name"] = event["name"]
            event["name"] = "ncclDevKernel_SendRecv"
    return events


def test_a_rank_that_all_others_send_to_is_no_second_stage(tmp_path):
    learner = exchanging(("recv 0<-1", 4000), ("recv 0<-2", 4100), ("gemm", 9900), (None, 9990))
    actors = (
        exchanging(("decode", 3900), (f"send {rank}->0", 3900 + 100 * rank), (None, 9990))
        for rank in (1, 2)
    )
    warehouse = load_ranks(tmp_path, learner, *actors)
    assert rows(warehouse, "SELECT role, stage FROM rank_roles") == [(0, None), *[(1, None)] * 2]
    assert "take turns" in by_code(warehouse)["pipeline_bubbles"]["title"]
    assert "stage" not in " ".join(row["title"] for row in records(warehouse.findings()))


def test_two_encoders_can_feed_one_pipeline(tmp_path):
    encoders = (exchanging((f"send {rank}->2", 1000 + 100 * rank)) for rank in (0, 1))
    middle = exchanging(("recv 2<-0", 1000), ("recv 2<-1", 1100), ("send 2->3", 2000))
    warehouse = load_ranks(tmp_path, *encoders, middle, exchanging(("recv 3<-2", 2000)))
    assert rows(warehouse, "SELECT list(stage ORDER BY rank) FROM rank_roles") == [([0, 0, 1, 2],)]


@pytest.mark.parametrize(("backward_us", "stages"), [(5000, [0, 0, 1]), (0, [None] * 3)])
def test_two_towers_are_a_stage_if_their_backward_pass_awaits_the_rank_they_feed(
    tmp_path, backward_us, stages
):
    towers = [
        exchanging((f"send {r}->2", 1000 + 100 * r), (f"recv {r}<-2", 2000 + 100 * r))
        for r in (0, 1)
    ]
    head = exchanging(
        ("recv 2<-0", 1000), ("recv 2<-1", 1100), ("send 2->0", 2000), ("send 2->1", 2100)
    )
    backward = operator("MmBackward0", backward_us, backward_us + 3)
    warehouse = load_ranks(tmp_path, *([*own, backward] for own in [*towers, head]))
    assert rows(warehouse, "SELECT list(stage ORDER BY rank) FROM rank_roles") == [(stages,)]


def test_a_rank_that_gathers_metrics_stays_in_its_stage(tmp_path):
    warehouse = load_ranks(
        tmp_path,
        exchanging(("send 0->2", 1000), ("send 0->3", 2000)),
        exchanging(("send 1->3", 1000)),
        exchanging(("recv 2<-0", 1000)),
        exchanging(("recv 3<-1", 1000), ("recv 3<-0", 2000)),
    )
    assert rows(warehouse, "SELECT list(stage ORDER BY rank) FROM rank_roles") == [([0, 0, 1, 1],)]
