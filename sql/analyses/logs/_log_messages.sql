-- summary: `log_events`, with a clock to order them by.
-- scope: run
-- requires: log
-- stored: yes
-- grain: run, trace_id, record_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank of the process that the message is from or about.
-- column: path VARCHAR The log.
-- column: line BIGINT Line number, from 1.
-- column: kind VARCHAR From the watchdog: `timeout`, `counters`, `dump_signal`, `dump_notice`,
--   `teardown`, `stuck_watchdog` or `cut_short`. From a rank: `start`, `communicator`, `alarm`, `warning` or
--   `error`. From a launcher: `launcher`, `ended`, `exit`, `first_exit`, `later_exit`, `task_exit` or
--   `host_memory`.
-- column: process_group VARCHAR The group's name.
-- column: seq BIGINT The call's sequence number.
-- column: op VARCHAR Its operation, spelled as in `dump_entries`.
-- column: message VARCHAR The text, up to 300 characters, with what looks like a secret masked.
-- column: logged_time VARCHAR Its time as `MM-DD HH:MM:SS`: logs have no year or zone.
-- column: attempt INTEGER Which start of the job within its file, from 1. Inferred.
-- column: is_judged BOOLEAN Whether it is of the attempt that `hang_verdicts` is about.
-- column: is_rank_inferred BOOLEAN Whether the place in the group stands in for the rank, as
--   PyTorch 2.1 prints no other.
-- column: host VARCHAR Host, pod or address, where the line has one.
-- column: member INTEGER The rank's place in the group.
-- column: group_description VARCHAR Such as `default_pg`.
-- column: local_group_id BIGINT The group's number on this rank only.
-- column: input_elements BIGINT The call's `NumelIn`.
-- column: output_elements BIGINT Its `NumelOut`.
-- column: waited_ns BIGINT How long it ran before it timed out.
-- column: last_enqueued BIGINT The group's last call enqueued; 0 for none.
-- column: last_completed BIGINT Its last call completed; 0 for none.
-- column: world_size INTEGER The stated number of ranks.
-- column: exit_code INTEGER Exit status; negative for a signal.
-- column: is_uncaught BOOLEAN For an error, whether it was printed as the one that ends its
--   process.
-- column: repeats INTEGER How many lines Ray folded into this one.
-- column: task INTEGER Slurm's or MPI's label.
-- column: local_rank INTEGER Its number on its node, where torchrun says.
-- column: clock_s BIGINT `logged_time` in seconds, which compare within the run.
-- column: trace_id VARCHAR The log's row in `sources`.
-- column: record_id BIGINT Position among the log's messages, from 0.
WITH messages AS MATERIALIZED (FROM _judged_attempts),

named AS (
    SELECT
        run, trace_id, attempt, rank, member, seq,
        min(process_group) AS process_group,
        min(group_description) AS group_description,
        min(local_group_id) AS local_group_id
    FROM messages
    WHERE kind IN ('counters', 'teardown')
    GROUP BY ALL
    HAVING count(DISTINCT process_group) <= 1 AND count(DISTINCT local_group_id) <= 1
)

SELECT
    run, rank, path, line, kind,
    coalesce(m.process_group, named.process_group) AS process_group,
    seq,
    if(_is_numbered_alone(op), lower(op), coalesce(_operation(op), lower(op))) AS op,
    message, logged_time, attempt, is_judged, is_rank_inferred, host, member,
    coalesce(m.group_description, named.group_description) AS group_description,
    coalesce(m.local_group_id, named.local_group_id) AS local_group_id,
    input_elements, output_elements, waited_ns,
    if(m.last_enqueued < 0, 0, m.last_enqueued) AS last_enqueued,
    -- PyTorch 2.3 can print a counter that it never set.
    CASE WHEN m.last_completed <= m.last_enqueued THEN greatest(m.last_completed, 0) END AS last_completed,
    world_size, exit_code, is_uncaught, repeats, task, local_rank,
    second AS clock_s,
    trace_id, record_id
FROM messages AS m
LEFT JOIN named USING (run, trace_id, attempt, rank, member, seq)
ORDER BY run, path, record_id;
