-- summary: Host work that both runs have under different names, because a label or a Python frame was
--   added, removed or renamed, with the name under which it lines up. This is inferred: the name is in
--   one run only, and other names lost at least half as much of the same work.
-- scope: runs
WITH work AS (
    SELECT
        is_candidate, name, plain_name,
        sum(total_ns / spans) AS time_ns,
        -- An operator's count has no noise. Other time has no count that labels leave alone.
        if(_is_operator_name(plain_name), sum(calls / spans), time_ns) AS amount
    FROM _step_measures
    INNER JOIN _compared_spans USING (run, rank, capture, step)
    WHERE section = 'work' AND plain_name IS NOT NULL
    GROUP BY is_candidate, name, plain_name
),

shifts AS MATERIALIZED (
    SELECT
        name, plain_name,
        max(time_ns) AS time_ns,
        sum(if(is_candidate, amount, -amount)) AS change,
        sign(change) AS direction,
        min(min(is_candidate)) OVER named = max(max(is_candidate)) OVER named AS is_one_sided
    FROM work
    GROUP BY name, plain_name
    WINDOW named AS (PARTITION BY name)
    -- A small change in a long stretch is as likely to be noise.
    QUALIFY abs(change) >= max(amount) / if(_is_operator_name(plain_name), 100, 5)
),

relabelled AS MATERIALIZED (
    SELECT name
    FROM shifts
    LEFT JOIN (SELECT plain_name, -direction AS direction, sum(abs(change)) AS freed FROM shifts GROUP BY ALL)
        USING (plain_name, direction)
    WHERE is_one_sided AND name <> plain_name
    GROUP BY name
    HAVING 2 * sum(time_ns * least(coalesce(freed, 0) / abs(change), 1)) >= sum(time_ns)
),

-- Where the work went, or came from.
counterparts AS (
    SELECT
        plain_name, -direction AS direction,
        if(
            bool_or(name IN (FROM relabelled)), plain_name, arg_max(name, (abs(change), name))
        ) AS common_name
    FROM shifts
    GROUP BY plain_name, direction
)

SELECT name, plain_name, coalesce(common_name, plain_name) AS common_name, time_ns
FROM shifts
SEMI JOIN relabelled USING (name)
LEFT JOIN counterparts USING (plain_name, direction);
