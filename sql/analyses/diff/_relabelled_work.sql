-- summary: Host work that both runs have under different names, because a label or a Python frame was
--   added, removed or renamed, with the name under which it lines up. This is inferred: the name is in
--   one run only, and on the same ranks other names lost nearly all of its operator calls. Time outside
--   operators all looks alike, so it must follow such calls, or come from under no name.
-- scope: runs
WITH work AS (
    SELECT
        is_candidate, if(is_common, rank, -1) AS owner, name, plain_name,
        _is_operator_name(plain_name) AS is_operator,
        sum(total_ns / spans) AS time_ns,
        if(is_operator, sum(calls / spans), time_ns) AS amount
    FROM _step_measures
    INNER JOIN _compared_spans USING (run, rank, capture, step)
    WHERE section = 'work' AND plain_name IS NOT NULL
    GROUP BY is_candidate, owner, name, plain_name
),

shifts AS MATERIALIZED (
    SELECT
        owner, name, plain_name, is_operator,
        max(time_ns) AS time_ns,
        abs(sum(if(is_candidate, amount, -amount))) AS change,
        sign(sum(if(is_candidate, amount, -amount))) AS direction,
        name <> plain_name AND min(min(is_candidate)) OVER named = max(max(is_candidate)) OVER named AS is_one_sided
    FROM work
    GROUP BY owner, name, plain_name, is_operator
    WINDOW named AS (PARTITION BY name)
),

matched AS MATERIALIZED (
    SELECT
        *,
        least(change, sum(change) OVER (PARTITION BY owner, plain_name) - sum(change) OVER (PARTITION BY owner, plain_name, direction))
            AS found
    FROM shifts
),

wrappers AS MATERIALIZED (
    SELECT name FROM matched WHERE is_one_sided AND is_operator GROUP BY name HAVING sum(found) >= 0.9 * sum(change)
),

-- What a name without operators can have come from.
loose AS (
    SELECT owner, plain_name, -direction AS direction, sum(change) AS loose
    FROM shifts
    WHERE name = plain_name OR name IN (FROM wrappers)
    GROUP BY ALL
),

moved AS MATERIALIZED (
    SELECT name, plain_name, direction, is_wrapper, sum(time_ns) AS time_ns
    FROM (SELECT *, name IN (FROM wrappers) AS is_wrapper FROM matched)
    LEFT JOIN loose USING (plain_name, direction, owner)
    WHERE is_one_sided AND (is_wrapper OR name NOT IN (SELECT name FROM shifts WHERE is_operator))
    GROUP BY name, plain_name, direction, is_wrapper
    HAVING sum(if(is_wrapper, found, least(change, coalesce(loose, 0)))) >= 0.8 * sum(change)
),

-- Where the work went, or came from.
counterparts AS (
    SELECT
        plain_name, -direction AS direction,
        if(
            bool_or((name, plain_name) IN (SELECT name, plain_name FROM moved)), plain_name,
            arg_max(name, (name IN (FROM wrappers), change, name))
        ) AS common_name
    FROM shifts
    GROUP BY plain_name, direction
)

SELECT name, plain_name, if(is_wrapper, common_name, plain_name) AS common_name, time_ns
FROM moved
INNER JOIN counterparts USING (plain_name, direction);
