"""Each timing tolerance, with a scene just inside it and one just outside. Times are in µs."""

from datetime import UTC, datetime
from math import ceil, floor

import pytest

from tests.graphs.jobs import US, Cases, call, gpu, marker, nccl, operator
from tests.intake import test_dumps
from tests.intake.test_logs import write_log
from tests.intake.test_nsight import CUPTI, on_gpu, simulated
from tests.sql.analyses.test_hang_logs import (
    CLOSED,
    ENDED,
    NO_MESH,
    OOM,
    failed,
    raised,
    root_cause,
    unsigned,
    waiting,
)
from tests.support import BASE_NS, load, records, span
from tracelake.catalog.catalog import Catalog

LAUNCH = "cudaLaunchKernel"
STEP = marker(0, 900_000)
PERIOD = 100_000


def gloo(start, end):
    return span("user_annotation", "gloo:all_reduce", start * US, end * US, tid=2)


def after_other_stream(delay):
    calls = [call(LAUNCH, 0, 5, 1), call(LAUNCH, 20, 25, 2)]
    waiter = gpu("b", 500 + delay, 900, stream=8, correlation=2)
    return [[STEP, *calls, gpu("a", 10, 500, correlation=1), waiter]]


def ends_after_its_wait(excess):
    calls = [call(LAUNCH, 0, 5, 1), call("cudaDeviceSynchronize", 100, 500)]
    return [[STEP, *calls, gpu("a", 10, 500 + excess, correlation=1)]]


def overlapping(overlap, length=900):
    return [[STEP, gpu("a", 0, length // 2), gpu("b", length // 2 - overlap, length, stream=8)]]


def leaving_after(delay):
    """Rank 0 pauses for 10 ms in each of two steps, and rank 1 goes on `delay` earlier."""
    return [
        [
            event
            for at in (0, PERIOD)
            for event in (
                marker(at, at + PERIOD, at // PERIOD),
                operator("aten::mm", at, at + busy),
                operator("aten::add", at + resumed, at + PERIOD),
                nccl(at + 50_000, at + 60_000, Seq=at),
            )
        ]
        for busy, resumed in ((1000, 11_000), (8000, 11_000 - delay))
    ]


def gap_on_stream(gap, ids):
    work = [("a", 10, 101, 7), ("b", 10, 100, 8), ("c", 100 + gap, 300, 8)]
    return [
        [STEP, *(call(LAUNCH, n, n + 0.5, n) for n in set(ids))]
        + [gpu(*w[:3], stream=w[3], correlation=n) for w, n in zip(work, ids, strict=True)]
    ]


def woken(after, end=1000):
    resumed = operator("aten::add", end + after, end + 20_000)
    return [[STEP, operator("c10d::allreduce_", 50, 60), gloo(100, end), resumed]]


def woken_in_a_label(after, end):
    [events] = woken(after, end)
    return [[*events, span("user_annotation", "work", 70 * US, (end + after) * US)]]


def pausing(length):
    calls = [call(LAUNCH, 0, 5, 1), operator("aten::add", 5 + length, 20_000)]
    return [[STEP, *calls, gpu("a", 10, 5 + length, correlation=1)]]


def starting_after(delay):
    return [[STEP, call(LAUNCH, 0, 5, 1), gpu("a", 5 + delay, 5000, correlation=1)]]


def ending_at(*ranks, make=nccl):
    return [[STEP, *(make(PERIOD + end - 10, PERIOD + end) for end in ends)] for ends in ranks]


def two_fits(spread):
    return ending_at([1100, 2100 + spread, 11_000, 12_000], [1000, 2000])


def scattered(spread, make):
    """Plain order fits to within `spread`, and pairs that are one call apart fit exactly."""
    return ending_at([0, PERIOD, 2 * PERIOD + spread], [10 * spread, PERIOD, 2 * PERIOD], make=make)


def missing_each_other(distance, make):
    ends = [0, PERIOD, 3 * PERIOD]
    return ending_at(ends, [*ends[:2], ends[2] + 10 + distance], make=make)


def has_rows(name):
    return lambda rows: bool(rows(name))


def has_none(name):
    return lambda rows: not rows(name)


def is_in_order(rows):
    return all(row["is_in_order"] for row in rows("_channel_shifts"))


def shifts(rows):
    return [row["shift"] for row in rows("_channel_shifts")]


def are_all_matched(rows):
    return len(rows("collectives")) == 6


# The tolerance in µs, the scene for a value, and what holds only inside it.
TOLERANCES = {
    "_usual_latency_ns": (50, after_other_stream, has_rows("_stream_waits")),
    "_host_clock_error_ns": (20, ends_after_its_wait, has_rows("_host_waits")),
    "_converted_overlap_ns": (20, overlapping, has_rows("_stream_waits")),
    "_converted_overlap_ns of passes": (
        200,
        lambda t: overlapping(t, 100_000),
        has_rows("_stream_waits"),
    ),
    "_converted_overlap_ns at most": (
        500,
        lambda t: overlapping(t, 800_000),
        has_rows("_stream_waits"),
    ),
    "_is_together": (1000, leaving_after, has_rows("inferred_waits")),
    "_graph_gap_ns": (3, lambda t: gap_on_stream(t, (1, 1, 1)), has_none("_stream_waits")),
    "_eager_gap_ns": (20, lambda t: gap_on_stream(t, (1, 2, 3)), has_none("_stream_waits")),
    "_gloo_early_wake_ns": (600, lambda t: woken(-t), has_rows("_host_waits")),
    "_gloo_early_wake_ns of a long call": (
        2000,
        lambda t: woken_in_a_label(-t, 16_100),
        has_rows("_host_waits"),
    ),
    "_gloo_early_wake_ns at most": (
        3000,
        lambda t: woken_in_a_label(-t, 90_000),
        has_rows("_host_waits"),
    ),
    "_gloo_late_close_ns": (4000, lambda t: woken(-t, 16_100), has_rows("_host_waits")),
    "_gloo_late_close_ns at most": (15_000, lambda t: woken(-t, 90_000), has_rows("_host_waits")),
    "_gloo_late_wake_ns": (3000, woken, has_rows("_host_waits")),
    "_least_pause_ns": (200, pausing, has_none("_host_waits")),
    "_least_stall_ns": (1000, starting_after, has_none("_backlogs")),
    "_spread_resolution_ns": (2, two_fits, lambda rows: min(shifts(rows)) > -1000),
    "_end_scatter_ns": (5, lambda t: scattered(t, nccl), is_in_order),
    "_end_scatter_ns on the host": (2000, lambda t: scattered(t, gloo), is_in_order),
    "_widest_spread_ns": (
        5000,
        lambda t: ending_at([0, PERIOD, 4 * PERIOD], [0, PERIOD + t]),
        lambda rows: None not in shifts(rows),
    ),
    "_overlap_leeway_ns": (100, lambda t: missing_each_other(t, nccl), are_all_matched),
    "_overlap_leeway_ns on the host": (
        5000,
        lambda t: missing_each_other(t, gloo),
        are_all_matched,
    ),
}
SIDES = {True: 0.95, False: 1.05}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    scenes = {
        (name, is_inside): scene(factor * tolerance)
        for name, (tolerance, scene, _) in TOLERANCES.items()
        for is_inside, factor in SIDES.items()
    }
    return Cases(tmp_path_factory.mktemp("tolerances"), scenes)


@pytest.mark.parametrize("is_inside", SIDES)
@pytest.mark.parametrize("name", TOLERANCES)
def test_it_holds_inside_and_not_outside(cases, name, is_inside):
    holds = TOLERANCES[name][2]
    assert holds(lambda analysis: cases.rows((name, is_inside), analysis)) == is_inside


def crashing_apart(seconds):
    return [root_cause(1, -11, "12:00:00"), root_cause(2, -11, f"12:00:{seconds:02}")]


def aborting_before_a_time_out(seconds):
    return [[*waiting(0, 2, at=f"12:00:{seconds}"), *root_cause(1, -6, "12:00:00"), ENDED]]


def exiting_after_an_error(lines):
    return [
        [
            "Traceback (most recent call last):",
            OOM,
            *["..."] * (lines - 1),
            failed(1, 1),
            *root_cause(1, 1),
        ]
    ]


def failing_to_connect_after(seconds):
    at = datetime.fromtimestamp(12 * 3600 + 1 + seconds, UTC)
    again = [*unsigned(NO_MESH), *raised(0, CLOSED), failed(0, 1), *root_cause(0, 1, f"{at:%T}")]
    return [[*raised(3, OOM), failed(3, 1, 40), *again]]


OF_LOGS = {
    "_longest_start_seconds": (
        3600,
        failing_to_connect_after,
        lambda row: row["culprit_ranks"] == [3],
    ),
    "_log_clock_seconds": (3, crashing_apart, lambda row: row["suspect_ranks"] == [1, 2]),
    "_time_out_spread_seconds": (
        30,
        aborting_before_a_time_out,
        lambda row: row["verdict"] != "crashed_rank",
    ),
    "_traceback_lines": (
        1000,
        exiting_after_an_error,
        lambda row: "out of memory" in row["explanation"],
    ),
}


@pytest.mark.parametrize("is_inside", SIDES)
@pytest.mark.parametrize("name", OF_LOGS)
def test_it_holds_in_logs_inside_and_not_outside(name, is_inside, tmp_path):
    tolerance, scene, holds = OF_LOGS[name]
    distance = (floor if is_inside else ceil)(SIDES[is_inside] * tolerance)
    for number, lines in enumerate(scene(distance)):
        write_log(tmp_path / f"job/{number}.out", lines)
    assert holds(records(load(tmp_path / "job", tmp_path).hang())[0]) == is_inside


# The tolerance in seconds, and the last call of the older dump. The newer has calls 1 to 3.
OF_DUMPS = {"_dump_spread_ns": (0.5, 9), "_least_restart_ns": (60, 3)}


@pytest.mark.parametrize("is_inside", SIDES)
@pytest.mark.parametrize("name", OF_DUMPS)
def test_an_older_dump_is_a_leftover_outside_and_not_inside(name, is_inside, tmp_path):
    tolerance, last = OF_DUMPS[name]
    older_ns = BASE_NS - round(SIDES[is_inside] * tolerance * test_dumps.SECOND)
    older = [test_dumps.call(seq, time_created_ns=older_ns) for seq in range(1, last + 1)]
    newer = [test_dumps.call(seq) for seq in (1, 2, 3)]
    files = {rank: test_dumps.dump(own, {"0": [0, 1]}) for rank, own in enumerate((newer, older))}
    dumps = load(test_dumps.write(tmp_path / "job", files), tmp_path).analysis("dumps", ranks=1)
    assert records(dumps)[0]["status"] == ("present" if is_inside else "leftover")


@pytest.mark.parametrize("is_inside", SIDES)
def test_calls_on_one_clock_are_matched_inside_and_not_outside(is_inside, tmp_path):
    later = round(SIDES[is_inside] * 1000)
    ends = [(pid, 20_000 * n + later * (pid - 10)) for pid in (10, 11) for n in range(1, 5)]
    tables = {
        "StringIds": [{"id": 0, "value": "ncclDevKernel_AllReduce"}],
        f"{CUPTI}KERNEL": [
            on_gpu((end - 5000) * US, end * US, end, pid, demangledName=0) for pid, end in ends
        ],
    }
    warehouse = load(simulated(tmp_path / "a.sqlite", (10, 11), **tables), tmp_path)
    assert len(records(warehouse.analysis("collectives"))) == 8 * is_inside


@pytest.mark.parametrize("is_inside", SIDES)
@pytest.mark.parametrize("zone_minutes", [0, -480, 345])
def test_a_job_that_is_stopped_has_a_culprit_outside_and_not_inside(
    is_inside, zone_minutes, tmp_path
):
    seconds = BASE_NS // test_dumps.SECOND + round(SIDES[is_inside] * 60) + 60 * zone_minutes
    folder = test_dumps.write(tmp_path / "job", test_dumps.stuck(4, 2))
    at = datetime.fromtimestamp(seconds, UTC)
    write_log(folder / "node.log", f"W{at:%m%d %T}.000000 7 api.py:9] Received 15 death signal")
    [row] = records(load(folder, tmp_path).hang())
    assert (row["culprit_ranks"], row["suspect_ranks"]) == (([], [2]) if is_inside else ([2], []))


def test_every_tolerance_has_a_scene():
    [file] = [entry for entry in Catalog().entries if entry.name == "_tolerances"]
    tested = [*TOLERANCES, *OF_LOGS, *OF_DUMPS, "_one_clock_scatter_ns"]
    tested.append("_longest_sound_wait_seconds")
    assert set(file.macros) == {name.split()[0] for name in tested}
