-- summary: Ranks that slow down for three steps in a row or more, far beyond how steps vary, while most of their peers
--   keep their pace. Batches would not be long on the same few ranks only.
-- scope: run
-- requires: rows of _surpluses
-- stored: yes
-- grain: run, code
-- column: run VARCHAR Run name.
-- column: code VARCHAR As in `_surpluses`, most of which they explain.
-- column: spell_ranks INTEGER[] Those ranks.
-- column: spell_steps BIGINT The steps in which one is slow.
-- column: spell_ns DOUBLE The median surplus in those.
-- column: lasting_from BIGINT The first of those, if they are all in a row.
-- column: has_passed BOOLEAN Whether one of the last three steps is quick again.
-- column: lasting_to BIGINT The last of the steps in a row, if so.
WITH measures AS (
    SELECT
        run, role, rank, capture, job_step AS step, time_ns, least_ns,
        dense_rank() OVER (PARTITION BY run ORDER BY capture, job_step) AS place,
        median(time_ns) OVER own AS median_ns, mad(time_ns::DOUBLE) OVER own AS deviation_ns
    FROM _rank_measures
    ANTI JOIN (FROM _slow_ranks WHERE is_certain) USING (run, rank)
    WHERE part = 'own'
    WINDOW own AS (PARTITION BY run, rank)
),

judged AS (
    SELECT
        *,
        max(place) OVER (PARTITION BY run) AS last_place,
        count(DISTINCT rank) OVER alike AS peers,
        quantile_disc(median_ns, 0.5) OVER alike AS usual_ns,
        -- What its peers lose in the same step is work that has moved.
        usual_ns - quantile_disc(time_ns, 0.5) OVER (PARTITION BY run, role, place) AS moved_ns,
        time_ns - usual_ns > greatest(8 * quantile_disc(deviation_ns, 0.5) OVER alike, 3 * moved_ns, least_ns) AS is_slow
    FROM measures
    WINDOW alike AS (PARTITION BY run, role)
),

lasting AS (
    SELECT run, role, rank, peers, max(held_ns) FILTER (in_a_row = 3) AS excess_ns
    FROM (
        SELECT *, sum(is_slow::INTEGER) OVER three AS in_a_row, min(time_ns - usual_ns) OVER three AS held_ns
        FROM judged
        WINDOW three AS (PARTITION BY run, rank ORDER BY place RANGE 2 PRECEDING)
    )
    GROUP BY run, role, rank, peers
    HAVING excess_ns IS NOT NULL AND count(*) FILTER (NOT is_slow) >= 2
    QUALIFY 2 * excess_ns >= max(excess_ns) OVER (PARTITION BY run, role)
),

slow AS (
    SELECT run, capture, step, rank, place, last_place, excess_ns, list(rank) OVER (PARTITION BY run, place) AS ranks
    FROM judged
    INNER JOIN (
        SELECT run, rank, excess_ns FROM lasting QUALIFY 2 * count(*) OVER (PARTITION BY run, role) <= peers
    ) USING (run, rank)
    WHERE is_slow AND 3 * (time_ns - usual_ns) >= excess_ns
)

SELECT
    run, code,
    _sorted_set(flatten(list(ranks) FILTER (ranks IS NOT NULL))) AS spell_ranks,
    count(place) AS spell_steps,
    median(surplus_ns) FILTER (place IS NOT NULL) AS spell_ns,
    if(max(place) - min(place) < spell_steps, arg_min(step, place), NULL) AS lasting_from,
    count(*) FILTER (place > last_place - 3) < 3 AS has_passed,
    if(lasting_from IS NOT NULL AND has_passed, arg_max(step, place), NULL) AS lasting_to
FROM _surpluses
LEFT JOIN (
    -- A rank that is slow in one way has only noise in the other.
    FROM slow INNER JOIN (SELECT run, code, capture, step, rank, surplus_ns AS shown_ns FROM _surpluses) USING (run, capture, step, rank)
    WHERE 10 * shown_ns >= excess_ns
) USING (run, code, capture, step, rank)
GROUP BY run, code
HAVING spell_steps >= 3 AND 4 * sum(surplus_ns) FILTER (place IS NOT NULL) >= 3 * sum(surplus_ns)
    AND max(surplus_ns) < 10 * spell_ns
    -- Where others are as slow now and then, a run of long steps can be chance.
    AND 8 * len(list_filter(coalesce(list(surplus_ns) FILTER (place IS NULL), []), lambda ns: 2 * ns >= spell_ns)) <= spell_steps;
