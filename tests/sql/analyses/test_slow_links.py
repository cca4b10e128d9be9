"""Which transfers count as slow, on simulated jobs."""

import pytest

from tests.graphs.jobs import call, gpu, marker, nccl
from tests.support import by_code, load, load_ranks, records, rows, write_trace


def job(tmp_path, transfers, ranks=8, hosts=2, op="allreduce"):
    """`transfers(rank)` gives each one's members, megabytes, microseconds and other facts."""
    lengths = [sum(each[2] for each in transfers(rank)) for rank in range(ranks)]
    for rank in range(ranks):
        events, meeting = [], (list(range(ranks)), 0.001, max(lengths) - lengths[rank] + 10)
        for step in range(3):
            at = start = step * (max(lengths) + 1013)
            events += [call("cudaLaunchKernel", at, at + 1, 100 * step + 99)]
            events += [gpu("gemm", at + 5, at := at + 1000, correlation=100 * step + 99)]
            for place, (members, megabytes, length, *more) in enumerate(
                [*transfers(rank), meeting]
            ):
                facts = {
                    "Collective name": op,
                    "In msg nelems": int(megabytes * 250_000),
                    "dtype": "Float",
                    "Group size": len(members),
                    "Process Group Name": str(members),
                    "Process Group Ranks": str(members),
                    "Seq": (number := 100 * step + place + 1),
                } | dict(more)
                events += [call("cudaLaunchKernel", start + 2 + place, start + 3 + place, number)]
                events += [nccl(at, at := at + length, correlation=number, **facts)]
            events += [call("cudaDeviceSynchronize", start + 90, at + 1)]
            events += [marker(start, at + 2, step)]
        write_trace(
            tmp_path / f"job/{rank}.json",
            events,
            distributedInfo={"rank": rank, "world_size": ranks},
            host_name=f"node{rank * hosts // ranks}",
        )
    return load(tmp_path / "job", tmp_path)


def slow(warehouse):
    return [row for row in records(warehouse.findings()) if row["code"] == "low_bus_bandwidth"]


def across(rank):
    return [rank % 4, rank % 4 + 4]


def test_many_sizes_on_a_slow_network_are_one_finding(tmp_path):
    def buckets(_):
        return [([0, 1], 10 + n / 10, 10_000 + 100 * n) for n in range(30)]

    [found] = slow(job(tmp_path, buckets, ranks=2))
    assert "1.0 GB/s" in found["title"]
    assert found["cost_ns"] == pytest.approx(0.9 * 343.5e6, rel=0.01)


def test_a_network_is_not_held_to_nvlink_nor_a_small_message_to_a_large_one(tmp_path):
    def healthy(rank):
        inside = [rank // 2 * 2, rank // 2 * 2 + 1]
        return [(inside, 800, 2000), *[(inside, 9, 100)] * 30, (across(rank), 800, 18_000)]

    assert not slow(job(tmp_path, healthy))


@pytest.mark.parametrize(("megabytes", "ratio"), [(800, 1.8), (4, 30), (800, 1.3)])
def test_a_pair_that_is_behind_its_peers_is_named_and_no_gpu_is_blamed(megabytes, ratio, tmp_path):
    usual = 25 * megabytes

    def reducing(rank):
        return [(across(rank), megabytes, round(usual * (ratio if rank % 4 == 3 else 1)))]

    warehouse = job(tmp_path, reducing)
    named = [(row["ranks"], row["cost_ns"]) for row in slow(warehouse)]
    lost = pytest.approx((ratio - 1) * usual * 1000, rel=0.02)
    assert named == ([([3, 7], lost)] if ratio > 1.5 else [])
    assert rows(warehouse, "SELECT count(cause_kind) FROM stragglers") == [(0,)]


def test_slow_pairs_are_named_also_when_they_are_most(tmp_path):
    warehouse = job(tmp_path, lambda rank: [(across(rank), 60, 10_000 if rank % 4 else 1500)])
    assert [row["ranks"] for row in slow(warehouse)] == [[1, 2, 3, 5, 6, 7]]


def test_a_smaller_message_that_takes_as_long_is_not_slow(tmp_path):
    assert not slow(job(tmp_path, lambda rank: [(across(rank), 1.95 if rank % 4 else 1.05, 600)]))


def test_sizes_either_side_of_a_power_of_two_are_compared(tmp_path):
    def reducing(rank):
        return [(across(rank), 1100, 180_000) if rank % 4 == 0 else (across(rank), 900, 20_000)]

    assert [row["ranks"] for row in slow(job(tmp_path, reducing))] == [[0, 4]]


def test_a_quick_group_does_not_hide_a_slow_one_of_the_same_ranks(tmp_path):
    def reducing(_):
        return [*[([0, 1], 40, 200)] * 3, ([0, 1], 50, 25_000, ("Process Group Name", "slow"))]

    [found] = slow(job(tmp_path, reducing, ranks=2))
    assert found["title"].endswith("2.0 GB/s in group slow")


def test_an_uneven_all_to_all_is_as_large_as_its_busiest_member(tmp_path):
    def exchanging(rank):
        return [([0, 1, 2, 3], 100, 1000, ("Out msg nelems", (70 if rank == 2 else 10) * 10**6))]

    warehouse = job(tmp_path, exchanging, ranks=4, op="all_to_allv")
    found = "SELECT size_bytes, bus_gb_per_s FROM collective_bandwidth WHERE size_bytes > 1e6"
    assert rows(warehouse, found) == [(280e6, 210)]


@pytest.mark.parametrize(
    ("lengths", "is_told"), [((1, 1, 1, 20), True), ((1, 1, 1, 2), False), ((1, 1, 19, 20), False)]
)
def test_without_sizes_a_slow_group_is_told_in_the_advice(lengths, is_told, tmp_path):
    def reducing(rank):
        return [(across(rank), 1, 1000 * lengths[rank % 4], ("In msg nelems", None))]

    first = records(job(tmp_path, reducing).findings())[0]
    assert first["code"] == "exposed_communication"
    assert ("20.0 ms between ranks 3,7, and at most" in first["advice"]) == is_told


def test_a_slow_link_in_few_steps_is_counted_once(tmp_path):
    events, at = [], 0
    for step in range(9):
        start, at = at, at + 20_000
        events += [call("cudaLaunchKernel", start, start + 1, 2 * step + 1)]
        events += [gpu("gemm", start + 5, at, correlation=2 * step + 1)]
        if step % 4 == 3:
            events += [call("cudaLaunchKernel", start + 2, start + 3, 2 * step + 2)]
            events += [
                nccl(at, at := at + 40_000, floats=10**7, correlation=2 * step + 2, Seq=step)
            ]
        events += [
            call("cudaDeviceSynchronize", start + 90, at + 1),
            marker(start, at := at + 2, step),
        ]
    found = by_code(load_ranks(tmp_path, events, events))
    assert found["low_bus_bandwidth"]["cost_ns"] == pytest.approx(2 * 36e6 / 8, rel=0.01)
    assert "outlier_steps" not in found or found["outlier_steps"]["cost_ns"] <= 2 * 4.1e6 / 8
