"""Verdicts from logs: written by hand, simulated, and of a real job."""

import re

import pytest

from fixtures.nccl_job import Damage, Fault
from tests.intake.test_dumps import call, dump, stuck, write
from tests.intake.test_logs import head, timeout, write_log
from tests.sql.analyses.log_sweep import judge, outcome
from tests.sql.analyses.test_hangs import LATE, entering, over_gloo
from tests.support import FIXTURES, cli, load, records

OOM = "torch.OutOfMemoryError: CUDA out of memory."
CUDA = "RuntimeError: CUDA error:"
ENDED = "W0309 12:10:01.000000 7 api.py:9] Sending process 42 closing signal SIGTERM"

CLOSED = "RuntimeError: [gloo/pair.cc:547] Connection closed by peer [127.0.0.1]:4000"
GLOO_TIME_OUT = "RuntimeError: [gloo/transport/tcp/unbound_buffer.cc:78] Timed out waiting 8000ms"
ABORTED = "  what():  [enforce fail at gloo/pair.cc:456] op.preamble.length <= op.nbytes. 8 vs 4"
SPAWN_KILLED = "process 2 terminated with signal SIGKILL"
BANNER = "W0309 12:00:00 run.py:7] Setting OMP_NUM_THREADS environment variable for each process"
UNREACHED = "NCCL error: remote process exited or there was a network error"


def started(size=4):
    return [f"rank={rank} world_size={size}" for rank in range(size)]


def waiting(*ranks, **more):
    return [line for rank in ranks for line in timeout(rank, **more)]


def answer(rank, enqueued, completed):
    return (
        f"{head(rank)}[PG ID 0 PG GUID 0(default_pg) Rank {rank}] Received a dump signal due to a "
        "collective timeout from  rank 0 and we will try our best to dump the debug info. "
        f"Last enqueued NCCL work: {enqueued}, last completed NCCL work: {completed}."
    )


def raised(rank, error):
    texts = ["Traceback (most recent call last):", '  File "a.py", line 1, in f', error]
    return [f"[rank{rank}]: {text}" for text in texts]


def in_transfer(rank, function, error):
    opening, frame, last = raised(rank, error)
    inner = frame.replace("a.py", "/x/torch/distributed/distributed_c10d.py").removesuffix("f")
    return [opening, frame, inner + function, last]


def unsigned(error):
    return [line.removeprefix("[rank0]: ") for line in raised(0, error)]


def root_cause(rank, status, at="12:00:01"):
    return [
        "Root Cause (first observed failure):",
        f"  time      : 2026-03-09_{at}",
        "  host      : gpu07",
        f"  rank      : {rank} (local_rank: {rank})",
        f"  exitcode  : {status} (pid: 41)",
    ]


def failed(rank, status, pid=41):
    return f"E0309 12:00:01 api.py:8] failed (exitcode: {status}) local_rank: {rank} (pid: {pid})"


def compared(rank, shape, seq=3):
    return raised(
        rank,
        f"RuntimeError: Detected mismatch between collectives on ranks. Rank {rank} is running "
        f"collective: CollectiveFingerPrint(SequenceNumber={seq}, OpType=ALLREDUCE, "
        f"TensorShape={shape}, TensorDtypes=Float",
    )


def in_vllm(worker, opening, error):
    texts = [opening, *unsigned(error)]
    return [f"({worker} pid=7) ERROR 03-09 12:00:00 [executor.py:5] {text}" for text in texts]


def also_failed(rank, status):
    return ["Failures:", *root_cause(rank, status)[1:-1], f"  exitcode  : {status} (pid: 42)"]


def gave_up(text):
    """Three ranks log an error that has no rank's prefix, and one of them exits."""
    own = [f"[default{rank}]:{line}" for rank, line in enumerate(started())]
    own += [f"[default{rank}]:{text}" for rank in (0, 1, 3)]
    return [[own, root_cause(0, 1)]]


NO_KEY = "torch.distributed.DistStoreError: wait timeout after 9ms, keys: /default_pg/0//cpu//0/2"
LATER = {"at": "13:10:00"}
NO_MESH = "RuntimeError: Gloo connectFullMesh failed with [gloo/transport/tcp/pair.cc:152] refused"
PREEMPTED = "slurmstepd: error: *** JOB 7 ON gpu01 CANCELLED AT 2026-03-09 DUE TO PREEMPTION ***"
FALSE_START = [unsigned(NO_MESH), raised(0, CLOSED), failed(0, 1), root_cause(0, 1)]
#: The files of each job, and its first verdict with culprits and suspects.
JOBS = {
    "silent": ([[started(), waiting(0, 1, 3)]], "missing_dump", [2], []),
    "exited_together": (
        [[started(), also_failed(1, 1), root_cause(0, 1)]], "crashed_rank", [], [0, 1, 2, 3]
    ),
    "exited_when_told": (
        [[started(), ENDED, also_failed(1, 1), root_cause(0, 1)]], "crashed_rank", [0], []
    ),
    "logged_time_outs": (gave_up(GLOO_TIME_OUT.partition(" ")[2]), "missing_dump", [], [2]),
    "never_joined": (gave_up(NO_KEY), "missing_dump", [], [2]),
    "went_on": ([[started(), raised(1, OOM), failed(1, 1), started()]], "crashed_rank", [1], []),
    "last_is_silent": ([[started(), waiting(0, 1, 2)]], "missing_dump", [3], []),
    "size_from_gather": (
        [[waiting(0, 1, 2, op="_ALLGATHER_BASE", size=8, out=32)]],
        *("missing_dump", [3], []),
    ),
    "ended_early": ([[started(), waiting(0, 1, 3), ENDED]], "missing_dump", [], [2]),
    "folded": (
        [[started(), waiting(0, 1), timeout(3)[0] + " [repeated 2x across cluster]"]],
        *("missing_dump", [], [2]),
    ),
    "node_missing": ([[started(4)[:2], waiting(0, 1)]], "missing_dump", [], [2, 3]),
    "pod_missing": ([[started()[r], waiting(r)] for r in (0, 1, 3)], "missing_dump", [], [2]),
    "behind": ([[waiting(0, 1, 3), answer(2, 8, 8), ENDED]], "missing_rank", [2], []),
    "answered_waiting": ([[waiting(0, 1), answer(2, 9, 8)]], "all_arrived", [], [0, 1, 2]),
    "behind_in_another_group": (
        [[waiting(0, 1), waiting(2, group="5", member=0), answer(2, 8, 8), answer(3, 8, 8)]],
        *("missing_rank", [3], []),
    ),
    "time_out_line_lost": (
        [[waiting(0, 1, 3), answer(2, 8, 8).replace(" rank 0", "this local rank")]],
        *("undetermined", [], [0, 1, 2, 3]),
    ),
    "root_of_a_gather": (
        [[waiting(0, op="GATHER"), waiting(1, op="GATHER", out="0")]],
        *("all_arrived", [], [0, 1]),
    ),
    "subgroups_only": (
        [[waiting(0, 1, group="1"), *(waiting(r, group=f"{r}", member=0) for r in (2, 3))]],
        *("undetermined", [], [0, 1, 2, 3]),
    ),
    "groups_share_a_number": (
        [[waiting(0, 1, 2, group="1"), waiting(3, size=5, group="2", member=0)]],
        *("undetermined", [], [0, 1, 2, 3]),
    ),
    "other_op": ([[waiting(0, 1, 3), waiting(2, op="BROADCAST")]], "op_mismatch", [2], []),
    "tie": ([[waiting(0), waiting(1, size=5)]], "size_mismatch", [], [0, 1]),
    "uneven_all_to_all": (
        [[waiting(0, 1, op="ALLTOALL_BASE"), waiting(2, op="ALLTOALL_BASE", size=5)]],
        *("all_arrived", [], [0, 1, 2]),
    ),
    "left_in_an_all_to_all": (
        [[waiting(0, 1, 3, seq=10), waiting(2, op="ALLTOALL_BASE")]],
        *("stalled_device", [], [2]),
    ),
    "left_behind": ([[waiting(0, 1, 3, seq=10), waiting(2)]], "stalled_device", [2], []),
    "out_of_memory": (
        [[raised(1, OOM), ENDED, root_cause(1, 1)], [waiting(2, 3), root_cause(2, -6, "12:10:02")]],
        *("crashed_rank", [1], []),
    ),
    "survived_out_of_memory": (
        [[started(), f"[rank1]: skipping a batch: {OOM}", waiting(0, 1, 3)]],
        *("missing_dump", [2], []),
    ),
    "killed": ([[started(), ENDED, root_cause(3, -9)]], "crashed_rank", [3], []),
    "killed_after_the_time_out": (
        [[started(), waiting(0, 1), ENDED, root_cause(3, -9, "12:10:40")]],
        *("missing_dump", [], [2, 3]),
    ),
    "peer_complains_first": (
        [[raised(0, "RuntimeError: socket closed"), raised(1, "KeyError"), root_cause(0, 1)]],
        *("crashed_rank", [1], []),
    ),
    "fault_spreads": (
        [[raised(r, f"{CUDA} unspecified launch failure") for r in (0, 1)]],
        *("crashed_rank", [], [0, 1]),
    ),
    "ecc_spreads": (
        [[raised(0, f"{CUDA} unknown error"), raised(1, f"{CUDA} uncorrectable ECC error")]],
        *("crashed_rank", [1], []),
    ),
    "unsigned_traceback": (
        [[unsigned(OOM), ENDED, root_cause(2, 1)]],
        *("crashed_rank", [2], []),
    ),
    "unsigned_before_victims": (
        [[unsigned("ValueError: x"), unsigned(CLOSED), ENDED, root_cause(1, 1)]],
        *("crashed_rank", [], [1]),
    ),
    "unsigned_after_victims": (
        [[unsigned(CLOSED), unsigned("ValueError: x"), ENDED, root_cause(0, 1)]],
        *("crashed_rank", [], [0]),
    ),
    "unsigned_beside_a_crash": (
        [[unsigned("OSError: caught"), unsigned(CLOSED), root_cause(0, 1)], [root_cause(2, -9)]],
        *("crashed_rank", [2], []),
    ),
    "unsigned_long_before_a_crash": (
        [[unsigned(CLOSED), unsigned("ValueError: x"), root_cause(1, 1)],
         [root_cause(2, -9, at="12:05:00")]],
        *("crashed_rank", [], [1]),
    ),
    "unsigned_after_an_exit": (
        [[unsigned("OSError: caught"), unsigned(CLOSED), root_cause(0, 1, at="12:00:30")],
         [root_cause(2, 3)]],
        *("crashed_rank", [2], []),
    ),
    "restarted_after_a_crash": (
        [[started(), raised(1, OOM), waiting(0, 2, 3), started(), waiting(0, 1, 3, **LATER)]],
        *("missing_dump", [2], []),
    ),
    "restarted_by_torchrun": (
        [[raised(3, OOM), failed(3, 1, 40), raised(1, "Bad"), failed(1, 1), root_cause(1, 1)]],
        *("crashed_rank", [1], []),
    ),
    "restart_cannot_connect": (
        [[raised(3, OOM), failed(3, 1, 40), *FALSE_START]], "crashed_rank", [3], []
    ),
    "restart_has_its_own_error": (
        [[raised(3, OOM), failed(3, 1, 40), raised(1, "KeyError: 'step'"), *FALSE_START]],
        *("crashed_rank", [1], []),
    ),
    "preempted_and_cannot_connect": (
        [[started(), PREEMPTED, raised(3, CLOSED), failed(3, 1, 40), started(), *FALSE_START]],
        *("missing_dump", [], [1, 2, 3]),
    ),
    "restarted_into_the_same_error": (
        [[raised(3, OOM), failed(3, 1, 40), raised(3, OOM), failed(3, 1), root_cause(3, 1)]],
        *("crashed_rank", [3], []),
    ),
    "node_killed": (
        [["srun: error: gpu02: task 1: Killed", waiting(0, 1, 2, 3), ENDED]],
        *("undetermined", [], [0, 1, 2, 3]),
    ),
    "own_connection": (
        [[started(), raised(2, "ConnectionResetError: [Errno 104]"), ENDED, root_cause(2, 1)]],
        *("crashed_rank", [2], []),
    ),
    "nccl_out_of_memory": (
        [[raised(2, "RuntimeError: NCCL error"), "[rank2]: Cuda failure 2 'out of memory'"]],
        *("crashed_rank", [2], []),
    ),
    "aborted_long_before": (
        [[ENDED, root_cause(3, -6)], [waiting(0, 1)]],
        *("crashed_rank", [3], []),
    ),
    "ray_driver": (
        [[
            *(f"- (node_id=a, ip=10.0.0.2, pid=31{r}) world_rank={r}" for r in (0, 1)),
            "ray.exceptions.RayTaskError(KeyError): ray::Worker.run() (pid=311, ip=10.0.0.2)",
            '  File "a.py", line 1, in f',
            "KeyError: 'x'",
        ]],
        *("crashed_rank", [1], []),
    ),
    "restarted_without_a_word": (
        [[waiting(0, 2, 3), waiting(0, 1, 3, seq=50, **LATER)]],
        *("missing_dump", [2], []),
    ),
    "restarted_into_another_file": (
        [[started(), raised(1, OOM), waiting(0, 2, 3)], [started(), waiting(0, 1, 3, **LATER)]],
        *("missing_dump", [2], []),
    ),
    "restarted_in_the_new_year": (
        [[started(), waiting(0, 1, 3, day="101")], [started(), waiting(0, 2, 3, day="1231")]],
        *("missing_dump", [2], []),
    ),
    "restarted_and_running": ([[started(), waiting(0, 1, 3), started()]], "missing_dump", [2], []),
    "exit_after_the_signal": (
        [[answer(1, 8, 8), answer(2, 8, 8), ENDED, root_cause(2, 1, "12:10:04")]],
        *("undetermined", [], [0, 1, 2]),
    ),
    "kill_sets_off_the_signal": (
        [[answer(1, 8, 8), ENDED, root_cause(2, -9, "12:10:01")]],
        *("crashed_rank", [2], []),
    ),
    "task_is_a_node": (
        [[BANNER, "srun: error: gpu02: task 1: Out Of Memory",
          raised(0, CLOSED), raised(3, CLOSED)]],
        *("missing_dump", [], [1, 2]),
    ),
    "barrier_missed_the_last": (
        [[raised(0, "RuntimeError: [Rank 0]: Ranks 2, 3 failed to pass monitoredBarrier in 9 ms"),
          raised(1, CLOSED), raised(2, CLOSED)]],
        *("missing_dump", [], [2, 3]),
    ),
    "last_only_warned": (
        [[f"{head(3)}Warning: the program exits", waiting(0, 1, 2)]],
        *("missing_dump", [3], []),
    ),
    "aborted_by_a_larger_message": (
        [[started(3), ABORTED, raised(0, CLOSED), raised(2, CLOSED)]],
        *("undetermined", [], [0, 1, 2]),
    ),
    "storage_timed_out": (
        [[started(3), raised(0, GLOO_TIME_OUT), raised(2, GLOO_TIME_OUT),
          raised(1, "OSError: read from storage timed out")]],
        *("missing_dump", [], [1]),
    ),
    "caught_and_logged": (
        [[started(3), *(f"[rank{r}]: training failed: {GLOO_TIME_OUT}" for r in (0, 2))]],
        *("missing_dump", [], [1]),
    ),
    "caught_long_before": (
        [[started(), f"[rank2]: retrying: {GLOO_TIME_OUT}", waiting(0, 1, 3)]],
        *("missing_dump", [2], []),
    ),
    "mpirun": (
        [[raised(0, CLOSED),
          "mpirun noticed that process rank 1 with PID 9 on node b exited on signal 11"]],
        *("crashed_rank", [1], []),
    ),
    "deepspeed": (
        [["[INFO] [launch.py:170:main] dist_world_size=4", *(raised(r, CLOSED) for r in range(3)),
          "[INFO] [launch.py:253:sigkill_handler] Killing subprocess 9",
          "[ERROR] [launch.py:259] ['a.py', '--local_rank=2'] exits with return code = -11"]],
        *("missing_dump", [], [3]),
    ),
    "unreached": (
        [[started(2), f"{head(1)}Collective WorkNCCL(SeqNum=9) raised the following "
          f"async exception: {UNREACHED}"]],
        *("missing_dump", [0], []),
    ),
    "compared_sizes": (
        [[compared(0, [2, 3]), *(compared(r, [2, 4]) for r in (1, 2, 3))]],
        *("size_mismatch", [0], []),
    ),
    "compared_numbers": (
        [[compared(0, [8], seq=2), *(compared(r, [8]) for r in (1, 2, 3))]],
        *("undetermined", [], [0, 1, 2, 3]),
    ),
    "aborted_by_its_gpu": (
        [[started(), "  what():  CUDA error: an illegal memory access", ENDED, root_cause(2, -6)]],
        *("crashed_rank", [2], []),
    ),
    "loader_aborted": (
        [[raised(2, "RuntimeError: DataLoader worker (pid 9) is killed by signal: Aborted."),
          root_cause(2, 1)]],
        *("crashed_rank", [2], []),
    ),
    "vllm": (
        [[in_vllm("Worker_TP0", "A plugin did not load.", "ImportError: x"),
          in_vllm("Worker_TP1", "WorkerProc hit an exception.", OOM)]],
        *("crashed_rank", [1], []),
    ),
    "sglang": (
        [["[2026-03-09 12:00:00 TP3] Scheduler hit an exception: "
          "Traceback (most recent call last):",
          '  File "a.py", line 1, in f', OOM]],
        *("crashed_rank", [3], []),
    ),
    "sglang_with_a_pid": (
        [["[2026-03-09 12:00:00 TP3 PID77] Scheduler hit an exception: "
          "Traceback (most recent call last):",
          '  File "a.py", line 1, in f', OOM]],
        *("crashed_rank", [3], []),
    ),
    "alarms_that_end_nothing": (
        [[started(2), ["Timeout (0:05:00)!"] * 3, root_cause(1, 1)]],
        *("crashed_rank", [1], []),
    ),
    "alarm_before_an_exit_of_its_own": (
        [[started(2), "Timeout (0:05:00)!", root_cause(1, 3)]],
        *("crashed_rank", [1], []),
    ),
    "models_differ": (
        [[raised(r, "RuntimeError: DDP expects same model across all ranks") for r in (0, 1)]],
        *("undetermined", [], [0, 1]),
    ),
    "impossible_size": (
        [[raised(1, f"{OOM} Tried to allocate more than 1EB memory.")]],
        *("crashed_rank", [1], []),
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    for run, (files, *_) in JOBS.items():
        for number, parts in enumerate(files):
            write_log(folder / run / f"node{number}.log", *parts)
        warehouse = load(folder / run, folder, run=run)
    return {
        row["run"]: row for row in records(warehouse.sql("FROM hang_verdicts WHERE position = 1"))
    }


@pytest.mark.parametrize("run", JOBS)
def test_the_first_verdict(verdicts, run):
    row = verdicts[run]
    assert (row["verdict"], row["culprit_ranks"], row["suspect_ranks"]) == JOBS[run][1:]
    assert row["evidence"]


def test_a_crash_is_told_with_its_message_its_host_and_its_line(verdicts):
    row = verdicts["out_of_memory"]
    assert OOM in row["explanation"]
    assert (row["culprit_hosts"], row["victim_ranks"]) == (["gpu07"], [0, 2, 3])
    assert row["evidence"][0] == f"rank 1, node0.log:3: {OOM}"


def test_a_restart_without_a_failure_is_told(verdicts):
    assert "started again" in verdicts["went_on"]["explanation"]
    assert "started again" not in verdicts["out_of_memory"]["explanation"]


def test_other_attempts_are_told_if_they_failed_in_another_way(verdicts):
    told = {run: row["explanation"] for run, row in verdicts.items()}
    assert told["restart_cannot_connect"].endswith(f"failed to connect its ranks: {NO_MESH}.")
    assert f"In an earlier attempt, rank 3 raised {OOM}" in told["restart_has_its_own_error"]
    assert f"In an earlier attempt, rank 1 raised {OOM}" in told["restarted_after_a_crash"]
    assert "attempt" not in told["restarted_into_the_same_error"]


def test_a_job_whose_watchdog_is_stuck_is_not_healthy(tmp_path):
    folder = write(tmp_path / "job", UNRECORDED)
    write_log(
        folder / "node.log", "[rank0]:[F] ProcessGroupNCCL's watchdog got stuck for 480 seconds"
    )
    result = cli("hang", folder, "-w", tmp_path / "wh")
    assert result.status == 2 and "watchdog got stuck" in " ".join(result.err.split())


def test_healthy_dumps_of_a_job_that_was_stopped_say_so(tmp_path):
    folder = write(tmp_path / "job", UNRECORDED)
    write_log(folder / "node.log", "W0309 12:10:01.000000 7 api.py:9] Received 15 death signal")
    [row] = records(load(folder, tmp_path).hang())
    assert row["verdict"] == "healthy" and "told to stop" in row["explanation"]


def test_a_lone_waiter_stays_a_suspect_in_a_job_that_was_stopped(tmp_path):
    folder = write(tmp_path / "job", UNRECORDED | {0: stuck(3, 2)[0]})
    write_log(folder / "node.log", "Received 15 death signal")
    assert records(load(folder, tmp_path).hang())[0]["suspect_ranks"] == [0, 1, 2]


def test_suspects_come_with_what_to_set_next_time(verdicts):
    assert "RAY_DEDUP_LOGS=0" in verdicts["folded"]["advice"]
    assert "launcher ended" in verdicts["ended_early"]["explanation"]
    assert "TORCH_NCCL_TRACE_BUFFER_SIZE" in verdicts["ended_early"]["advice"]


def test_the_advice_fits_the_message(verdicts):
    assert "died of SIGSEGV" in verdicts["deepspeed"]["hint"]
    assert "check the network" in verdicts["unreached"]["hint"]
    assert "made different calls" in verdicts["compared_numbers"]["hint"]
    assert verdicts["models_differ"]["advice"] == "Build the same model on every rank."
    assert "Use less memory" not in verdicts["impossible_size"]["advice"]


def test_a_log_explains_a_missing_dump(tmp_path):
    folder = write(tmp_path / "job", stuck(4, 2, ranks=[0, 1, 3]))
    write_log(folder / "node.log", raised(2, OOM), root_cause(2, 1))
    (row,) = records(load(folder, tmp_path).hang())
    assert (row["verdict"], row["culprit_ranks"], row["seq"]) == ("crashed_rank", [2], 2)
    assert (row["culprit_hosts"], row["victim_ranks"]) == (["gpu07"], [0, 1, 3])


def test_a_log_clears_a_rank_whose_dump_is_lost(tmp_path):
    folder = write(tmp_path / "job", stuck(4, 2, ranks=[0, 1]))
    (row,) = records(load(folder, tmp_path).hang())
    assert (row["culprit_ranks"], row["suspect_ranks"]) == ([], [2, 3])
    write_log(folder / "node.log", waiting(3, seq=2, size=4))
    (row,) = records(load(folder, tmp_path).hang())
    assert (row["culprit_ranks"], row["victim_ranks"]) == ([2], [0, 1, 3])


TIMED_OUT = "RuntimeError: [gloo/unbound_buffer.cc:78] Timed out waiting 5000ms for recv operation"
UNRECORDED = {rank: dump([call(1)], {"0": range(3)}) for rank in range(3)}
# The dumps, the errors by rank, and the verdict with its culprits and suspects.
BESIDE_GLOO_DUMPS = {
    "woke_up": (stuck(3, 0), [CLOSED, TIMED_OUT, TIMED_OUT], ("missing_rank", [0], [])),
    "in_a_receive": (UNRECORDED, [TIMED_OUT, TIMED_OUT], ("missing_dump", [], [2])),
    "all_in_receives": (UNRECORDED, [TIMED_OUT] * 3, ("undetermined", [], [0, 1, 2])),
    "one_in_a_receive": (
        UNRECORDED | {0: stuck(3, 2)[0]},
        [CLOSED, TIMED_OUT],
        ("missing_rank", [2], []),
    ),
}


@pytest.mark.parametrize("name", BESIDE_GLOO_DUMPS)
def test_dumps_and_logs_together_do_not_blame_the_network(name, tmp_path):
    dumps, errors, expected = BESIDE_GLOO_DUMPS[name]
    folder = write(tmp_path / "job", over_gloo(dumps))
    write_log(folder / "node.log", *(raised(rank, error) for rank, error in enumerate(errors)))
    found = load(folder, tmp_path).hang().select("verdict, culprit_ranks, suspect_ranks")
    assert found.fetchall() == [expected]


LOST = "RuntimeError: [gloo/transport/tcp/pair.cc:553] Connection closed by peer"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (in_transfer(1, "recv", GLOO_TIME_OUT), ("undetermined", [])),
        (in_transfer(1, "recv", LOST), ("missing_rank", [])),
        ([f"[rank1]: retrying: {GLOO_TIME_OUT.partition(' ')[2]}"], ("missing_rank", [1])),
        (in_transfer(1, "all_reduce", LOST), ("missing_rank", [1])),
        (in_transfer(1, "recv", OOM), ("crashed_rank", [1])),
        (raised(1, "RuntimeError: wait timeout after 9ms, keys: /a"), ("undetermined", [])),
    ],
)
def test_an_absent_rank_that_waited_where_no_dump_shows_it_is_no_culprit(lines, expected, tmp_path):
    folder = write(tmp_path / "job", over_gloo(stuck(3, 1)))
    write_log(folder / "node.log", lines, raised(0, GLOO_TIME_OUT))
    assert load(folder, tmp_path).hang().select("verdict, culprit_ranks").fetchall() == [expected]


def test_the_rank_that_gloo_aborts_is_not_blamed_for_its_missing_dump(tmp_path):
    folder = write(tmp_path / "job", over_gloo(stuck(3, 1, ranks=[0, 2])))
    write_log(folder / "node.log", ABORTED, root_cause(1, -6))
    [row] = records(load(folder, tmp_path).hang())
    assert (row["culprit_ranks"], row["suspect_ranks"]) == ([], [0, 1, 2])


@pytest.mark.parametrize(("ending", "status"), [(-6, 2), (-15, 0)])
def test_a_job_that_died_is_not_healthy_for_its_dumps(ending, status, tmp_path):
    folder = write(tmp_path / "job", over_gloo(UNRECORDED))
    write_log(folder / "node.log", failed(2, ending), root_cause(2, ending))
    result = cli("hang", folder, "-w", tmp_path / "wh")
    assert result.status == status and "own node only" not in result.err


def test_gloos_abort_for_unequal_calls_is_a_hint(tmp_path):
    abort = (
        "  what():  [enforce fail at /gloo/pair.cc:456] op.preamble.length <= op.nbytes. 96 vs 4."
    )
    write_log(tmp_path / "job/node.log", started(3), abort, raised(1, CLOSED), raised(2, CLOSED))
    assert "made different calls" in records(load(tmp_path / "job", tmp_path).hang())[0]["hint"]


def test_a_rank_that_came_late_is_not_cleared_by_its_own_time_out(tmp_path):
    folder = write(tmp_path / "job", entering(*LATE))
    write_log(folder / "node.log", *(waiting(rank, seq=2, size=4) for rank in range(3)))
    [row] = records(load(folder, tmp_path).hang())
    assert (row["verdict"], row["culprit_ranks"]) == ("missing_rank", [1])
    assert "only 601 s after ranks 0,2, when the time-out of 600 s had passed" in row["explanation"]


@pytest.mark.parametrize(
    ("lines", "quoted"),
    [
        (["slurmstepd: error: Detected 1 oom_kill event in step"], "oom_kill"),
        (["[launch.py:9] ['a.py', '--local_rank=7'] exits with return code = -11"], "code = -11"),
        (
            unsigned(f"ProcessExitedException: {SPAWN_KILLED}"),
            SPAWN_KILLED,
        ),
        (["slurmstepd: error: JOB 7 ON a CANCELLED DUE TO TIME LIMIT", raised(1, CLOSED)], "LIMIT"),
        (["[2026-03-09 12:00:00 TP4] Watchdog timeout (self.watchdog_timeout=300)"], "timeout=300"),
        ([*unsigned("OSError: caught"), *unsigned(GLOO_TIME_OUT), *root_cause(0, 1)], "exitcode"),
        ([f"failed: {GLOO_TIME_OUT.partition(' ')[2]}", *root_cause(0, 1)], "Timed out"),
        (["Timeout (0:05:00)!", *root_cause(0, 1)], "Timeout (0:05:00)!"),
        (["torch.distributed.DistStoreError: 1/3 clients joined."], "1/3 clients"),
    ],
)
def test_an_end_that_convicts_no_rank_is_quoted(lines, quoted, tmp_path):
    result = cli("hang", write_log(tmp_path / "job.log", *lines), "-w", tmp_path / "wh")
    assert result.status == 2 and "Cannot tell" in result.err and quoted in result.err


def test_an_error_is_quoted_with_the_ending_of_its_own_node(tmp_path):
    for node, error in enumerate([CLOSED, "ValueError: x"]):
        ending = f"-- Process {node} terminated with the following error:"
        write_log(tmp_path / f"job/node{node}.log", ending, unsigned(error))
    result = cli("hang", tmp_path / "job", "-w", tmp_path / "wh")
    assert '"Process 1 terminated with the following error" and "ValueError' in result.err
    assert "its own node only" in result.err


@pytest.mark.parametrize(
    ("name", "verdict", "named_as", "words"),
    [
        ("exception", "crashed_rank", "culprit_ranks", "KeyError"),
        ("killed", "crashed_rank", "culprit_ranks", "SIGKILL"),
        ("checkpoint", "crashed_rank", "culprit_ranks", "NotADirectoryError"),
        ("dtype", "dtype_mismatch", "culprit_ranks", "rank 2 passed Double"),
        ("barrier", "missing_dump", "suspect_ranks", "Rank 2 reported no"),
    ],
)
def test_the_log_of_a_real_failure(name, verdict, named_as, words, tmp_path):
    (row,) = records(load(FIXTURES / f"logs/{name}.log", tmp_path).hang())
    assert (row["verdict"], row[named_as], row["victim_ranks"]) == (verdict, [2], [0, 1, 3])
    assert words in row["explanation"]


@pytest.mark.parametrize("damage", Damage)
@pytest.mark.parametrize(
    ("fault", "seed"), [(Fault.STUCK, 1), (Fault.STUCK_WITHOUT_DUMP, 3), (Fault.SKIPPED_CALL, 2)]
)
def test_simulated_logs_never_name_an_innocent_rank(fault, seed, damage, tmp_path):
    injected, _, rows = judge(tmp_path, fault, seed, damage, is_restarted=seed == 3)
    assert rows and outcome(injected, rows) != "INNOCENT"


def test_a_rank_that_was_only_ended_comes_back_with_the_others(tmp_path):
    _, _, rows = judge(tmp_path, Fault.KERNEL_NEVER_STARTS, 7, Damage.NONE, is_restarted=True)
    assert [(row["culprit_ranks"], row["suspect_ranks"]) for row in rows] == [([], [0, 1, 2, 3])]


@pytest.mark.parametrize(
    ("fault", "seed", "expected"),
    [
        (Fault.STUCK, 3, "named"),
        (Fault.TWO_STUCK, 3, "suspected"),
        (Fault.TWO_STUCK, 19, "suspected"),
    ],
)
def test_late_lines_and_reused_pids_stay_with_their_launch(tmp_path, fault, seed, expected):
    injected, _, rows = judge(tmp_path, fault, seed, Damage.SHUFFLED, is_restarted=True)
    assert outcome(injected, rows) == expected


def test_a_first_rank_in_another_call_may_be_in_a_smaller_group(tmp_path):
    _, _, rows = judge(tmp_path, Fault.SKIPPED_CALL, 11, Damage.SHUFFLED, is_restarted=True)
    assert [(row["culprit_ranks"], 1 in row["suspect_ranks"]) for row in rows] == [([], True)]


@pytest.mark.parametrize(
    "error",
    [
        "FileNotFoundError: [Errno 2] No such file or directory: '/scratch/nccl_runs/a.bin'",
        "RuntimeError: cannot read /data/gloo/timeout/part.bin",
        "KeyError: 'nccl_timeout'",
    ],
)
def test_a_path_or_a_key_does_not_make_an_error_a_peers(error, tmp_path):
    own = (FIXTURES / "logs/exception.log").read_text()
    (tmp_path / "job.log").write_text(re.sub("KeyError.*", error, own))
    [first, *_] = records(load(tmp_path / "job.log", tmp_path).hang())
    assert (first["verdict"], first["culprit_ranks"]) == ("crashed_rank", [2])
