"""Simulated CPU ranks with unmatched waits or none, and work that is no share of the model."""

import pytest

from tests.graphs.jobs import US, marker, operator
from tests.sql.analyses.test_blame import LONG, MS, USUAL, lockstep
from tests.support import cli, load_ranks, records, rows


def alone(step_ms):
    length = step_ms * MS
    spans = [(at, at + length) for at in range(0, 5 * length, length)]
    markers = [marker(*own, number) for number, own in enumerate(spans)]
    return markers + [operator("aten::mm", *own) for own in spans]


@pytest.mark.parametrize(("slow_ms", "named"), [(11, []), (20, [1])])
def test_a_slow_rank_is_noted_though_nobody_waits_for_it(tmp_path, slow_ms, named):
    warehouse = load_ranks(tmp_path, alone(10), alone(slow_ms), alone(10))
    found = [(row["code"], row["ranks"], row["cost_ns"]) for row in records(warehouse.findings())]
    assert found == [("straggler", [rank], None) for rank in named]
    undecided = rows(warehouse, "SELECT rank FROM stragglers WHERE is_straggler IS NULL")
    assert undecided == [(rank,) for rank in named]


def unmatched(log_ms):
    """Rank 0 logs. The others receive from a peer that the trace does not name, and come last."""
    waiting = [("forward", 100), ("gloo:send", 1), ("gloo:recv", log_ms + 2)]
    logging = [("forward", 100), ("log", log_ms), ("gloo:recv", 1), ("gloo:send", 1)]
    return lockstep(*[[logging, waiting, waiting]] * 5)


def test_a_slow_rank_is_not_charged_again_as_the_waiting_of_another(tmp_path):
    found = records(load_ranks(tmp_path, *unmatched(60)).findings())
    assert [(row["code"], row["ranks"]) for row in found if row["cost_ns"]] == [("straggler", [0])]


def test_diff_says_that_unmatched_communication_may_be_waiting(tmp_path):
    load_ranks(tmp_path, *unmatched(1), run="before")
    warehouse = load_ranks(tmp_path, *unmatched(60), run="after")
    assert "unmatched communication" in cli("diff", "before", "after", "-w", warehouse.path).err


def test_sends_without_a_peer_ask_for_shapes(tmp_path):
    first = records(load_ranks(tmp_path, *unmatched(60)[1:]).findings())[0]
    assert first["code"] == "exposed_communication" and "record_shapes=True" in first["advice"]


@pytest.mark.parametrize("head_ms", [30, 45])
def test_no_role_is_heavy_while_another_loads_for_longer(tmp_path, head_ms):
    first, last = [("data_load", 60), ("embed", 30)], [("head", head_ms)]
    warehouse = load_ranks(tmp_path, *lockstep(*[[first, first, last, last]] * 4))
    costs = {row["code"]: row["cost_ns"] for row in records(warehouse.findings()) if row["cost_ns"]}
    # Without loading, a step of 90 ms would take as long as the head.
    assert costs == {"input_starvation": pytest.approx((90 - head_ms) * MS * US, abs=US)}


@pytest.mark.parametrize("computes", [False, True])
def test_a_heavy_label_without_operators_is_no_layer(tmp_path, computes):
    ranks = lockstep(*[[[("encode", 30)]] * 2 + [[("decode", 60)]] * 2] * 4)
    for events in ranks[: 4 if computes else 2]:
        events.append(operator("aten::mm", 61 * MS + 1, 61 * MS + 2))
    first = records(load_ranks(tmp_path, *ranks).findings())[0]
    assert first["code"] == "stage_imbalance"
    assert ("runs no operator" in first["advice"]) != computes


def test_operators_that_one_rank_runs_now_and_then_are_no_garbage_collection(tmp_path):
    ranks = lockstep(*[[USUAL] * 3, [[*USUAL, ("aten::addmm", 30)], USUAL, USUAL]] * 3, [LONG] * 3)
    ranks[0] = [e | {"cat": "cpu_op"} if e["name"] == "aten::addmm" else e for e in ranks[0]]
    found = {row["code"]: row for row in records(load_ranks(tmp_path, *ranks).findings())}
    assert "as when one rank evaluates" in found["host_stalls"]["advice"]
