"""PyTorch 2.16: real dumps over gloo, and those of NCCL as the same recorder would write them."""

import json
import re

import pytest

from tests.intake.test_dumps import write
from tests.intake.test_logs import write_log
from tests.sql.analyses.test_hang_logs import (
    CLOSED,
    ENDED,
    GLOO_TIME_OUT,
    compared,
    raised,
    root_cause,
    started,
)
from tests.support import FIXTURES, load, records, rows

ALL = [0, 1, 2, 3]
RECORDED = FIXTURES / "newer_dumps"
RAISED = (
    "torch.distributed.DistBackendError: "
    "Watchdog caught collective operation timeout: NCCL operation timed out"
)


def verdicts(warehouse):
    return rows(warehouse, "SELECT verdict, culprit_ranks, suspect_ranks FROM hang_verdicts")


@pytest.mark.parametrize(
    "name",
    [
        "stuck",
        "ring",
        "any_source",
        "rare_send",
        "overlapped",
        "receives_first",
        "stuck_before_wait",
    ],
)
def test_a_stuck_rank_is_named_with_no_doubt_about_sends(tmp_path, name):
    warehouse = load(RECORDED / name, tmp_path)
    assert verdicts(warehouse) == [("missing_rank", [2], [])]
    assert records(warehouse.hang())[0]["hint"] is None


def test_a_receive_from_any_rank_that_all_have_passed_by_is_no_fault_of_the_network(tmp_path):
    [(verdict, culprits, suspects)] = verdicts(load(RECORDED / "skipped_send", tmp_path))
    assert verdict == "circular_wait" and set(culprits) <= {2} and 2 in culprits + suspects


def test_a_receive_from_any_rank_convicts_no_bystander(tmp_path):
    assert verdicts(load(RECORDED / "bystander", tmp_path)) == [("missing_rank", [], ALL)]


@pytest.mark.parametrize("name", ["healthy", "unawaited_send", "listener"])
def test_a_healthy_job_is_not_said_to_lack_its_sends(tmp_path, name):
    [row] = records(load(RECORDED / name, tmp_path).hang())
    assert row["verdict"] == "healthy" and "no send" not in row["explanation"]


def test_a_stuck_rank_whose_clock_is_far_ahead_does_not_vouch_for_the_job(tmp_path):
    dumps = over_nccl("stuck", "gloo")
    for entry in dumps[2]["entries"]:
        entry |= {key: at + 3600 * 10**9 for key, at in entry.items() if key.startswith("time_")}
    warehouse = load(write(tmp_path / "job", dumps), tmp_path)
    assert "judge all with --since 1970-01-02." in records(warehouse.hang())[0]["explanation"]
    [row] = records(warehouse.hang(since="1970-01-02"))
    assert row["culprit_ranks"] == [2]


def scripted(*ranks):
    """Calls such as `s1`, `r0` and `a` for an all-reduce. A `!` leaves one unfinished."""
    real = json.loads((RECORDED / "healthy/rank_1.json").read_text())
    real["pg_config"]["0"]["ranks"] = str(list(range(len(ranks))))
    dumps = {}
    for rank, script in enumerate(ranks):
        entries = []
        for number, (op, peer, is_open) in enumerate(re.findall(r"([rsa])(\d?)(!?)", script)):
            entry = dict(real["entries"]["rsa".index(op)], op_id=number, record_id=number)
            if peer:
                arrow = "<-" if op == "r" else "->"
                entry["profiling_name"] = (
                    f"{entry['profiling_name'].split()[0]} {rank}{arrow}{peer}"
                )
            entry["p2p_seq_id"] = sum(each["is_p2p"] for each in [*entries, entry])
            entry["collective_seq_id"] = number + 1 - entry["p2p_seq_id"]
            entries.append(entry | ({"state": "scheduled", "retired": False} if is_open else {}))
        dumps[rank] = real | {"entries": entries, "pg_status": {}}
    return dumps


@pytest.mark.parametrize(
    ("ranks", "expected"),
    [
        (["s1 a s1!", "r0 a r0!"], ("all_arrived", [], [0, 1])),
        (["s1 a s1!", "r0 a r0!", "a a!", "a a!"], ("all_arrived", [], [0, 1])),
        (["a r1! s1 s1 s1", "a r0 r0 r0"], ("missing_rank", [], [0, 1])),
        (["a r1! s2 s2 s2", "a", "a r0 r0 r0 r0!"], ("missing_rank", [1], [])),
        (["r1 a r1! a", "a s0 a"], ("missing_rank", [], [0, 1])),
        (["a r1! r1 r1", "a s0 s0", "a a!"], ("missing_rank", [1], [])),
    ],
    ids=["tags", "tags_and_victims", "early", "early_and_victim", "posted_ahead", "overtaken"],
)
def test_an_open_transfer_that_may_be_awaited_is_not_passed_over(tmp_path, ranks, expected):
    assert verdicts(load(write(tmp_path / "job", scripted(*ranks)), tmp_path)) == [expected]


def over_nccl(name, backend="nccl2"):
    return {
        rank: json.loads(
            (RECORDED / name / f"rank_{rank}.json").read_text().replace("gloo:", f"{backend}:")
        )
        for rank in ALL
    }


def test_a_hook_that_retires_calls_as_they_are_issued_cannot_vouch_for_them(tmp_path):
    dumps = over_nccl("healthy", "c10d")
    for entry in (entry for dump in dumps.values() for entry in dump["entries"]):
        entry["state"] = "scheduled"
    [row] = records(load(write(tmp_path / "job", dumps), tmp_path).hang())
    assert row["verdict"] == "healthy" and "only that a call was issued" in row["explanation"]


def leave_unfinished(dump, first, count):
    del dump["entries"][first + count :]
    for entry in dump["entries"][first:]:
        entry.update(state="scheduled", retired=False)
    counters = {
        "last_enqueued_collective": first + count - 1,
        "last_completed_collective": first - 1,
    }
    dump["pg_status"]["0"] |= counters


@pytest.mark.parametrize("backend", ["nccl2", "nccl-lazy"])
def test_counters_from_zero_put_no_host_inside_nccl(tmp_path, backend):
    dumps = over_nccl("stuck", backend)
    for rank, dump in dumps.items():
        leave_unfinished(dump, 2, 1 if rank == 2 else 3)
    warehouse = load(write(tmp_path / "job", dumps), tmp_path)
    assert verdicts(warehouse) == [("all_arrived", [], ALL)]
    [row] = records(warehouse.hang())
    assert row["op"] == "broadcast" and "ENABLE_TIMING" not in row["advice"]


def test_a_send_that_its_batch_holds_up_is_no_stalled_gpu(tmp_path):
    dumps = over_nccl("ring")
    leave_unfinished(dumps[3], len(dumps[3]["entries"]) - 2, 2)
    del dumps[2]
    warehouse = load(write(tmp_path / "job", dumps), tmp_path)
    assert verdicts(warehouse) == [("missing_dump", [], [2])]
    [row] = records(warehouse.hang())
    assert "may have waited too" in row["explanation"] and "stuck in its own code" in row["advice"]


def said(ranks, *texts):
    head = "[rank{0}]:[E309 12:10:00.1 WorkNCCL.cpp:330] [TC][rank={0}][name=0] "
    return [head.format(rank) + text for rank in ranks for text in texts]


TIMED_OUT = "Operation timed out after 600412 ms"
ABORTED = "Aborting process on rank 0 due to timeout - timeout watchdog detected operation timeout"
LOST = "nccl hit async error on rank 0: remote process exited or there was a network error"
FAULT = "CUDA error during end event query: CUDA error: an illegal memory access was encountered"
WAITERS = [0, 1, 3]
LOGS = {
    "aborted": (said(WAITERS, TIMED_OUT, ABORTED), ("missing_dump", [2], [])),
    "raised": (
        [*said(WAITERS, TIMED_OUT), *raised(0, RAISED), ENDED, *root_cause(0, 1, "12:10:00")],
        ("missing_dump", [], [2]),
    ),
    "all_time_out": (said(ALL, TIMED_OUT, ABORTED), ("undetermined", [], ALL)),
    "fault": (said([2], FAULT) + said(WAITERS, LOST), ("crashed_rank", [2], [])),
    "bracketed_types": (
        [
            line.replace("=Float", "=[Double]," if rank == 2 else "=[Float],")
            for rank in ALL
            for line in compared(rank, [4])
        ],
        ("dtype_mismatch", [2], []),
    ),
    "host_and_rank_before": (
        [f"node1:2: {line}" for line in raised(2, "KeyError: 'labels'")],
        ("crashed_rank", [2], []),
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_its_logs(tmp_path, name):
    lines, expected = LOGS[name]
    warehouse = load(write_log(tmp_path / "job.log", started(), lines), tmp_path)
    assert verdicts(warehouse) == [expected]
    assert rows(warehouse, "SELECT code FROM problems") == []


def test_a_first_line_that_was_buffered_until_the_exit_is_no_restart(tmp_path):
    lines = started()[:2], raised(2, "KeyError: 'labels'"), started()[2:], root_cause(2, 1)
    [row] = records(load(write_log(tmp_path / "job.log", *lines), tmp_path).hang())
    assert row["culprit_ranks"] == [2] and "KeyError" in row["explanation"]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (raised(1, "KeyError: 'labels'"), ("crashed_rank", [1], [])),
        (root_cause(2, -9), ("crashed_rank", [2], [])),
        ([line for r in WAITERS for line in raised(r, CLOSED)], ("missing_dump", [2], [])),
        (raised(0, GLOO_TIME_OUT) + raised(3, GLOO_TIME_OUT), ("missing_dump", [], [1, 2])),
    ],
)
def test_a_first_line_after_a_crash_is_a_restart_if_the_job_goes_on(tmp_path, later, expected):
    first = [line for rank in ALL for line in raised(rank, "FileNotFoundError: data.bin")]
    log = write_log(tmp_path / "job.log", first, started(), later)
    assert verdicts(load(log, tmp_path)) == [expected]


def test_calls_that_the_hook_counts_but_does_not_record_are_no_hidden_sends(tmp_path):
    dumps = over_nccl("stuck", "gloo")
    for entry in (entry for dump in dumps.values() for entry in dump["entries"][1:]):
        entry["op_id"] += 4
    [row] = records(load(write(tmp_path / "job", dumps), tmp_path).hang())
    assert (row["culprit_ranks"], row["hint"]) == ([2], None)
