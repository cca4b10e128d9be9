-- summary: What each rank's work under each label would take in each step, without each cause.
-- scope: run
-- requires: rows of _step_work
-- stored: yes
-- grain: run, trace_id, step, label_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: role INTEGER As in `rank_roles`.
-- column: trace_id VARCHAR The recording.
-- column: capture INTEGER Capture.
-- column: step BIGINT Step number; NULL outside every step.
-- column: job_step BIGINT The job's number for the step.
-- column: is_chosen BOOLEAN Whether summaries speak of the step.
-- column: part VARCHAR As in `_work`.
-- column: kind VARCHAR As in `_work`.
-- column: label_id BIGINT As in `_work`.
-- column: label VARCHAR As in `_work`.
-- column: work_ns BIGINT Time that it takes by itself, without waiting.
-- column: fixed_ns DOUBLE On a rank that is no slower than its peers.
-- column: mean_ns DOUBLE With the step's work spread evenly over the peers.
-- column: even_ns DOUBLE Likewise, but a straggler stays as much slower as it is.
-- column: calm_ns DOUBLE Without pauses beyond the usual, the ones of all ranks at once, and a
--   straggler's.
WITH steady AS (
    SELECT
        run, rank, label_id, is_apart,
        quantile_disc(greatest(work_ns - peers_ns, 0), 0.5) * count(*) / any_value(steps) AS steady_ns
    FROM (SELECT *, count(DISTINCT (capture, step)) OVER (PARTITION BY run, rank, is_apart) AS steps FROM _peer_work WHERE is_slow)
    WHERE NOT is_errand
    GROUP BY ALL
),

work AS MATERIALIZED (
    SELECT
        *,
        least(coalesce(steady_ns, 0), work_ns) AS kept_ns,
        if(part = 'pause' AND kind <> 'gc', work_ns - kept_ns, 0) AS paused_ns
    FROM _peer_work
    LEFT JOIN steady USING (run, rank, label_id, is_apart)
),

-- Pauses come under any label, so a step's are taken together.
pauses AS (
    SELECT
        run, trace_id, step, capture, job_step,
        sum(paused_ns) AS all_ns,
        quantile_disc(all_ns, 0.25) OVER (PARTITION BY run, role) AS usual_ns
    FROM work
    GROUP BY run, role, trace_id, step, capture, job_step
),

calm AS (
    SELECT
        trace_id, step,
        least((usual_ns + min(greatest(all_ns - usual_ns, 0)) OVER (PARTITION BY run, capture, job_step))
        / nullif(all_ns, 0), 1) AS calm_frac
    FROM pauses
)

SELECT
    run, rank, role, trace_id, capture, step, job_step, is_chosen, part, kind, label_id, label, work_ns,
    least(work_ns, CASE
        WHEN part = 'transfer' THEN work_ns
        WHEN NOT is_slow THEN peers_ns
        -- A straggler keeps the long batches and stalls that come to every rank in turn.
        WHEN part = 'pause' THEN work_ns - kept_ns
        ELSE if(peers_ns = 0, 0, work_ns / slowness)
    END) AS fixed_ns,
    if(part = 'transfer', work_ns, avg(work_ns) OVER peers) AS mean_ns,
    CASE
        -- Waiting for a loader's workers is no work that could be shared out.
        WHEN _awaits_workers(label) THEN work_ns
        WHEN part IN ('kernels', 'host') THEN slowness * avg(work_ns / slowness) OVER peers
        -- To generate more tokens takes more launches. The same number in more time is a slow host.
        WHEN part = 'launching' AND NOT is_slow THEN work_ns * (avg(nodes) FILTER (NOT is_slow) OVER peers / nodes)
        ELSE work_ns
    END AS even_ns,
    if(part = 'pause', kept_ns + paused_ns * calm_frac, work_ns) AS calm_ns
FROM work
INNER JOIN calm USING (trace_id, step)
WINDOW peers AS (PARTITION BY run, role, capture, job_step, label_id);
