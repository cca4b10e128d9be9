"""The wording of the messages. A group's name in a pattern is its column in `log_records`."""

import re


def _spaced(pattern: str) -> re.Pattern[str]:
    """Where a pasted log is wrapped, a space may be lost."""
    return re.compile(pattern.replace(" ", " *+"), re.ASCII)


FAILURE_SIGNS = (
    r"ProcessGroupNCCL|Work[HNX]CCL|[Ww]atchdog|NCCL work|dump signal|Traceback \(most"
    r"|Fatal Python|closing signal|death signal|Killing subprocess|restart worker|exitcode"
    r"|Root Cause \(|Failures:|srun: |slurmstepd|Worker PID|RayTaskError|Cuda failure|enforce fail"
    r"|noticed that process|return code = |terminated with|died unexpectedly|WorkerProc "
    r"|what\(\): |Memory access fault|NET/IB|socketStartConnect|gloo/transport|Timeout \(\d+:"
    r"|Duplicate GPU|shared memory segment|DeepEP.*timeout|Did not get \w+ heartbeat"
    r"|with non-zero status|crashed with exit code|\[TC\]\[rank=|Error in training function"
)
#: Any program prints errors, and a traceback has its own sign.
ERROR_SIGNS = f"{FAILURE_SIGNS}|Error: "
#: A line without one of these is not read. In the syntax of RE2.
SIGNS = (
    rf"{ERROR_SIGNS}|(?i:world[_ ]size)|GLOBAL_RANK|Init COMPLETE|world_rank=|Setting OMP_"
    r"|device mesh with "
)

_CALL = (
    r"Watchdog caught collective operation timeout: Work[HNX]CCL\((?:SeqNum=(?P<seq>\d+), )?"
    r"OpType=(?P<op>\w+), (?:NumelIn=(?P<input_elements>\d+), NumelOut=(?P<output_elements>\d+), )?"
    r"[^\[]{0,200}?\) ran for (?P<waited_ms>\d+) milliseconds"
)
_COUNTERS = (
    r"[Ll]ast enqueued (?:NCCL )?work: (?P<last_enqueued>-?\d+), "
    r"last completed (?:NCCL )?work: (?P<last_completed>-?\d+)"
)
_TERMINATED = r"watchdog thread terminated with exception: "
#: The prefix of the NCCL backend that PyTorch 2.16 has in place of the older one.
_NCCL2 = r"\[TC\]\[rank=(?P<member>\d+)\]\[name=(?P<process_group>[^\]]+)\] "

#: What the watchdog prints. Of two that start at one place, the first counts.
WATCHDOG = [
    ("teardown", _spaced(rf"{_TERMINATED}(?:\[Rank \d+\] )?{_CALL}")),
    ("error", _spaced(rf"{_TERMINATED}(?P<message>(?:CUDA|HIP|NCCL) error.*)")),
    ("error", _spaced(r"Collective WorkNCCL\([^\[]{0,200}? async exception: (?P<message>.*)")),
    ("teardown", _spaced(rf"{_TERMINATED}|we are taking the entire process down")),
    ("timeout", _spaced(_CALL)),
    ("timeout", _spaced(rf"{_NCCL2}(?P<message>Operation timed out after (?P<waited_ms>\d+) ms)")),
    ("teardown", _spaced(rf"{_NCCL2}(?P<message>Aborting process [^\[]*)")),
    ("error", _spaced(rf"{_NCCL2}(?P<message>nccl hit async error .*)")),
    ("error", _spaced(rf"{_NCCL2}CUDA error during \w+ event query: (?P<message>.*)")),
    (
        "counters",
        _spaced(
            r"(?:Timeout at NCCL work|(?:failure )?detected by watchdog at work(?: sequence id)?): "
            rf"(?P<seq>\d+)(?:,| PG status:) {_COUNTERS}"
        ),
    ),
    ("dump_signal", _spaced(rf"Received a [^\[]{{1,160}}?debug info\. {_COUNTERS}\.")),
    (
        "dump_notice",
        _spaced(
            r"Received a global (?:timeout|dump signal)|Observed flight recorder dump signal"
            r"|preparing to dump debug info"
        ),
    ),
    ("stuck_watchdog", _spaced(r"watchdog got stuck for \d+ seconds|Heartbeat monitor timed out")),
    # SGLang's, which every rank prints when a batch does not finish.
    ("stuck_watchdog", _spaced(r"[Ww]atchdog timeout \(self\.watchdog_timeout=[\d.]+")),
    # Likewise the rank monitors of NVIDIA's resiliency extension, which then kill their ranks.
    ("stuck_watchdog", _spaced(r"Did not get \w+ heartbeat\. Waited [\d.]+ seconds")),
]
#: The start of a message whose end may have been lost to another rank's output.
CUT_SHORT = re.compile(
    r"Watchdog caught collective(?! operation timeout: \w+ operation timed out)"
    r"|Received a dump signal|WorkNCCL\(SeqNum"
)
GROUP = _spaced(
    r"\[(?:PG (?:ID (?P<local_group_id>\d+) PG GUID )?(?P<process_group>[^\s()\]]+?) "
    r"(?:\((?P<group_description>[^)]*)\) )?)?Rank (?P<member>\d+)\]"
)

LAUNCHERS = [
    (
        "ended",
        re.compile(
            r"Sending process (?P<pid>\d+) closing signal \w+|Killing subprocess \d+"
            r"|Received \S+ death signal|(?:JOB|STEP) \S+ ON \S+ CANCELLED[^*]*"
            r"|srun: (?:Terminating|Job step aborted|forcing job termination)"
            r"|will restart worker group"
        ),
    ),
    (
        "exit",
        re.compile(
            r"failed \(exitcode: (?P<exit_code>-?\d+)\) local_rank: (?P<local_rank>\d+) "
            r"\(pid: (?P<pid>\d+)\)"
        ),
    ),
    (
        "task_exit",
        re.compile(
            r"srun: error: (?P<host>[\w.-]+): (?:task (?P<task>\d+)|tasks [\d,-]+): "
            r"(?:Exited with exit code (?P<exit_code>\d+)|[A-Z][\w ()]+)"
        ),
    ),
    ("exit", re.compile(r"Worker IP address: (?P<host>\S+) .{0,40}Worker PID: (?P<pid>\d+)")),
    ("task_exit", re.compile(r"srun: error: Node failure on (?P<host>\S+)")),
    (
        "task_exit",
        re.compile(
            r"noticed that process rank (?P<task>\d+) with PID \d+ on node (?P<host>\S+) "
            r"exited on signal (?P<signal>\d+)"
        ),
    ),
    # DeepSpeed prints its last process's command here, whichever has died.
    ("exit", re.compile(r"exits with return code = (?P<exit_code>-?\d+)")),
    (
        "exit",
        re.compile(
            r"Subprocess \S+ \(pid=(?P<pid>\d+)\) crashed with exit code (?P<exit_code>-?\d+)"
        ),
    ),
    # spawn, Lightning, vLLM and mpirun count processes on one node, or not at all.
    (
        "exit",
        re.compile(
            r"(?:Worker proc \S+|RayWorkerProc rank=.{1,80}?) died unexpectedly"
            r"(?: \(exit code: -?\d+\))?"
            r"|one or more processes exited with non-zero status"
            r"|[Pp]rocess \d+ terminated with (?:signal \w+|exit code \d+|the following error)"
            r"|(?:\[rank: \d+\] )?Child process with PID (?P<pid>\d+) "
            r"terminated with code (?P<exit_code>-?\d+)"
        ),
    ),
    ("host_memory", re.compile(r"Detected \d+ oom.kill event[^.]*")),
]
#: The lines of torchrun's closing summary.
HEADING = re.compile(
    r"(?P<first_exit>Root Cause \(first observed failure\))|^(?P<later_exit>Failures:)$"
)
SUMMARY = re.compile(
    r"\b(?:time +: \d{4}-(?P<day>\d\d-\d\d)_(?P<time>\d\d:\d\d:\d\d)|host +: (?P<host>\S+)"
    r"|rank +: (?P<stated_rank>\d+) \(local_rank: (?P<local_rank>\d+)\)"
    r"|exitcode +: (?P<exit_code>-?\d+) \(pid: (?P<pid>\d+)\))"
)

#: Lines that say whose fatal traceback follows: of Ray, a distributed checkpoint, vLLM and SGLang.
RAISERS = [
    re.compile(r"RayTaskError\b.{0,200}?\(pid=(?P<pid>\d+), ip=(?P<host>[^,)]+)"),
    re.compile(
        r"\(RayTrainWorker pid=(?P<pid>\d+)(?:, ip=(?P<host>[^)]+))?\) Error in training function"
    ),
    re.compile(r"\[rank\d+\]: Traceback \(most recent call last\): \(RANK (?P<stated_rank>\d+)\)"),
    # With pipeline stages these numbers are no ranks, but the pid may tell. Replicas repeat ranks.
    re.compile(
        r"^\((?:(?:VllmWorker rank=|Worker_TP)(?P<stated_rank>\d+)(?:_EP\d+)?|Worker(?:_PP\w+)?) "
        r"pid=(?P<pid>\d+)\).{0,100}? WorkerProc (?:hit an exception|failed)"
    ),
    re.compile(
        r"^\[[\d:. -]*TP(?P<stated_rank>\d+)(?: EP\d+)?(?: PID(?P<pid>\d+))?\] "
        r"Scheduler hit an exception"
    ),
]
RAY_WORKER = re.compile(r"ip=(?P<host>[^,)]+), pid=(?P<pid>\d+)\) world_rank=(?P<stated_rank>\d+)")
TRACEBACK = re.compile(r"Traceback \(most recent call last\)")
BOX_CORNER = "╭"
#: A frame that waits for one peer or at a barrier, or that unpickles what peers sent. Gloo's errors
#: say `send` and `recv` of collectives too.
CALL_FRAME = re.compile(
    r'torch/distributed/[\w/]+\.py", line \d+, in '
    r"(?:(?P<op>send|recv|barrier|[a-z]\w+_object(?:_list)?)|_wait_batch_p2p)$"
)
#: What the latter raises when peers were in another call.
UNPICKLING = re.compile(r"EOFError|\w*\.?UnpicklingError")
#: The last line of a traceback, and the errors that count without one.
EXCEPTION = re.compile(r"(?:[A-Za-z_][\w.]*\.)?_?[A-Z]\w*(?:: .*)?$")
ERROR_NAME = re.compile(r"[\w.]*(?:Error|Exception|Interrupt)\b")
DEVICE_ERROR = re.compile(
    r"(?<![\w.])[\w.]*Error: (?:(?:CUDA|HIP) (?:error|out of memory)|NCCL |\[\S*gloo).*"
    r"|Cuda failure \d* ?'out of memory'|\[enforce fail at \S*gloo.*"
    r"|Fatal Python error: (?:Segmentation fault|Bus error|Illegal instruction)"
    r"|(?<=what\(\):  )(?:CUDA|HIP) error.*|Memory access fault by GPU.*"
    r"|torch\.distributed\.Dist\w+Error: .*"
    r"|NET/IB ?: Got completion .*|socketStartConnect: .*failed.*"
    r"|Duplicate GPU detected.*|Error while creating shared memory segment.*"
)
#: The text of an error of gloo that the program caught, faulthandler's alarm, and DeepEP's.
ALARM = re.compile(
    r"\[\S*gloo/transport/\S+\] (?:Timed out|Connection|Read error).*|Timeout \(\d+:[\d:.]+\)!"
    r"|DeepEP [\w ]{0,40}timeout.*"
)
#: A rank's own call, with TORCH_DISTRIBUTED_DEBUG=DETAIL.
FINGERPRINT = re.compile(
    r"mismatch between collectives on ranks\. Rank (?P<member>\d+) is running collective: "
    r"CollectiveFingerPrint\(SequenceNumber=(?P<seq>\d+), ?OpType=(?P<op>\w+)"
    r"(?:, TensorShape=\[(?P<shape>\d{1,12}(?:, \d{1,12}){0,15})\])?"
)
SECRET = re.compile(
    r"(?i)(?:(?<=://)[^/\s@]+(?=@)|(?<=\?)\S+=\S+|(?<=bearer )\S+|\b(?:hf_|sk-|ghp_|AKIA)[\w-]{12,}"
    r"|(?:token|secret|password|passwd|api.?key|access.?key)['\"]? ?[=:] ?\S+)"
)

WORLD_SIZE = re.compile(
    r"(?i)(?<![\w-])(?<!parallel )(?<!local )(?:global.|dist_)?"
    r"world[_ ]size['\"]?[ .=:]+(\d{1,7})\b"
    r"|GLOBAL_RANK: \d+, MEMBER: \d+/(\d{1,7})\b|initialization options: size: (\d{1,7})\b"
)
#: torchtitan's, old and new. The degrees, without those for experts, multiply to the job's size.
MESH = re.compile(
    r"Building (?:\d-D device mesh with \[[^\]]*\], \[(\d{1,7}(?:, \d{1,7}){0,7})\]"
    r"|device mesh with parallelism: ((?:(?:pp|dp_replicate|dp_shard|cp|tp)=\d{1,7}(?:, )?){5}))"
)
OWN_RANK = re.compile(
    r"(?i)(?<![\w-])(?<!local )(?<!node )(?<!parallel )(?:global.)?rank['\"]?[ =:]+(\d{1,7})\b"
)
OWN_HOST = re.compile(r"(?i)(?<![\w-])host(?:name)?[=:] ?([A-Za-z][\w.-]*)")
TORCHRUN_BANNER = re.compile(r"Setting OMP_NUM_THREADS environment variable for each process")
WARNING = re.compile(r"ProcessGroupNCCL\.cpp:\d+\] *(?:\[[^\]]*\] *)?(?P<message>.*)")
COMMUNICATOR = re.compile(
    r"(?<![\w.-])(?P<host>[\w.-]+):(?P<pid>\d+):\d+ \[\d+\] NCCL INFO .{0,60}?"
    r"rank (?P<member>\d+) nranks (?P<world_size>\d+) .*Init COMPLETE"
)

COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|\[(?:\d{1,2};)*\d{1,2}m(?=[(\[ ]|$)|\x00+")
FOLDED = re.compile(r" *\[repeated (\d{1,7})x across cluster\].*")
RANK_PREFIX = re.compile(r"\[rank(\d{1,7})\]:")
#: torchrun's label is a role and the local rank. Scripts often make the role `$(hostname -s):`.
#: A logger's `[module:line]: ` ends in a space.
_ROLE = r"\[(?:[a-z_]+(?<!\[rank)|[\w-]{1,63}[:|](?!\d+\]: (?! )))"
TEE_PREFIX = re.compile(_ROLE + r"(\d{1,2})\]:")
#: With `--role rank`, as torchtitan is launched, torchrun's label has the local rank in the form of
#: PyTorch's prefix. That one is followed by a log's header, or by one space more than the text has.
TEE_ROLE = re.compile(r"(?<=\[)rank(?=\d{1,2}\]:(?!\[?[A-Z](?:\d{3}|[ \]])|\[\d)(?:  ){0,2}\S)")
HEADER_TIME = re.compile(r"\b[EWFI](\d\d?)(\d\d) ?(\d\d:\d\d:\d\d)")
LINE_TIME = re.compile(r"\b\d{4}-(\d\d)-(\d\d)[T ](\d\d:\d\d:\d\d)")
#: One of the labels that launchers and log collectors put before a line.
LABEL = re.compile(
    r"(?: *(?P<task>\d{1,6}):(?: |$)|\[\d+,(?P<mpi_task>\d{1,6})\]<std\w+>:"
    rf"|\[rank(?P<stated_rank>\d{{1,7}})\]: ?|{_ROLE}(?P<local_rank>\d{{1,2}})\]:"
    r"|\([^()]{0,100}?pid=(?P<pid>\d{1,9})(?:, ip=(?P<host>[^)]{1,100}))?\) ?"
    r"|\[pod/(?P<pod>[^/\]]+)/[^\]]+\] "
    r"|(?P<torchrun_host>[\w.-]+):\d+: (?=\[rank\d)"
    r"|(?P<pdsh_host>[a-z][a-z\d.-]*\d[a-z\d.-]*|\d+(?:\.\d+){3}): "
    r"|\[?\d{4}-\d\d-\d\d[T ][\d:.,+Z-]+\]? (?:std\w+ [FP] )?"
    r"|ERROR \d\d-\d\d [\d:]{8} \[?\S+\.py:\d+\] "
    r"|\[\d+\] |[\w.-]+ +\| |\S+ \[std\w+\] )"
)
