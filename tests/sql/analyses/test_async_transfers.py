"""Sends over gloo that are waited for long after their data arrived."""

from random import Random

import pytest

from tests.support import FIXTURES, load, span, step, write_trace

MS = 1_000_000


def transfer(op, peer, start, end):
    inputs = {"Concrete Inputs": ["", "", str(peer), "0"]}
    return [
        span(
            "cpu_op",
            {"send": "c10d::send", "recv": "c10d::recv_"}[op],
            start,
            start + 2000,
            **inputs,
        ),
        span("user_annotation", f"gloo:{op}", start + 1000, end),
    ]


def stream(random, shift_ns):
    """Rank 0 sends after each piece of work, and waits at the end. Rank 1 has each 0.1 ms later."""
    sender, receiver, now = [], [], 10 * MS
    for number in range(3):
        began, posted, ends = (
            now,
            now,
            [now := now + random.randrange(5, 30) * MS for _ in range(4)],
        )
        for start, sent in zip([began, *ends], ends, strict=False):
            sender += [
                span("user_annotation", "work", start + MS, sent),
                *transfer("send", 1, sent, now + MS // 2),
            ]
            receiver += transfer("recv", 0, posted + shift_ns + MS // 2, sent + shift_ns + MS // 10)
            posted = sent
        now += MS
        sender.append(step(number, began, now))
        receiver.append(step(number, began + shift_ns, now + shift_ns))
    return sender, receiver


@pytest.mark.parametrize(("seed", "shift_ns"), [(0, 0), (1, 3000 * MS), (2, -700 * MS)])
def test_clocks_are_aligned_by_the_receives_and_every_pair_is_matched(seed, shift_ns, tmp_path):
    for rank, events in enumerate(stream(Random(seed), shift_ns)):
        write_trace(tmp_path / f"job/rank{rank}.json", events, rank, host_name=f"node{rank}")
    warehouse = load(tmp_path / "job", tmp_path)
    [(first,), (second,)] = warehouse.sql(
        "SELECT offset_ns FROM clock_offsets ORDER BY rank"
    ).fetchall()
    assert second - first == pytest.approx(shift_ns, abs=MS // 10)
    assert warehouse.sql("SELECT count(*) FROM _arrivals").fetchall() == [(24,)]


@pytest.mark.parametrize("shift_ns", [-25 * MS, 5000 * MS])
def test_an_exchange_is_aligned_by_its_ends_however_late_one_side_is(shift_ns, tmp_path):
    for rank, (work_ns, ahead_ns) in enumerate([(10 * MS, 0), (40 * MS, shift_ns)]):
        events = []
        for number in range(4):
            start = ahead_ns + (100 + 42 * number) * MS
            events += [step(number, start, start + 42 * MS)]
            events += transfer("recv", 1 - rank, start, start + 41 * MS)
            events += [span("user_annotation", "work", start + MS, start + work_ns)]
            events += transfer("send", 1 - rank, start + work_ns, start + 41 * MS + 1000)
        write_trace(tmp_path / f"job/rank{rank}.json", events, rank, host_name=f"node{rank}")
    offsets = load(tmp_path / "job", tmp_path).sql(
        "SELECT offset_ns FROM clock_offsets ORDER BY rank"
    )
    [(first,), (second,)] = offsets.fetchall()
    assert second - first == pytest.approx(shift_ns, abs=MS // 10)


def test_half_a_pipeline_gives_no_stages(tmp_path):
    files = sorted((FIXTURES / "cases/ranks/gpipe_in_mesh/input").iterdir())
    warehouse = load(files[:2] + files[3:], tmp_path, run="job")
    assert warehouse.sql("SELECT count(*), count(stage) FROM rank_roles").fetchall() == [(5, 0)]
