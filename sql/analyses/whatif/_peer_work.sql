-- summary: Each rank's work under each label in each step, beside what its peers spend on it: its
--   longest step is held against their longest, and so on down. Stragglers are nobody's peers, and
--   a rank without any is held against all others.
-- scope: run
-- requires: rows of _step_work
-- stored: yes
-- grain: run, trace_id, step, label_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number; NULL outside every step.
-- column: job_step BIGINT The job's number for the step.
-- column: is_chosen BOOLEAN Whether summaries speak of the step.
-- column: part VARCHAR As in `_work`, but an errand is a `pause`.
-- column: kind VARCHAR As in `_work`.
-- column: label_id BIGINT As in `_work`.
-- column: label VARCHAR As in `_work`.
-- column: work_ns BIGINT Time that it takes by itself, without waiting.
-- column: nodes BIGINT As in `_step_work`.
-- column: role INTEGER As in `rank_roles`.
-- column: is_slow BOOLEAN Whether the rank is a straggler.
-- column: is_apart BOOLEAN Whether its slowness says nothing of the chosen steps, which are of one phase or only one.
-- column: is_errand BOOLEAN Whether the rank does it now and then, and most of its peers never.
-- column: peers_ns DOUBLE The median of its peers.
-- column: slowness DOUBLE How many times as long a straggler usually takes; 1 for other ranks.
WITH ranks AS (
    SELECT
        run, rank, role, coalesce(is_certain, false) AS is_slow,
        count(*) FILTER (NOT is_slow) OVER (PARTITION BY run, role) - (NOT is_slow)::INTEGER AS peers,
        count(*) FILTER (NOT is_slow) OVER (PARTITION BY run) - (NOT is_slow)::INTEGER AS others
    FROM rank_roles_v1
    LEFT JOIN _slow_ranks USING (run, rank)
),

sorted AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY run, rank, label_id, is_chosen ORDER BY work_ns DESC, capture, step
        ) AS place,
        if(is_slow, NULL, work_ns) AS usual_ns,
        NOT is_chosen AND run IN (SELECT run FROM _chosen_steps WHERE phase IS NOT NULL OR steps = 1) AS is_apart
    FROM _step_work
    INNER JOIN ranks USING (run, rank)
),

labelled AS (
    SELECT
        run, role, rank, label_id, peers,
        -- What a straggler does in most steps may be what makes it one.
        if(is_slow, 2 * count(*) < steps, count(*) BETWEEN 2 AND 0.75 * steps) AS is_now_and_then,
        -- Frameworks call a hook on every rank, so one that always returns at once is not done there.
        50 * max(work_ns) >= max(median(work_ns)) OVER (PARTITION BY run, role, label_id) AS is_done
    FROM (SELECT *, count(DISTINCT (capture, step)) OVER (PARTITION BY run, rank) AS steps FROM _step_work)
    INNER JOIN ranks USING (run, rank)
    WHERE part = 'host'
    GROUP BY run, role, rank, label_id, peers, steps, is_slow
),

-- What a rank does now and then, and most of its peers never, is a pause in its work.
errands AS (
    SELECT run, rank, label_id
    FROM labelled
    WHERE is_done
    QUALIFY is_now_and_then AND 2 * (count(*) OVER (PARTITION BY run, role, label_id) - 1) < peers
),

compared AS (
    SELECT
        * EXCLUDE (peers, others, place, usual_ns, is_errand) REPLACE (if(is_errand, 'pause', part) AS part),
        is_errand,
        -- What most other ranks never do, the median rank spends no time on.
        coalesce(CASE
            WHEN peers > 0 THEN if(2 * count(usual_ns) OVER alike >= peers, median(usual_ns) OVER alike, 0)
            ELSE if(2 * count(usual_ns) OVER any_role >= others, median(usual_ns) OVER any_role, 0)
        END, work_ns) AS peers_ns
    FROM (SELECT *, (run, rank, label_id) IN (FROM errands) AS is_errand FROM sorted)
    WINDOW
        alike AS (
            PARTITION BY run, role, label_id, is_chosen, place
            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
        ),
        any_role AS (
            PARTITION BY run, label_id, is_chosen, place
            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW
        )
)

SELECT
    *,
    coalesce(median(work_ns / nullif(peers_ns, 0)) FILTER (is_slow) OVER (PARTITION BY run, rank, label_id, is_apart), 1)
        AS slowness
FROM compared;
