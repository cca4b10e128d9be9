-- summary: A call site that piles up tensors, where steps cannot show it: after the last one, too seldom, or
--   while older tensors of that size are freed.
-- scope: run
-- requires: snapshot
-- grain: run, code, title
WITH sites AS (
    SELECT
        run, rank, trace_id, device, call_site,
        count(*) AS tensors,
        count(*) FILTER (born_id >= 0) AS made,
        sum(size_bytes) AS held_bytes,
        held_bytes / any_value(peak_allocated_bytes) AS peak_frac,
        min(born_id) AS first_id,
        max(born_id) AS last_id
    FROM _lifetimes
    INNER JOIN _fullest_snapshots USING (run, rank, trace_id, device)
    SEMI JOIN (FROM _snapshot_stacks WHERE part IS DISTINCT FROM 'optimizer') USING (trace_id, stack_id)
    ANTI JOIN memory_growth_v1 USING (run, rank, device, call_site)
    GROUP BY ALL
    HAVING count(died_id) = 0 AND tensors >= 10 AND peak_frac >= 0.2
),

piling AS (
    SELECT *, _sorted_set(list(rank) OVER (PARTITION BY run, call_site)) AS ranks
    FROM sites AS s
    -- State is made in the first steps, or all at once, as by copying a model, or steps follow that add none.
    WHERE 2 <= (
        SELECT count(*) FROM _snapshot_steps WHERE trace_id = s.trace_id AND device = s.device AND record_id < last_id
    ) AND made <= 2 * (
        SELECT count(*) FROM _lifetimes WHERE trace_id = s.trace_id AND device = s.device AND died_id BETWEEN first_id AND last_id
    ) AND (first_id < 0 OR 1 >= (
        SELECT count(*) FROM _snapshot_steps WHERE trace_id = s.trace_id AND device = s.device AND record_id > last_id
    ))
)

SELECT DISTINCT ON (run)
    run, 'data_gap' AS code, 'note' AS severity,
    _short_site(call_site) || ' holds ' || tensors || ' tensors, ' || _percent_text(peak_frac) || ' of the peak, and goes on making '
    || 'more. None is seen to be freed, but the history cannot tell a leak from a long queue or a cache' AS title,
    ranks,
    'Look for what keeps them, as a list of an evaluation''s outputs would. Or dump three snapshots, far apart, into one folder.' AS advice,
    _evidence('memory_holders', run, 'ORDER BY held_bytes DESC') AS evidence_sql
FROM piling
ORDER BY run, held_bytes DESC, rank, call_site;
