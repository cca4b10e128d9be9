"""Host work that only one rank or stage of a CPU job has."""

import pytest

from tests.graphs.jobs import US, label, marker, operator
from tests.graphs.test_background import MS, over_gloo
from tests.sql.analyses.test_async_transfers import transfer
from tests.sql.analyses.test_blame import lockstep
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


@pytest.mark.parametrize(("pause_ms", "told"), [(200, "200 ms"), (30, "30."), (5, None)])
def test_a_stage_that_pauses_in_every_step_is_named(tmp_path, pause_ms, told):
    found = by_code(load_ranks(tmp_path, *two_stages(pause_ms)))
    assert ("stage_imbalance" in found) == bool(told)
    if told:
        assert found["stage_imbalance"]["title"].startswith(
            f"Pipeline stage 1 (rank 1) spends {told}"
        )


def test_a_surplus_that_is_spread_over_labels_is_not_one_labels(tmp_path):
    usual, long = ([(name, ms) for name in "abc"] for ms in (10, 20))
    steps = [[usual, long], [long, usual]] * 4
    found = by_code(load_ranks(tmp_path, *lockstep(*steps)))["work_imbalance"]
    assert "host work (above all c) takes 15.0 ms longer" in found["title"]


@pytest.mark.parametrize(("longer_us", "words"), [(300, " lags, "), (900, " in forward")])
def test_a_small_part_of_a_lag_is_not_named_as_its_cause(tmp_path, longer_us, words):
    """Two of ten transfers in a step take rank 1 10 ms longer, and all of its work a little."""
    ranks, now = ([], []), [0, 0]
    for number in range(5):
        began = list(now)
        for place in range(10):
            met = now[1] + 5 * MS + longer_us
            for rank, events in enumerate(ranks):
                worked = met if rank else now[0] + 5 * MS
                end = met + MS + (10 * MS if rank and place in (2, 6) else 0)
                events += [
                    label("forward", now[rank], worked),
                    *over_gloo("all_reduce", worked, end - 5),
                ]
                now[rank] = end
        for rank, events in enumerate(ranks):
            events.append(marker(began[rank], now[rank], number))
    assert words in by_code(load_ranks(tmp_path, *ranks))["straggler"]["title"]
