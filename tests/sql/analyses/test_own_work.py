"""Host work that only one rank or stage of a CPU job has."""

import pytest

from tests.graphs.jobs import US, label, marker, operator
from tests.graphs.test_background import MS, over_gloo
from tests.sql.analyses.test_async_transfers import transfer
from tests.support import by_code, load_ranks


def logging_for(*steps):
    """Each step lists how long each rank logs. All compute for 40 ms before, and then reduce."""
    ranks, at = [[] for _ in steps[0]], 0
    for number, lengths in enumerate(steps):
        end = at + (41 + max(lengths)) * MS
        for events, length in zip(ranks, lengths, strict=True):
            logged = at + (40 + length) * MS
            events += [marker(at, end, number), operator("aten::mm", at, at + 40 * MS)]
            events += [
                label("log", at + 40 * MS, logged),
                *over_gloo("all_reduce", logged, end - 5),
            ]
        at = end
    return ranks


QUICK = (5, 5, 5)


@pytest.mark.parametrize(
    ("long_steps", "ranks", "whatif", "gain_ms"),
    [
        ([(65, 5, 5)] * 4, [0], "--fix-rank 0", 60),
        ([(65, 5, 5), (5, 65, 5)] * 2, [], "--even-batches", 40),
        ([(65, 60, 5)] * 4, [], "--even-batches", 65 / 3),  # To fix rank 0 would gain 5 ms.
    ],
)
def test_work_that_is_long_on_one_rank_only_is_priced_whole(
    tmp_path, long_steps, ranks, whatif, gain_ms
):
    steps = [step for long in long_steps for step in (QUICK, long)] + [QUICK, QUICK]
    found = by_code(load_ranks(tmp_path, *logging_for(*steps)))["work_imbalance"]
    assert (found["ranks"], found["whatif"]) == (ranks, whatif)
    # The first step is left out.
    assert found["cost_ns"] / 1e6 == pytest.approx(gain_ms * 4 / 9)


def test_two_long_steps_on_one_rank_may_be_chance(tmp_path):
    steps = [QUICK, (65, 5, 5)] * 2 + [QUICK, QUICK]
    assert by_code(load_ranks(tmp_path, *logging_for(*steps)))["work_imbalance"]["ranks"] == []


def passing(op, peer, start, end):
    return transfer(op, peer, start * US, end * US)


def two_stages(pause_ms):
    """Each computes for 40 ms, one after the other. The second then pauses under no span."""
    first, second, step = [], [], (82 + pause_ms) * MS
    for number in range(6):
        at = number * step
        sent, back = at + 40 * MS, at + step - MS
        first += [marker(at, at + step, number), operator("aten::mm", at, sent)]
        first += passing("send", 1, sent, sent + 500) + passing("recv", 1, sent + 600, back + 500)
        second += [marker(at, at + step, number), operator("aten::mm", sent + MS, sent + 41 * MS)]
        second += passing("recv", 0, at, sent + 500) + passing("send", 0, back, back + 500)
    return first, second


@pytest.mark.parametrize(("pause_ms", "is_told"), [(30, True), (5, False)])
def test_a_stage_that_pauses_in_every_step_is_named(tmp_path, pause_ms, is_told):
    found = by_code(load_ranks(tmp_path, *two_stages(pause_ms)))
    assert ("stage_imbalance" in found) == is_told
    if is_told:
        assert found["stage_imbalance"]["title"].startswith("Pipeline stage 1 (rank 1) spends 30.")
