"""Matching communication across ranks, and the clock offsets that follow."""

from itertools import accumulate
from random import Random

import pytest

from tests.graphs.jobs import (
    SIMULATED,
    US,
    Cases,
    call,
    corpus_traces,
    gpu,
    load_traces,
    marker,
    nccl,
    pick,
    simulated_job,
)
from tests.support import load_ranks, records

DLRM = "dlrm_8rank_v100"
DLRM_LAST_ARRIVALS = [7, 7, 7, 7, 7, 5, 5, 4]
# Alike in all but their uneven times, so that only timing can tell them apart.
ENDS = list(accumulate([900, 1300, 700, 1900, 1100, 800, 1700, 1000, 1500, 600, 1200, 2100]))
AHEAD = 3000


def series(ends, ahead=0):
    return [marker(ahead, ahead + 20_000)] + [nccl(ahead + e - 200, ahead + e) for e in ends]


def one_step(*events):
    return [marker(0, 20_000), *events]


def link(group, members, first, ahead):
    ends = (ahead + first + 1000 * n for n in range(3))
    return [
        nccl(end - 100, end, members, group=group, stream=int(group), Seq=n)
        for n, end in enumerate(ends)
    ]


CASES = {
    "three": [
        one_step(nccl(start, 500, (0, 1, 2), floats=10**6, Seq=1)) for start in (100, 400, 250)
    ],
    "pair": [
        one_step(nccl(700, 800, op="send", **{"Dst Rank": 1})),
        one_step(nccl(200, 800, op="recv", **{"Src Rank": 0})),
    ],
    "lost": [series(ENDS), series(ENDS[:4] + ENDS[5:], AHEAD)],
    "staggered": [series(ENDS[:-3]), series(ENDS[3:], AHEAD)],
    "lost_with_seq": [
        one_step(*(nccl(ENDS[n] - 200, ENDS[n], Seq=n) for n in kept))
        for kept in ((0, 1, 2, 3), (1, 3, 4))
    ],
    "partial": [one_step(nccl(start, 500, range(4), Seq=1)) for start in (100, 400)],
    "custom": [
        one_step(*(gpu("cross_device_reduce_1stage", end - took, end) for end in ENDS[:3]))
        for took in (300, 20)
    ],
    "other_sizes": [one_step(nccl(100, 500, floats=floats)) for floats in (10, 20)],
    "chain": [
        one_step(*link("1", (0, 1), 1000, 0)),
        one_step(*link("1", (0, 1), 1000, 3000), *link("2", (1, 2), 1500, 3000)),
        one_step(*link("2", (1, 2), 1500, 9000)),
        one_step(gpu("gemm", 100, 200)),
    ],
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return Cases(tmp_path_factory.mktemp("collectives"), CASES)


def ends_by_collective(rows):
    ends = {}
    for row in rows:
        ends.setdefault(row["collective_id"], []).append(row["end"])
    return list(ends.values())


def test_a_collective_splits_into_waiting_and_transfer(cases):
    rows = cases.rows("three", "collectives")
    assert pick(rows, "rank wait transfer is_last_arrival") == [
        (0, 300, 100, False),
        (1, 0, 100, True),
        (2, 150, 100, False),
    ]
    assert set(pick(rows, "op size_bytes members_seen matched_by")) == {
        ("all_reduce", 4_000_000, 3, "seq")
    }


def test_bandwidth_leaves_the_waiting_out(cases):
    [row] = records(cases.warehouse.analysis("collective_bandwidth").filter("size_bytes = 4e6"))
    assert (row["calls"], row["algorithm_gb_per_s"], row["is_lower_bound"]) == (1, 40, False)
    assert row["bus_gb_per_s"] == pytest.approx(40 * 2 * 2 / 3)


def test_a_receive_waits_for_its_sender(cases):
    assert pick(cases.rows("pair", "collectives"), "op peer wait transfer") == [
        ("send", 1, 0, 100),
        ("recv", 0, 500, 100),
    ]


@pytest.mark.parametrize(
    ("case", "shared", "ahead", "method"),
    [
        ("lost", ENDS[:4] + ENDS[5:], AHEAD, "timing"),
        ("staggered", ENDS[3:-3], AHEAD, "timing"),
        ("lost_with_seq", [ENDS[1], ENDS[3]], 0, "seq"),
        ("custom", ENDS[:3], 0, "order"),
    ],
)
def test_exactly_the_calls_that_both_ranks_recorded_match(cases, case, shared, ahead, method):
    rows = cases.rows(case, "collectives")
    assert ends_by_collective(rows) == [[end, end + ahead] for end in shared]
    assert {row["matched_by"] for row in rows} == {method}


def test_what_cannot_be_matched_is_counted(cases):
    assert cases.rows("other_sizes", "collectives") == []
    coverage = cases.warehouse.analysis("collective_coverage")
    # Lost 1, staggered 6, lost with Seq 3, other sizes 2.
    assert coverage.aggregate("sum(unmatched_calls), sum(partial_calls)").fetchall() == [(12, 2)]


def test_with_members_absent_waiting_is_only_a_bound(cases):
    columns = "group_size members_seen wait transfer is_last_arrival min_wait"
    assert pick(cases.rows("partial", "collectives"), columns) == [
        (4, 2, None, None, None, 300),
        (4, 2, None, None, None, 0),
    ]


def test_offsets_chain_through_groups_and_need_evidence(cases):
    offsets = pick(cases.rows("chain", "clock_offsets"), "rank offset")
    assert offsets == [(0, -4000), (1, -1000), (2, 5000), (3, None)]


@pytest.mark.parametrize("name", SIMULATED)
def test_simulated_clocks_are_recovered(tmp_path_factory, name):
    result, wh = simulated_job(tmp_path_factory, name)
    true = [result.job.clock_offset_ns(rank) for rank in result.job.ranks]
    expected = [offset - sum(true) / len(true) for offset in true] * result.job.captures
    found = [row["offset_ns"] for row in records(wh.analysis("clock_offsets"))]
    assert found == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("name", SIMULATED)
def test_simulated_collectives_are_the_known_ones(tmp_path_factory, name):
    result, wh = simulated_job(tmp_path_factory, name)
    found = wh.sql("""
        SELECT list((rank, start_ns) ORDER BY rank), max(rank) FILTER (is_last_arrival),
            list(DISTINCT transfer_ns)
        FROM collectives GROUP BY collective_id""").fetchall()
    offset = result.job.clock_offset_ns
    assert sorted(found) == sorted(
        (
            [(member.rank, member.start_ns + offset(member.rank)) for member in known.members],
            known.last_arrival,
            [known.transfer_ns],
        )
        for known in result.collectives
    )


def last_arrivals(wh, run=None):
    rows = records(wh.analysis("collectives", run=run))
    assert len(rows) == 64
    assert {row["members_seen"] for row in rows} == {8}
    return [row["rank"] for row in rows if row["is_last_arrival"]]


def test_dlrm_matches_on_all_ranks(corpus_warehouse):
    assert last_arrivals(corpus_warehouse, DLRM) == DLRM_LAST_ARRIVALS


def test_shifted_clocks_change_nothing_on_dlrm(corpus_warehouse, tmp_path):
    random, traces = Random(0), corpus_traces(DLRM)
    shifts_us = [random.randint(-50_000, 50_000) for _ in traces]
    for trace in traces:
        for event in trace["traceEvents"]:
            event["ts"] += shifts_us[trace["distributedInfo"]["rank"]]
    shifted = load_traces(tmp_path, traces)
    assert last_arrivals(shifted) == DLRM_LAST_ARRIVALS
    before = records(corpus_warehouse.analysis("clock_offsets", run=DLRM))
    after = records(shifted.analysis("clock_offsets"))
    errors = [
        new["offset_ns"] - old["offset_ns"] - shift * US
        for old, new, shift in zip(before, after, shifts_us, strict=True)
    ]
    assert max(errors) - min(errors) <= 20 * US


def counted_from(first, ahead=0, *, has_seq=False):
    """Six of a job's steps, which a profiler numbers from 1. A few microseconds tell them apart."""
    events = []
    for n in range(first, first + 6):
        start, seq = ahead + 1000 * n, {"Seq": n} if has_seq else {}
        end = start + 900 + (0, 4, 0, 2, 0, 0, 3, 1)[n]
        events += [
            marker(start, start + 1000, n - first + 1),
            call("cudaLaunchKernel", start + 10, start + 20, n + 1),
            nccl(end - 200, end, correlation=n + 1, **seq),
        ]
    return events


@pytest.mark.parametrize(
    ("late", "ahead", "has_seq"), [(2, 0, False), (2, 350, True), (0, 350, False), (0, 1000, False)]
)
def test_a_profiler_that_began_later_is_told_from_a_clock_that_is_ahead(
    late, ahead, has_seq, tmp_path
):
    ranks = counted_from(0, has_seq=has_seq), counted_from(late, ahead, has_seq=has_seq)
    warehouse = load_ranks(tmp_path, *ranks)
    [(low,), (high,)] = warehouse.analysis("clock_offsets").select("offset_ns").fetchall()
    assert high - low == ahead * US
    traced = warehouse.analysis("job_steps").select("rank_count").fetchall()
    assert traced == [(1,)] * late + [(2,)] * (6 - late) + [(1,)] * late
    if late and has_seq:
        assert "higher than in the traces of rank 1, by 2" in " ".join(warehouse.summary().split())
