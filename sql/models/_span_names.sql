-- summary: The names of each trace's spans, so that a pattern is tested once for a name and not for
--   each event. DuckDB would move such a test below a DISTINCT in the same query.
-- scope: rank
-- requires: trace
-- stored: yes
-- grain: run, trace_id, category, name
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: category VARCHAR As in `events`.
-- column: name VARCHAR Name as recorded.
-- column: start_ns BIGINT The first one's start.
-- column: end_ns BIGINT The last one's end.
-- column: spans BIGINT How many there are.
-- column: total_ns DOUBLE The sum of their lengths.
SELECT
    run, rank, trace_id, category, name, min(start_ns) AS start_ns, max(end_ns) AS end_ns, count(*) AS spans,
    sum(n.end_ns - n.start_ns)::DOUBLE AS total_ns
FROM (
    SELECT run, rank, trace_id, category, name, start_ns, end_ns
    FROM events
    WHERE phase = 'X' AND end_ns IS NOT NULL
    UNION ALL
    SELECT run, rank, trace_id, category, name, start_ns, end_ns FROM _xla_markers
) AS n
GROUP BY run, rank, trace_id, category, name;
