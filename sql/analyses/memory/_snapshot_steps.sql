-- summary: The allocations with which steps begin in a snapshot's history, all at one place in the loop.
-- scope: rank
-- requires: snapshot
-- stored: yes
-- grain: run, trace_id, device, point
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: device INTEGER GPU index on that rank's host.
-- column: point BIGINT Order, from 1.
-- column: record_id BIGINT The allocation.
-- column: is_inferred BOOLEAN Whether it comes from stacks, and not from annotations.
WITH made AS MATERIALIZED (
    SELECT
        l.run, l.rank, trace_id, device, born_id AS record_id, born_ns, died_id, stack_id,
        if(stack_id IS NULL, 'backward', s.part) AS part,
        lag(if(stack_id IS NULL, 'backward', s.part)) OVER (PARTITION BY trace_id, device ORDER BY born_id) AS part_before
    FROM _lifetimes AS l
    LEFT JOIN _snapshot_stacks AS s USING (trace_id, stack_id)
    WHERE born_id >= 0
),

-- Several optimizers step at different places in the loop, so the first to do so is followed.
marks AS (
    SELECT trace_id, if(_is_profiler_step(name), 1, 2) AS sign, if(sign = 1, start_ns, end_ns + 1) AS at_ns
    FROM _snapshot_spans
    WHERE _is_profiler_step(name) OR _is_optimizer_label(name)
    QUALIFY sign = 1 OR name = first(name) OVER (PARTITION BY trace_id, sign ORDER BY record_id)
),

-- With no backward pass, a step begins as the model is first called, or else with the rarest temporary.
repeated AS (
    SELECT DISTINCT ON (trace_id, device) trace_id, device, stack_id
    FROM made
    WHERE part IS DISTINCT FROM 'backward'
    GROUP BY trace_id, device, stack_id, part
    HAVING part = 'module' OR count(died_id) >= 3
    ORDER BY trace_id, device, part IS DISTINCT FROM 'module', if(part = 'module', 0, count(*)), min(record_id)
),

guesses AS (SELECT trace_id, device, record_id FROM made SEMI JOIN repeated USING (trace_id, device, stack_id)),

-- Layers repeat too, but keep what they allocate. A step gives most of it back. What is freed at the
-- end of the history must not decide this, so each repeat has one vote.
cycles AS (
    SELECT trace_id, device
    FROM (
        SELECT
            l.trace_id, l.device,
            arg_min(allocated_bytes - change_bytes, event_id) AS first_bytes,
            arg_max(allocated_bytes, event_id) AS last_bytes,
            max(allocated_bytes) AS most_bytes
        FROM _snapshot_levels AS l
        ASOF INNER JOIN guesses AS g ON l.trace_id = g.trace_id AND l.device = g.device AND l.event_id >= g.record_id
        GROUP BY l.trace_id, l.device, g.record_id
    )
    GROUP BY ALL
    HAVING 2 * count(*) FILTER (2 * (last_bytes - first_bytes) < most_bytes - first_bytes) > count(*)
),

candidates AS (
    SELECT DISTINCT m.trace_id, m.device, m.record_id, k.sign
    FROM (SELECT * FROM marks INNER JOIN (SELECT DISTINCT trace_id, device FROM made) USING (trace_id)) AS k
    ASOF INNER JOIN (SELECT trace_id, device, born_ns, min(record_id) AS record_id FROM made GROUP BY ALL) AS m
        ON k.trace_id = m.trace_id AND k.device = m.device AND k.at_ns <= m.born_ns
    -- Annotations can be older than the history, which then starts anywhere in a step.
    WHERE (m.trace_id, m.record_id) NOT IN (SELECT trace_id, min(record_id) FROM made GROUP BY trace_id, device)
    UNION ALL
    SELECT trace_id, device, record_id, if(part_before = 'optimizer', 3, 4)
    FROM made
    WHERE part_before IN ('optimizer', 'backward') AND part IS DISTINCT FROM part_before
    UNION ALL
    SELECT *, 5 FROM guesses SEMI JOIN cycles USING (trace_id, device)
),

-- Optimizers of one class share a name. The call of the model that follows tells them apart.
followed AS (
    SELECT c.*, m.stack_id, row_number() OVER (PARTITION BY c.trace_id, c.device, sign ORDER BY c.record_id) AS nth
    FROM candidates AS c
    ASOF LEFT JOIN (FROM made WHERE part = 'module') AS m ON c.trace_id = m.trace_id AND c.device = m.device AND c.record_id <= m.record_id
),

places AS (
    SELECT
        trace_id, device, sign, list(record_id) AS record_ids,
        count(*) >= 3 AND min(spacing) = max(spacing) AND min(spacing) BETWEEN 2 AND 8
        AND count(*) * min(spacing) >= 0.75 * sum(count(*)) OVER (PARTITION BY trace_id, device, sign) AS takes_turns
    FROM (SELECT *, nth - lag(nth) OVER (PARTITION BY trace_id, device, sign, stack_id ORDER BY nth) AS spacing FROM followed)
    GROUP BY trace_id, device, sign, stack_id
),

placed AS (
    SELECT trace_id, device, sign, unnest(record_ids) AS record_id
    FROM places
    WINDOW own AS (PARTITION BY trace_id, device, sign)
    QUALIFY sign = 1 OR NOT bool_or(takes_turns) OVER own OR row_number() OVER (own ORDER BY len(record_ids) DESC, list_min(record_ids)) = 1
),

-- Three points show a trend. Failing that, any sign still shows that the job went on. A profiler may
-- have run for a small part of the history.
chosen AS (
    SELECT DISTINCT ON (trace_id, device) trace_id, device, sign
    FROM placed
    GROUP BY trace_id, device, sign
    ORDER BY
        trace_id, device, sign = 5, count(*) < 3,
        sign = 1 AND 2 * (max(record_id) - min(record_id)) < max(max(record_id) - min(record_id)) OVER (PARTITION BY trace_id, device),
        sign
)

SELECT
    run, rank, trace_id, device,
    row_number() OVER (PARTITION BY trace_id, device ORDER BY record_id) AS point,
    record_id,
    sign > 2 AS is_inferred
FROM placed
SEMI JOIN chosen USING (trace_id, device, sign)
INNER JOIN _snapshot_order USING (trace_id);
