-- summary: How much of each part of the path the causes across ranks take. A rank's excess comes out
--   of the work that it is slow in, long batches out of work and stalls out of host time. What the
--   path there cannot bear comes out of the rest. All that fixing every cause would gain is taken,
--   though no one fix gains it: a straggler's excess is no cost of loading.
-- scope: run
-- grain: run, rank, bound_by, annotation, op_name, name, family, cause, source
WITH steps AS (
    SELECT
        run, count(*) AS steps, avg(c.duration_ns) AS step_ns,
        run IN (SELECT run FROM _gpu_work) AND NOT bool_or(is_lost) AS has_gpu
    FROM _chosen_steps AS c
    INNER JOIN _job_steps USING (run, capture, step)
    GROUP BY run
),

usual AS MATERIALIZED (
    SELECT
        run, rank, bound_by, annotation, op_name, name, family, cause, source, step_ns, has_gpu,
        sum(time_ns * (1 - coalesce(claimed_frac, 0)) / steps) AS usual_ns,
        -- A step is longer only by communication that nothing hides.
        if(
            bound_by = 'communication',
            coalesce(sum(greatest(gain_ns - time_ns * coalesce(claimed_frac, 0), 0) / steps) / nullif(usual_ns, 0), 0),
            sum(gain_ns) / sum(time_ns)
        ) AS gain_frac,
        row_number() OVER () AS id
    FROM _step_causes
    INNER JOIN steps USING (run)
    LEFT JOIN _outlier_claims USING (run, capture, step, cause)
    GROUP BY run, rank, bound_by, annotation, op_name, name, family, cause, source, step_ns, has_gpu
),

claims AS (
    SELECT
        run, scenario, code, ranks, coalesce(r.cause, s.label) AS label, coalesce(cause_kind, s.kind) AS kind,
        is_one_kernel, is_partly_seen,
        cost_ns + if(scenario = min(scenario) OVER whole, all_ns - sum(cost_ns) OVER whole, 0) AS claim_ns,
        greatest(claim_ns, if(code = 'straggler', excess_ns, NULL), if(code = 'host_stalls', total_ns / steps, NULL))
            AS reach_ns
    FROM _blame
    LEFT JOIN _blamed_ranks AS r USING (run, scenario)
    LEFT JOIN _turns AS s USING (run, code)
    WINDOW whole AS (PARTITION BY run)
),

aimed AS (
    SELECT id, sum(share_ns) AS aimed_ns
    FROM (
        SELECT
            id,
            usual_ns * if(is_lone, claim_ns, reach_ns) / sum(usual_ns) OVER (PARTITION BY run, scenario) AS share_ns
        FROM usual AS u
        INNER JOIN claims AS c USING (run)
        LEFT JOIN (SELECT *, true AS is_lone FROM _lone_syncs) USING (run, rank, source)
        WHERE usual_ns > 0 AND (ranks = [] OR list_contains(ranks, rank)) AND CASE
            WHEN is_one_kernel THEN name = label
            WHEN kind = 'kernels' THEN family IS NOT NULL
            WHEN kind IN ('untraced', 'gap') THEN bound_by IN ('untraced', 'gap')
            ELSE family IS NULL AND label IN (annotation, op_name, name, _interruption(name, op_name, annotation))
        END
    )
    GROUP BY id
),

-- Where calls are unmatched, the path shows a slow rank as the waiting of another.
borne AS (
    SELECT
        * EXCLUDE (own_ns, is_partly_seen),
        own_ns + if(bound_by = 'communication' AND is_partly_seen, (usual_ns - own_ns) * least(
            greatest(all_ns - sum(own_ns) OVER whole, 0) / nullif(sum(usual_ns - own_ns) FILTER (bound_by = 'communication') OVER whole, 0), 1
        ), 0) AS borne_ns
    FROM (SELECT *, least(coalesce(aimed_ns, 0), usual_ns) AS own_ns FROM usual LEFT JOIN aimed USING (id))
    LEFT JOIN (SELECT run, sum(claim_ns) AS all_ns, bool_or(is_partly_seen) AS is_partly_seen FROM claims GROUP BY run) USING (run)
    WINDOW whole AS (PARTITION BY run)
)

SELECT
    * EXCLUDE (id, aimed_ns, borne_ns, all_ns),
    borne_ns + (usual_ns - borne_ns) * least(coalesce(
        greatest(all_ns - sum(borne_ns) OVER whole, 0) / nullif(sum(usual_ns - borne_ns) OVER whole, 0), 0
    ), 1) AS taken_ns
FROM borne
WINDOW whole AS (PARTITION BY run);
