-- summary: What to do next after each verdict.
CREATE MACRO _hang_advice(verdict, cause, are_members_unknown, has_only_logs, is_decided, is_timed, lacks_dump_signal) AS
    CASE
        WHEN cause = 'out_of_memory'
            THEN 'Use less memory there; a memory snapshot shows what holds it.'
        WHEN cause = 'host_memory' THEN 'That is the host''s memory, not the GPU''s. Load less at once, or use fewer workers for data.'
        WHEN cause = 'setup' THEN 'Give each rank a GPU of its own (LOCAL_RANK, CUDA_VISIBLE_DEVICES), and its container room in /dev/shm.'
        WHEN cause = 'assertion'
            THEN 'A kernel met bad input, usually a token or label out of range. The line with "Assertion" before the error '
            || 'says which, and CUDA_LAUNCH_BLOCKING=1 finds the call.'
        WHEN cause = 'impossible_size'
            THEN 'No tensor is that large. Such a size usually comes from a collective in which ranks made '
            || 'different calls, so this rank need not be the one that differs.'
        WHEN cause = 'ecc' THEN 'That is a fault of the hardware. Drain the host, and check dmesg for Xid errors.'
        WHEN cause = 'link' THEN 'Check dmesg on that host for Xid errors. If there are none, NCCL_DEBUG=INFO says more.'
        WHEN cause = 'device'
            THEN 'Check dmesg on that host for Xid errors. If there are none, CUDA_LAUNCH_BLOCKING=1 finds the kernel.'
        WHEN cause = 'signal'
            THEN 'Check dmesg on that host. SIGKILL is often for want of host memory; for any other signal, '
            || 'PYTHONFAULTHANDLER=1 prints the stack.'
        WHEN cause = 'exit'
            THEN 'Read the log around the line quoted. If the rank''s output went elsewhere (--redirects, --local-ranks-filter), '
            || 'read that: one that gave up waiting for another exits too.'
        WHEN verdict = 'crashed_rank' THEN 'Read the log around the line quoted.'
        WHEN verdict = 'undetermined' AND has_only_logs THEN NULL
        WHEN verdict = 'undetermined'
            THEN 'Read the suspects'' logs. If the job still runs, take their Python stacks (py-spy dump), and dump every rank again.'
        WHEN verdict = 'stuck_in_call'
            THEN 'Its host is held inside NCCL, not in your code: take its native stack (py-spy dump --native), '
            || 'and set NCCL_DEBUG=INFO.'
        WHEN verdict = 'all_arrived' AND has_only_logs
            THEN if(are_members_unknown, 'No line gives the job''s size, so check first that no log is missing. ', '')
            || 'Suspect the network, a GPU, or a difference that is not printed, such as a data type.'
        WHEN verdict = 'missing_dump' AND has_only_logs
            THEN 'A silent rank is stuck in its own code, or dead: read its last lines, and check its host.'
        WHEN verdict = 'all_arrived' AND are_members_unknown
            THEN 'No dump lists the members, so a rank whose dump is missing may be at fault. '
            || 'Check that every dump is here before you suspect the network.'
        WHEN verdict = 'missing_rank' AND NOT is_decided AND NOT has_only_logs
            THEN 'Read the last lines of the suspects'' logs. If some finished early, they had fewer batches: '
            || 'give all as many, or use DDP''s join().'
        WHEN verdict = 'missing_rank'
            THEN 'It is stuck or slow outside recorded communication, or ran out of batches: look at its log, '
            || 'its data loader and its Python stack (py-spy dump).'
        WHEN verdict = 'stalled_device'
            THEN 'Check that GPU and its links (dmesg for Xid errors, nvidia-smi, ibstat), and drain the host if it recurs.'
        WHEN verdict = 'missing_dump'
            THEN if(
                lacks_dump_signal, 'With this PyTorch only a rank whose call fails writes a dump, so it may be stuck in its own code, or dead',
                'A rank that crashed or was killed writes no dump'
            ) || ': read its log, and check its host. If it only waited too, suspect the network or the order of calls.'
        WHEN verdict = 'all_arrived'
            THEN 'Unless the job was still running when it was dumped, suspect the network or a GPU.'
            || if(is_timed OR lacks_dump_signal, '', ' TORCH_NCCL_ENABLE_TIMING=1 would show whose kernel never started.')
        WHEN verdict = 'circular_wait' THEN 'Make every rank use its groups in the same order.'
        ELSE 'Look for a branch or a shape that depends on the rank or on its data.'
    END;

-- These names work from PyTorch 2.5 on; those that start with TORCH_FR do nothing before 2.8.
CREATE MACRO _recorder_advice() AS
    'Dumps would tell more: set TORCH_NCCL_TRACE_BUFFER_SIZE=2000, TORCH_NCCL_DUMP_ON_TIMEOUT=1 and '
    || 'TORCH_NCCL_DEBUG_INFO_TEMP_FILE=/shared/dumps/rank_.';
