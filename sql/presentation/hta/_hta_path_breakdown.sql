-- summary: `_hta_path` in HTA's columns.
SELECT
    run,
    event_id::DOUBLE AS event_idx,
    (end_ns - start_ns) / 1000 AS duration,
    type,
    _hta_short_name(name) AS s_name,
    category AS cat,
    pid, tid,
    if(event_id IS NULL, NULL, coalesce(p.stream, -1))::DOUBLE AS stream,
    event_id::DOUBLE AS "index",
    bound_by
FROM _hta_path AS p
ORDER BY run, start_ns;
