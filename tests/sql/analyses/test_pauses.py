"""Pauses that look like something else: at a capture's end, in a loader, or from some step on."""

import pytest

from tests.graphs.jobs import call, gpu, label, marker, operator
from tests.sql.analyses.test_trends import WORKERS, job
from tests.sql.analyses.test_turns import findings, generating, lockstep
from tests.support import by_code, cli, load_ranks, records, rows

USUAL = generating(20)


def computing(us):
    def program(events, start, ids):
        number = next(ids)
        events += [
            call("cudaLaunchKernel", start + 1, start + 3, number),
            gpu("gemm", start + 5, start + us, correlation=number),
            call("cudaStreamSynchronize", start + 4, start + us + 1),
        ]
        return start + us + 2

    return program


def pausing(us, then=USUAL):
    def program(events, start, ids):
        events.append(operator("aten::add", start, start + 1))
        return then(events, start + us, ids)

    return program


def fetching(us, then=USUAL):
    def program(events, start, ids):
        events.append(label(WORKERS, start, start + us))
        return then(events, start + us, ids)

    return program


def ending(tails_us):
    """Steps of 10 ms, and then a pause on each rank before the last marker closes."""
    ranks = [[] for _ in tails_us]
    for events, tail_us in zip(ranks, tails_us, strict=True):
        for number, at in enumerate(range(0, 60_000, 10_000)):
            events.append(marker(at, at + 10_000 + tail_us * (number == 5), number))
            events.append(operator("aten::mm", at, at + 9_990))
    return ranks


@pytest.mark.parametrize(
    ("tails_us", "left_out"),
    [([90_000, 0], None), ([90_000, 70_000], "profiler_stopping"), ([90_000], "profiler_stopping")],
)
def test_the_profiler_stops_on_every_rank(tmp_path, tails_us, left_out):
    warehouse = load_ranks(tmp_path, *ending(tails_us))
    assert rows(warehouse, "SELECT left_out FROM job_steps WHERE step = 5") == [(left_out,)]
    told = [row for row in records(warehouse.findings()) if "left out as the last" in row["title"]]
    assert len(told) == bool(left_out)


@pytest.mark.parametrize(("before_us", "is_told"), [(0, True), (80_000, False)])
def test_diff_tells_of_a_long_last_step_that_is_new(tmp_path, before_us, is_told):
    load_ranks(tmp_path, *ending([before_us]), run="before")
    warehouse = load_ranks(tmp_path, *ending([90_000]), run="after")
    result = cli("diff", "before", "after", "-w", warehouse.path)
    said = " ".join((result.out + result.err).split())
    assert ("The last step of run after took 100 ms" in said) == is_told


def test_a_rank_that_slows_down_costs_all_of_its_excess(tmp_path):
    quick, slow = computing(10_000), computing(30_000)
    found = findings(tmp_path, *[[quick, quick]] * 7, *[[quick, slow]] * 4)
    assert found["work_imbalance"]["whatif"] == "--fix-rank 1"
    assert found["work_imbalance"]["cost_ns"] == pytest.approx(4 * 20e6 / 10, rel=0.01)
    assert "outlier_steps" not in found


def test_a_rank_that_is_slow_for_a_while_costs_all_of_its_excess(tmp_path):
    usual, slow = [computing(10_000)] * 2, [computing(10_000), computing(30_000)]
    found = findings(tmp_path, *[usual] * 3, *[slow] * 4, *[usual] * 6)
    assert found["work_imbalance"]["title"].endswith("rank 1, in steps 3-6")
    assert found["work_imbalance"]["cost_ns"] == pytest.approx(4 * 20e6 / 12, rel=0.01)
    assert "outlier_steps" not in found


def test_three_long_batches_in_a_row_among_uneven_ones_name_no_rank(tmp_path):
    lengths = [(20, 20), (22, 42), (16, 35), (25, 38), (29, 26), (19, 19)]
    found = findings(tmp_path, *([computing(1000 * ms) for ms in step] for step in lengths))
    assert found["work_imbalance"]["ranks"] == []


def test_a_stragglers_rare_pause_is_not_what_makes_it_slow(tmp_path):
    quick, slow = computing(10_000), computing(20_000)
    cycle = [*[[quick, slow]] * 4, [quick, pausing(200_000, slow)]]
    assert "GPU kernels" in findings(tmp_path, *cycle * 2, cycle[0])["straggler"]["title"]


def test_loading_costs_no_more_than_a_busy_peer_leaves(tmp_path):
    def working(events, start, ids):
        events.append(label("log", start, start + 29_000))
        return USUAL(events, start + 29_000, ids)

    found = findings(tmp_path, *[[fetching(30_000), working]] * 6)
    assert found["input_starvation"]["cost_ns"] < 1.2e6
    assert "rank 1 works for" in found["input_starvation"]["advice"]


@pytest.mark.parametrize(("longer_ms", "status"), [(0, 2), (10, 1)])
def test_diff_refuses_two_steady_kinds_of_step_only_if_the_median_changes_kind(
    tmp_path, longer_ms, status
):
    def run(name, lengths_ms):
        warehouse = load_ranks(tmp_path, job(*([("work", ms)] for ms in lengths_ms)), run=name)
        return warehouse.path

    run("before", [14, 10] * 4)
    path = run("after", [ms + longer_ms for ms in ([14, 10] if longer_ms else [10, 14]) * 4])
    assert cli("diff", "before", "after", "--fail-over", 10, "-w", path).status == status


@pytest.mark.parametrize("later_us", [(10_000, 20_000), (10_000, 30_000)], ids=["less", "moved"])
def test_a_rank_whose_peer_has_less_to_do_has_not_slowed_down(tmp_path, later_us):
    steps = [[computing(20_000)] * 2] * 16 + [list(map(computing, later_us))] * 4
    assert findings(tmp_path, *steps)["work_imbalance"]["whatif"] == "--even-batches"


def test_a_pause_in_the_second_of_two_steps_is_not_typical(tmp_path):
    ranks = [events[-4:] for events in ending([90_000, 0])]
    assert rows(load_ranks(tmp_path, *ranks), "SELECT step FROM job_steps WHERE is_typical") == [
        (4,)
    ]


def test_one_huge_pause_hides_no_recurring_ones(tmp_path):
    turns = [[pausing(6_000), USUAL], [USUAL, pausing(6_000)]] * 3
    assert "host_stalls" in findings(tmp_path, *turns, [pausing(900_000), USUAL], *turns)


def test_one_long_pause_beside_a_slight_one_is_an_outlier(tmp_path):
    usual = [USUAL, USUAL]
    long, slight = ([pausing(us), USUAL] for us in (200_000, 2_000))
    found = findings(tmp_path, usual, usual, long, usual, usual, slight, usual, usual)
    assert "host_stalls" not in found
    assert found["outlier_steps"]["title"].endswith("step 2")


def test_bursts_of_one_ranks_workers_are_no_uneven_work(tmp_path):
    a, b = computing(10_000), computing(11_500)
    usual, other = [fetching(50, a), fetching(50, b)], [fetching(50, b), fetching(50, a)]
    burst = [fetching(50, a), fetching(60_000, a)]
    found = by_code(load_ranks(tmp_path, *lockstep(usual, *[usual, other, usual, burst] * 3)))
    assert found["input_starvation"]["title"].endswith("above all on rank 1")
    assert found["input_starvation"]["cost_ns"] == pytest.approx(60e6 / 4, rel=0.05)
    assert found.get("work_imbalance", {"cost_ns": 0})["cost_ns"] < 1e6


def test_a_rank_with_slow_workers_may_hide_that_its_peers_are_slow_too(tmp_path):
    found = findings(tmp_path, *[[fetching(50), fetching(9_000)]] * 6)
    assert "loaders catch up" in found["straggler"]["advice"]


def test_a_stragglers_loading_is_not_counted_again(tmp_path):
    found = findings(tmp_path, *[[fetching(30_000), fetching(50, generating(60))]] * 6)
    assert "straggler" in found and "input_starvation" not in found


@pytest.mark.parametrize(("drawn", "total_us"), [("aten::random_", 50_100), ("aten::sum", 100)])
def test_starting_a_loaders_workers_is_loading(tmp_path, drawn, total_us):
    events, at = [], 0
    for number in range(8):
        began = at
        if number in (2, 5):
            events += [
                operator(drawn, at, at + 2),
                operator("aten::item", at + 3, at + 6),
                operator("aten::_local_scalar_dense", at + 4, at + 5),
            ]
            at += 50_000
        events += [label(WORKERS, at, at + 100), operator("aten::mm", at + 100, at + 10_000)]
        events.append(marker(began, at := at + 10_000, number))
    warehouse = load_ranks(tmp_path, events)
    found = rows(warehouse, "SELECT calls, total_ns FROM data_loading WHERE step = 2")
    assert found == [(1, total_us * 1000)]
    advice = records(warehouse.findings())[0]["advice"]
    assert ("workers starting anew" in advice) == (drawn == "aten::random_")
