-- summary: For each execution trace, the trace and method that it links by, or why there is none.
-- scope: rank
-- requires: execution
-- stored: yes
-- grain: run, execution_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: execution_id VARCHAR The execution trace.
-- column: path VARCHAR The file.
-- column: nodes BIGINT Its operators.
-- column: trace_id VARCHAR The recording.
-- column: preference INTEGER The method of pairing; the lowest is best.
-- column: method VARCHAR As in `execution_coverage`.
-- column: evidence VARCHAR Why, in words.
WITH executions AS (
    SELECT
        run, rank, trace_id AS execution_id, path, pid,
        count(*) FILTER (NOT _is_execution_root(name)) AS nodes,
        row_number() OVER (PARTITION BY run, rank ORDER BY min(node_id) FILTER (rf_id > 0), path) AS nth
    FROM execution_nodes
    INNER JOIN sources USING (run, rank, trace_id)
    GROUP BY run, rank, trace_id, path, pid
),

traces AS (
    SELECT
        run, rank, trace_id, s.pid, s.path, count(*) AS spans,
        row_number() OVER (PARTITION BY run, rank ORDER BY s.start_ns) AS nth
    FROM events AS e
    INNER JOIN sources AS s USING (run, rank, trace_id)
    WHERE category IN ('cpu_op', 'user_annotation')
    GROUP BY run, rank, trace_id, s.pid, s.path, s.start_ns
),

tried AS (
    SELECT execution_id, trace_id, preference, count(*) AS hits, count(*) FILTER (do_names_agree) AS agreed
    FROM _link_candidates
    GROUP BY ALL
),

-- Two runs of one program agree in every name, so the process must be the same as well.
judged AS (
    SELECT
        e.run, e.rank, e.execution_id, e.path, e.nodes, t.trace_id, preference, agreed,
        abs(e.nth - t.nth) AS distance,
        coalesce(
            coalesce(e.pid = t.pid, true) AND agreed >= 0.98 * hits
            AND 2 * agreed >= least(e.nodes, t.spans),
            false
        ) AS is_accepted,
        CASE
            WHEN t.trace_id IS NULL THEN 'Its rank has no profiler trace with operators.'
            WHEN e.pid <> t.pid
                THEN format('It is of process {}, but {} is of process {}.', e.pid, t.path, t.pid)
            ELSE format('It has {} operators and {} has {}. ', e.nodes, t.path, t.spans) || coalesce(
                string_agg(format(
                    'By {}, {} of {} pairs have equal names.',
                    ['record function id', 'external id', 'thread order'][preference], agreed, hits
                ), ' ' ORDER BY preference) OVER (PARTITION BY e.execution_id, t.trace_id),
                'No ids match.'
            )
        END AS evidence
    FROM executions AS e
    LEFT JOIN traces AS t USING (run, rank)
    LEFT JOIN tried ON e.execution_id = tried.execution_id AND t.trace_id = tried.trace_id
)

SELECT DISTINCT ON (execution_id)
    run, rank, execution_id, path, nodes,
    if(is_accepted, trace_id, NULL) AS trace_id,
    if(is_accepted, preference, NULL) AS preference,
    if(is_accepted, ['record_function_id', 'external_id', 'thread_order'][preference], NULL) AS method,
    evidence || if(is_accepted, '', ' The two were not recorded together: record both in one run.')
        AS evidence
FROM judged
ORDER BY execution_id, is_accepted DESC, preference, agreed DESC, distance;
