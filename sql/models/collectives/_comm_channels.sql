-- summary: Communication events sorted into channels: sequences that should be the same on every
--   rank that takes part. The rank with the most events is a channel's reference.
-- scope: run
-- requires: rows of _comm_events
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: capture INTEGER Capture.
-- column: start_ns BIGINT Start.
-- column: end_ns BIGINT End.
-- column: op VARCHAR Operation, such as `all_reduce`.
-- column: clock BIGINT Shared by the traces of one Nsight export, which have one clock.
-- column: is_on_host BOOLEAN Whether it is a gloo call.
-- column: is_group_unknown BOOLEAN Whether the trace names no group, and the rank has several.
-- column: is_p2p BOOLEAN Whether it is a send or receive.
-- column: seq_number BIGINT The recorded sequence number of a collective.
-- column: channel BIGINT A number for the sequence that it is part of.
-- column: signature BIGINT A number for its operation and size.
-- column: launch_step BIGINT Its step, where that is sure to be the same on every rank.
-- column: events BIGINT Calls of this rank in the channel.
-- column: reference_id VARCHAR The trace with the most calls in the channel.
-- column: nth BIGINT Its place in the sequence, from 1.
WITH stepped AS (SELECT DISTINCT trace_id FROM _step_spans WHERE source = 'profiler_step'),

-- Gloo's sizes come from shapes, which perhaps only some ranks recorded.
unsized AS (SELECT run FROM _comm_events WHERE is_on_host GROUP BY run, trace_id HAVING count(size_bytes) = 0),

-- Where only a few ranks call from another thread, the rest make those calls from their main one.
backgrounds AS (
    SELECT run, 2 * count(DISTINCT rank) FILTER (is_background) > count(DISTINCT rank) AS has_background FROM _comm_events GROUP BY run
),

keyed AS (
    SELECT
        c.run, c.rank, c.trace_id, c.event_id, t.capture, c.start_ns, c.end_ns, c.op,
        if(_has_one_clock_per_file(t.format), (hash(t.path) >> 1)::BIGINT, NULL) AS clock,
        c.is_on_host, c.is_group_unknown, c.activity_id, c.place,
        c.op IN ('send', 'recv') AS is_p2p,
        if(is_p2p, NULL, c.seq) AS seq_number,
        (hash(t.capture, c.is_on_host, seq_number IS NULL, CASE
            WHEN is_p2p THEN hash(
                if(c.is_on_host, NULL, c.process_group), if(c.op = 'send', [c.rank, p.peer], [p.peer, c.rank])
            )
            WHEN c.is_group_stated THEN hash(c.process_group, c.first_member)
            -- They fall among the job's own calls differently on each rank.
            WHEN c.is_background AND has_background THEN hash('background')
            -- In a graph's replay it runs on any stream.
            WHEN c.is_library THEN hash(c.op)
            -- Each communicator has a stream of its own, made in the same order on every rank.
            ELSE hash(dense_rank() OVER (
                PARTITION BY c.trace_id, c.is_group_stated OR is_p2p OR c.is_library, c.is_on_host ORDER BY c.stream
            ))
        END) >> 1)::BIGINT AS channel,
        -- The sizes of an all-to-all differ between ranks.
        (hash(
            if(is_p2p, '', if(c.op = 'other', c.name, c.op)),
            if(
                c.op IN ('all_to_all', 'send_recv', 'gather', 'scatter') OR (c.is_on_host AND c.run IN (FROM unsized)),
                NULL, c.size_bytes
            )
        ) >> 1)::BIGINT AS signature,
        -- Launches are in step with the program; a kernel without one may belong to any step.
        if(stepped.trace_id IS NOT NULL AND c.is_launched AND NOT (c.is_background AND has_background), c.step, NULL) AS launch_step
    FROM _comm_events AS c
    INNER JOIN traces_v1 AS t USING (trace_id)
    INNER JOIN backgrounds AS b ON c.run = b.run
    LEFT JOIN stepped USING (trace_id)
    LEFT JOIN _comm_peers AS p USING (trace_id, event_id)
    ANTI JOIN _pipeline_exchanges USING (trace_id, event_id)
    WHERE c.op NOT IN ('send', 'recv') OR p.peer IS NOT NULL
),

sides AS (
    SELECT
        channel, trace_id,
        count(*) AS events,
        arg_min(trace_id, (-count(*), min(rank))) OVER (PARTITION BY channel) AS reference_id
    FROM keyed
    GROUP BY channel, trace_id
)

SELECT
    keyed.* EXCLUDE (activity_id, place), events, reference_id,
    row_number() OVER (PARTITION BY channel, trace_id, seq_number ORDER BY start_ns, activity_id, place) AS nth
FROM keyed
INNER JOIN sides USING (channel, trace_id);
