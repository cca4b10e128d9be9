"""Which errors are a rank's own, and which are its answer to a peer."""

import pytest

from tests.intake.test_logs import timeout, write_log
from tests.sql.analyses.test_hang_logs import (
    CLOSED,
    CUDA,
    ENDED,
    GLOO_TIME_OUT,
    OOM,
    also_failed,
    in_vllm,
    raised,
    root_cause,
    started,
    unsigned,
)
from tests.support import cli, load, records

ALL = [0, 1, 2, 3]
NCCL = "torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:2, unhandled system error"
NO_INPUT = "EOFError: Ran out of input"
TRAP = f"{CUDA} unspecified launch failure"
GAVE_UP = "DeepEP timeout check failed: rank = 2"
LOCKED = "filelock._error.Timeout: The file lock 'a' could not be acquired."
CHILD = "subprocess.CalledProcessError: Command"
NO_ROUTE = "requests.exceptions.ReadTimeout: Read timed out."


def raising(ranks, error):
    return [line for rank in ranks for line in raised(rank, error)]


def unpickling(rank):
    opening, frame, last = raised(rank, NO_INPUT)
    inner = frame.replace("a.py", "/x/torch/distributed/c10d.py").removesuffix("f")
    return [opening, inner + "all_gather_object", inner + "_tensor_to_object", last]


def recorded(error):
    opening, *rest = unsigned(error)
    return [f"  traceback : {opening}", *(f"  {line}" for line in rest)]


def crash(culprits, words="failed first"):
    return "crashed_rank", culprits, [], words


def silent(suspects, words="reported no time-out"):
    return "missing_dump", [], suspects, words


# The lines; the verdict, culprits and suspects; and words of the explanation, hint or advice.
JOBS = {
    "file_cut_short": (raised(2, NO_INPUT), crash([2], NO_INPUT)),
    "pipe_closed": (raised(2, "EOFError") + root_cause(2, 1), crash([2])),
    "loggers_pipe": (raised(2, "BrokenPipeError: [Errno 32]") + root_cause(2, 1), crash([2])),
    "compiler_failed": (raised(2, f"{CHILD} '['/usr/bin/gcc', '-I/python3.11']'"), crash([2])),
    "nccls_cuda_error": (raised(2, NCCL.replace("system", "cuda")), crash([2], "NCCL_DEBUG")),
    "one_complains": (raised(2, NCCL), silent(ALL, "rank 2 may be its own")),
    "two_complain": (raising([1, 2], NCCL), silent([0, 3])),
    "one_is_hung_up_on": (raised(2, CLOSED), silent([0, 1, 3])),
    "end_of_an_epoch": (raised(2, "StopIteration") + raised(2, GLOO_TIME_OUT), crash([2])),
    "memory_then_an_object": (raised(2, OOM) + unpickling(2), crash([2], OOM)),
    "survived_long_ago": (
        [f"[rank1]: skipping a batch after {OOM}", *["step"] * 2000, *root_cause(1, 1)],
        crash([1], "first: exit status 1"),
    ),
    "fault_before_peers_gave_up": ([*raised(2, TRAP), GAVE_UP], crash([2])),
    "object_of_another_call": (unpickling(2), silent(ALL, "a call that failed")),
    "file_system_gone": (
        raised(2, "BrokenPipeError: [Errno 108] Cannot send: '/data/a.tar'"),
        crash([2]),
    ),
    "nvlink": (raised(2, f"{CUDA} uncorrectable NVLink error"), crash([2], "Xid")),
    "peers_memory": (
        raised(2, f"{CUDA} Invalid access of peer GPU memory over nvlink or a hardware error"),
        silent(ALL, "Unless a peer had died"),
    ),
    "long_kernel": (raised(2, f"{CUDA} the launch timed out and was terminated"), crash([2])),
    "bad_index": (raised(2, f"{CUDA} device-side assert triggered"), crash([2], "out of range")),
    "host_memory": (
        raised(2, "RuntimeError: DefaultCPUAllocator: can't allocate memory"),
        crash([2], "not the GPU's"),
    ),
    "node_without_gpus": (
        raising([2, 3], "ValueError: ProcessGroupNCCL is only supported with GPUs, no GPUs found!")
        + raising([0, 1], NCCL),
        crash([2, 3], "a GPU of its own"),
    ),
    "nccls_last_error": (
        [*raising([0, 1], NCCL), "[rank1]: Error while creating shared memory segment /dev/shm/a"],
        crash([1], "shared memory segment"),
    ),
    "only_in_the_summary": (root_cause(2, 1) + recorded(OOM), crash([2], OOM)),
    "victim_in_the_summary": (root_cause(2, 1) + recorded(CLOSED), silent([0, 1, 3])),
    "ascend_time_out": (
        raising([1, 2, 3], "RuntimeError: ACL stream synchronize failed, error code:507048"),
        silent([0], "timed out"),
    ),
    "ascend_watchdog": (
        [timeout(rank)[0].replace("WorkNCCL", "WorkHCCL") for rank in (1, 2, 3)],
        silent([0], "all_reduce"),
    ),
    "held_lock": (
        raising([1, 2, 3], LOCKED) + also_failed(2, -15) + root_cause(1, 1),
        ("crashed_rank", [], ALL, "Rank 0 did not"),
    ),
    "wrapped_without_words": (
        raised(2, "ValueError: bad sample") + raised(2, "RuntimeError: "),
        crash([2], "ValueError: bad sample."),
    ),
    "stage_of_a_server": (
        [
            "(Worker_PP1 pid=7) world_size=4 rank=1",
            *in_vllm("Worker_PP1", "WorkerProc hit an exception.", "KeyError: 'a'"),
        ],
        crash([1], "KeyError"),
    ),
    "kernel_fault": (raised(2, TRAP), crash([2])),
    "kernel_gave_up": (
        [GAVE_UP, *raised(2, TRAP)],
        silent([0, 1, 3], "timed out"),
    ),
    "other_modules": (
        raised(2, "RuntimeError: disagreement between rank0 and rank2"),
        ("undetermined", [], ALL, "other modules"),
    ),
    "all_but_one_raise": (
        raising([0, 1, 3], "RuntimeError: no answer"),
        ("crashed_rank", [], ALL, "Rank 2 did not"),
    ),
    "all_but_one_have_a_bug": (raising([0, 1, 3], "KeyError: 'a'"), crash([0, 1, 3])),
    "file_not_yet_written": (
        raising([1, 2, 3], "FileNotFoundError: a"),
        ("crashed_rank", [], ALL, "Rank 0 did not"),
    ),
    "time_out_logged_long_ago": (
        [f"[rank1]: failed: {GLOO_TIME_OUT}", *["layer"] * 2000, *root_cause(1, 1)],
        silent([0, 2, 3]),
    ),
    "most_but_not_the_first": (
        started(8) + raising([1, 2, 4, 5, 7], "OSError: no index"),
        ("crashed_rank", [], [*range(8)], "Rank 0 did not"),
    ),
    "all_raise": (raising(ALL, "RuntimeError: no answer"), crash(ALL)),
    "two_lose_a_server": (
        raising([0, 1], NO_ROUTE) + also_failed(1, 1) + root_cause(0, 1),
        ("crashed_rank", [], [0, 1], "cannot tell which"),
    ),
}


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("causes")
    for run, (lines, *_) in JOBS.items():
        warehouse = load(write_log(folder / f"{run}.log", started(), lines, ENDED), folder, run=run)
    found = records(warehouse.sql("FROM hang_verdicts WHERE position = 1"))
    return {row["run"]: row for row in found}


@pytest.mark.parametrize("run", JOBS)
def test_the_verdict_and_its_reason(verdicts, run):
    row, (*expected, words) = verdicts[run], JOBS[run][1]
    assert [row["verdict"], row["culprit_ranks"], row["suspect_ranks"]] == expected
    assert words in f"{row['explanation']} {row['hint']} {row['advice']}"


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (
            [
                "Worker proc VllmWorker-1 died unexpectedly, shutting down executor.",
                in_vllm("Worker_TP0", "WorkerProc failed.", "RuntimeError: cancelled"),
            ],
            "VllmWorker-1 died",
        ),
        (
            [
                unsigned("TimeoutError"),
                unsigned("TimeoutError: RPC call timed out."),
                unsigned("vllm.EngineDeadError: dead"),
            ],
            "RPC call timed out",
        ),
        (["Worker proc VllmWorker-0 died unexpectedly (exit code: -9), shutting"], "code: -9"),
        (["Subprocess scheduler_2 (pid=77) crashed with exit code -9."], "scheduler_2"),
        (["RayWorkerProc rank=[1, 3] died unexpectedly, shutting down executor."], "rank=[1, 3]"),
        (["slurmstepd: error: JOB 7 ON a CANCELLED DUE TO NODE FAILURE"], "The scheduler ended"),
        (["[rank6]:[F] ProcessGroupNCCL's watchdog got stuck for 480 seconds"], "fired on rank 6"),
        (
            ["Did not get subsequent heartbeat. Waited 9.00 seconds.", root_cause(2, -9)],
            "heartbeat",
        ),
        ([unsigned(OOM), "one or more processes exited with non-zero status"], OOM),
    ],
)
def test_what_is_known_of_an_end_without_a_culprit(lines, said, tmp_path):
    result = cli("hang", write_log(tmp_path / "job.log", *lines), "-w", tmp_path / "wh")
    assert result.status == 2 and said in " ".join(result.err.split())


@pytest.mark.parametrize(
    "mesh",
    [
        "device mesh with parallelism: pp=1, dp_replicate=1, dp_shard=2, cp=1, tp=2, ep=4",
        "2-D device mesh with ['dp_shard', 'tp'], [2, 2]",
    ],
)
def test_torchtitans_mesh_shows_a_silent_last_rank(mesh, tmp_path):
    log = write_log(tmp_path / "job.log", f"INFO - Building {mesh}", raising([0, 1, 2], CLOSED))
    [row] = records(load(log, tmp_path).hang())
    assert row["culprit_ranks"] + row["suspect_ranks"] == [3]
