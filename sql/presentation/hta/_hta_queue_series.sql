-- summary: `queue_length_series` in HTA's columns.
SELECT
    run, rank,
    event_id AS "index",
    (at_ns - origin_ns) / 1000 AS ts,
    device AS pid,
    coalesce(q.stream, -1) AS tid,
    coalesce(q.stream, -1) AS stream,
    length::BIGINT AS queue_length
FROM queue_length_series_v1 AS q
INNER JOIN _hta_origin USING (run)
WHERE _in_steps(step)
ORDER BY run, rank, device, q.stream, at_ns, change DESC, event_id;
