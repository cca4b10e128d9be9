-- summary: What a line of the logs suggests, though it convicts no rank.
-- scope: run
-- requires: log
-- grain: run
-- column: run VARCHAR Run name.
-- column: log_hint VARCHAR In words.
SELECT DISTINCT ON (run)
    run,
    CASE
        WHEN _tells_of_mismatch(message)
            THEN 'Gloo aborted a rank that got more data than it expected, so ranks made different calls or passed '
            || 'different sizes. The rank that aborted need not be the one that differs.'
        WHEN _is_compared_call(message) THEN 'PyTorch found that ranks made different calls. Its message has each one''s.'
        WHEN _tells_of_other_model(message) THEN 'DDP found that ranks built different models. Its message says which.'
        WHEN _tells_of_other_path(message)
            THEN 'Ranks were found to run other modules, or to pass other shapes: ' || quotation
        WHEN _tells_of_nvlink(message)
            THEN 'Unless a peer had died, that is a fault of a GPU or of NVLink. Check dmesg for Xid errors: ' || quotation
        WHEN _is_by_scheduler(message) THEN 'The scheduler ended the job: ' || quotation
        WHEN kind = 'exit' AND rank IS NULL AND _crash_signal(exit_code, message) IS NOT NULL
            THEN 'A process died of ' || _crash_signal(exit_code, message) || ', and its launcher gives no global rank: ' || quotation
        WHEN _tells_of_network(message)
            THEN 'NCCL could not reach a peer. If none had died, check the network and NCCL_SOCKET_IFNAME: ' || quotation
    END AS log_hint
FROM _judged_log
WHERE log_hint IS NOT NULL
ORDER BY run, kind = 'ended', path, record_id;
