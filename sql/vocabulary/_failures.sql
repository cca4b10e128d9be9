-- summary: What the messages of a log mean.
-- A path can hold any word. Only that of a C++ source says which library speaks.
CREATE MACRO _without_paths(message) AS
    array_to_string(list_filter(
        string_split(message, ' '), lambda word: NOT contains(word, '/') OR regexp_matches(word, '\.(cc|cpp|h|hpp|cu)\b')
    ), ' ');

-- These tell of no lost peer, whatever key or file they name.
CREATE MACRO _is_program_error(message) AS
    regexp_matches(
        message,
        '^(Key|Index|Attribute|Name|Type|Import|ModuleNotFound|FileNotFound|Permission|ZeroDivision)Error\b'
        || '|\[Errno \d+\] [^:]*: ''/'
    );

CREATE MACRO _tells_of_missing_file(message) AS starts_with(message, 'FileNotFound');

-- Time-outs that a peer's delay causes, in other words: of HCCL's kernels, and of DeepEP.
CREATE MACRO _gives_up_on_a_peer(message) AS
    regexp_matches(message, 'error code( is |:)50704[68]|DeepEP.*timeout');

-- What a kernel that aborts leaves, as DeepEP's do when they tire of waiting.
CREATE MACRO _tells_of_trap(message) AS contains(message, 'unspecified launch failure');

-- `peer` is what a rank sees of another's failure; `ended` is a rank or launcher told to stop.
CREATE MACRO _failure_kind(message) AS
    CASE
        WHEN _is_program_error(message) THEN 'exception'
        WHEN regexp_matches(message, 'no GPUs found|Duplicate GPU detected|creating shared memory segment') THEN 'setup'
        WHEN regexp_matches(message, '(?i)\bECC\b|uncorrectable (ECC|memory)') THEN 'ecc'
        WHEN contains(message, 'allocate more than 1EB') THEN 'impossible_size'
        WHEN regexp_matches(message, 'DefaultCPUAllocator|^MemoryError|_ArrayMemoryError|node running low on memory') THEN 'host_memory'
        WHEN regexp_matches(message, '(?i)OutOfMemory|out of memory|allocate memory|ALLOC_FAILED')
            THEN 'out_of_memory'
        WHEN regexp_matches(
            message,
            'SignalException|ChildFailedError|KeyboardInterrupt|SystemExit'
            -- A launcher's child is a Python program, and a rank's is a compiler or a tool.
            || '|CalledProcessError: Command [^ ]*(python[\d.]*|torchrun|deepspeed|accelerate|srun|mpirun)[ '']'
            || '|Process(Raised|Exited)Exception|CancelledError|killed by signal: Terminated|^RuntimeError: cancelled$'
        ) THEN 'ended'
        WHEN contains(message, 'device-side assert') THEN 'assertion'
        WHEN contains(message, 'the launch timed out') THEN 'device'
        -- These are the rank's own, unless a peer's end brought them about.
        WHEN regexp_matches(message, 'uncorrectable NVLink|(NCCL [Ee]rror|nccl hit async error).*(unhandled cuda error|invalid argument)') THEN 'link'
        -- Python's pipes lead to a process's helpers, and seldom to a peer.
        WHEN regexp_matches(message, '^(BrokenPipeError\b|EOFError$)') THEN 'connection'
        WHEN _gives_up_on_a_peer(message) OR _tells_of_other_path(message) THEN 'peer'
        WHEN regexp_matches(
            _without_paths(message),
            '(?i)[nrxh]ccl|gloo|Dist\w*Error|Rendezvous|TCPStore|\bc10d\b|monitored.?barrier|peer GPU|nvlink'
            || '|Broken.?pipe|Actor\w*Error|WorkerCrashed|EngineDead|failed to recv|remote process'
            || '|across all ranks|mismatch between collectives|CheckpointException|NET/IB|socketStartConnect'
        ) THEN 'peer'
        -- PyTorch reports a lost peer as a RuntimeError. Other connections are the rank's own.
        WHEN regexp_matches(_without_paths(message), '(?i)Connection.?(reset|closed|refused|aborted|error)|socket|time.?out|timed out')
            THEN if(regexp_matches(message, '^(RuntimeError|torch\.)') AND NOT contains(message, 'DataLoader'), 'peer', 'connection')
        WHEN regexp_matches(message, '(CUDA|HIP|Triton) [Ee]rror|CUBLAS_STATUS|CUDNN_STATUS|Memory access fault') THEN 'device'
        WHEN starts_with(message, 'Fatal Python error') THEN 'signal'
        ELSE 'exception'
    END;

-- No failure of a peer brings these about.
CREATE MACRO _is_own_cause(cause) AS cause IN ('ecc', 'out_of_memory', 'host_memory', 'setup');

-- What times out without a word of a connection, such as storage, is no peer.
CREATE MACRO _may_be_of_a_peer(message) AS
    CASE _failure_kind(message)
        WHEN 'peer' THEN true
        WHEN 'connection' THEN regexp_matches(message, '(?i)connection|socket|pipe|^EOFError')
        WHEN 'link' THEN true
        ELSE false
    END;

-- A call that failed so leaves its group broken, even if the program catches the error.
CREATE MACRO _is_from_gloo(message) AS contains(message, 'gloo/transport');

CREATE MACRO _is_closed_by_peer(message) AS regexp_matches(message, '(?i)(closed|reset) by (remote )?peer');

-- Gloo aborts a rank that is sent more than it asked for, and the line does not say whose it is.
CREATE MACRO _tells_of_mismatch(message) AS contains(message, 'op.preamble.length <= op.nbytes');

-- With TORCH_DISTRIBUTED_DEBUG=DETAIL, each rank compares its call with its peers' before making it.
CREATE MACRO _is_compared_call(message) AS contains(message, 'mismatch between collectives');

CREATE MACRO _tells_of_other_model(message) AS regexp_matches(message, 'DDP expects same model|params\[\d+\] in this process');

-- ZeRO-3, FSDP and Accelerate compare ranks, and the one that raises this need not be the one that differs.
CREATE MACRO _tells_of_other_path(message) AS
    regexp_matches(message, 'disagreement between rank0|order differs across ranks|shapes across devices must');

CREATE MACRO _compared_dtype(message) AS nullif(regexp_extract(message, 'TensorDtypes=\[?(\w+)[ ,\]]', 1), '');

CREATE MACRO _tells_of_network(message) AS
    regexp_matches(message, 'NET/IB|socketStartConnect|there was a network error');

-- Ranks that could not find each other as they started.
CREATE MACRO _fails_to_connect(kind, message) AS
    kind = 'error'
    AND regexp_matches(message, 'connectFullMesh|socketStartConnect|server socket has failed|waiting for clients|RendezvousTimeoutError');

CREATE MACRO _tells_of_nvlink(message) AS contains(message, 'over nvlink');

CREATE MACRO _tells_of_lost_node(message) AS contains(message, 'Node failure');

-- The rank whose time-out set off a dump signal.
CREATE MACRO _signalling_rank(message) AS
    try_cast(regexp_extract(message, '^Received a .*? from +rank (\d+)', 1) AS INTEGER);

-- Those that a monitored barrier missed. They are places in its group, which is usually the world.
CREATE MACRO _missed_ranks(message) AS
    try_cast(regexp_extract_all(regexp_extract(message, 'Ranks? ([\d, ]+) failed to pass', 1), '\d+') AS INTEGER[]);

CREATE MACRO _tells_of_time_out(message) AS
    regexp_matches(message, '(?i)timed out|wait timeout|failed to pass monitored') OR _gives_up_on_a_peer(message);

-- A time-out over gloo, or in the store while a group is made.
CREATE MACRO _ends_a_wait(message) AS (_is_from_gloo(message) OR contains(message, 'DistStoreError')) AND _tells_of_time_out(message);

-- Signals that nobody sends to end a job in good order. The watchdog's own is SIGABRT.
CREATE MACRO _crash_signal(exit_code, message) AS
    CASE
        WHEN exit_code IN (-9, 137) OR regexp_matches(message, ': (Killed|Out Of Memory)') THEN 'SIGKILL'
        WHEN exit_code IN (-11, 139) OR contains(message, ': Segmentation fault') THEN 'SIGSEGV'
        WHEN exit_code IN (-7, 135) OR contains(message, ': Bus error') THEN 'SIGBUS'
        WHEN exit_code IN (-4, 132) OR contains(message, ': Illegal instruction') THEN 'SIGILL'
        WHEN exit_code IN (-8, 136) OR contains(message, ': Floating point') THEN 'SIGFPE'
    END;

CREATE MACRO _is_from_watchdog(kind) AS
    kind IN ('timeout', 'counters', 'dump_signal', 'dump_notice', 'teardown', 'stuck_watchdog', 'cut_short');

CREATE MACRO _is_exit(kind) AS kind IN ('exit', 'first_exit', 'task_exit');

-- An error or a death that no peer brought about.
CREATE MACRO _is_own_failure(kind, exit_code, message) AS
    if(kind = 'error', _failure_kind(message) NOT IN ('peer', 'ended'), _is_exit(kind) AND _crash_signal(exit_code, message) IS NOT NULL);

-- Above these, a shell reports a signal.
CREATE MACRO _is_failure_status(exit_code) AS exit_code BETWEEN 1 AND 128;

-- Being told to stop, with SIGINT or SIGTERM, is no failure of the job's own.
CREATE MACRO _tells_of_death(kind, exit_code, message) AS
    (_is_exit(kind) AND exit_code NOT IN (0, -2, -15, 130, 143)) OR _tells_of_mismatch(message);

-- Lightning and spawn report a process by its number on their own node.
CREATE MACRO _numbers_by_node(message) AS regexp_matches(message, '(?i)\brank: \d|process \d+ term');

CREATE MACRO _is_opening_line(kind) AS kind IN ('start', 'communicator');

-- The scheduler's order to stop, rather than torchrun's answer to a rank's exit.
CREATE MACRO _is_cancellation(kind, message) AS
    kind = 'ended' AND regexp_matches(message, 'CANCELLED|death signal|srun: ');

-- A time limit, a preemption or a failed node. Any other cancellation may answer a rank's exit.
CREATE MACRO _is_by_scheduler(message) AS regexp_matches(message, 'CANCELLED.* DUE TO');

-- The least time that can lie between a moment and a later line. Logs give no zone, and zones differ by quarters of an hour.
CREATE MACRO _least_seconds_since(at_ns, logged_s) AS
    ((logged_s + _log_clock_seconds() - at_ns // 1000000000) % 900 + 900) % 900 - _log_clock_seconds();

-- The watchdog numbers these for each rank alone, and does not print their peers.
CREATE MACRO _is_numbered_alone(op) AS lower(op) IN ('send', 'recv', 'recvanysource', 'coalesced');

-- No job is larger, so a larger number in a log counts something else.
CREATE MACRO _most_ranks() AS 262144;
