-- summary: For each straggler and each rank of a heavy role, the work in which it is slower. A slow
--   GPU stretches all its kernels, so they compete with host labels as one.
-- scope: run
-- requires: rows of _blame
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: is_stage BOOLEAN Whether its role is heavy, and it is no slower than its peers.
-- column: kind VARCHAR As in `stragglers.cause_kind`.
-- column: label VARCHAR As in `_work`.
-- column: excess_ns DOUBLE That work's excess in a step.
-- column: is_one_kernel BOOLEAN Whether the excess is in one kernel, while most of its GPU work is as
--   quick as its peers'.
-- column: loaded_family VARCHAR `attention` or `moe`, whose work depends on the data, if the excess is
--   there while its products are as quick as its peers'. A throttled GPU would slow those too.
-- column: is_own_work BOOLEAN Whether its peers do none of that.
-- column: host_ratio DOUBLE As in `_slow_hosts`, if that adds far more than any one label.
-- column: all_excess_ns DOUBLE The excess of all its work.
WITH named AS (
    SELECT run, rank, bool_and(code = 'stage_imbalance') AS is_stage
    FROM (SELECT run, code, unnest(ranks) AS rank FROM _blame WHERE code IN ('straggler', 'stage_imbalance'))
    GROUP BY ALL
),

by_label AS (
    SELECT
        run, rank, is_stage, if(kind IN ('gc', 'gap'), 'untraced', kind) AS kind, label,
        sum(work_ns - peers_ns) / steps AS mean_ns,
        coalesce(list_reverse_sort(list(work_ns - peers_ns))[(steps + 1) // 2], 0) AS median_ns,
        CASE
            -- Evening out takes a role to the mean of all, of which it is a part.
            WHEN is_stage THEN sum(work_ns * (1 - coalesce(factor, 1)) * ranks / (ranks - role_size)) / steps
            -- A pause in a few steps, such as a checkpoint, is not what makes a rank slow in most.
            WHEN bool_and(kind IN ('untraced', 'gc', 'gap')) THEN least(mean_ns, 2 * median_ns)
            -- Nor does a peer's make up for it.
            WHEN 2 * mean_ns < median_ns AND 2 * median_ns >= any_value(slower_ns) AND NOT bool_or(kind = 'kernels') THEN median_ns
            ELSE mean_ns
        END AS excess_ns,
        sum(peers_ns) / steps AS usual_ns
    FROM _peer_work
    INNER JOIN named USING (run, rank)
    LEFT JOIN (SELECT run, rank, excess_ns AS slower_ns FROM _slow_ranks) USING (run, rank)
    INNER JOIN (SELECT run, rank, role_size, count(*) OVER (PARTITION BY run) AS ranks FROM rank_roles_v1) USING (run, rank)
    INNER JOIN (SELECT run, rank, count(*) AS steps FROM _chosen_spans GROUP BY ALL) USING (run, rank)
    LEFT JOIN (FROM _stage_factors WHERE NOT has_stragglers) USING (run, capture, job_step, role, label_id)
    WHERE is_chosen AND part <> 'transfer' AND NOT (is_errand AND is_slow)
    GROUP BY run, rank, is_stage, 4, label, steps
),

-- The same code counts as a pause where it is long, and as launching where it is short.
sharing AS (
    SELECT run, rank, label, 2 * (count(*) OVER (PARTITION BY run, role, label) - 1) >= greatest(role_size - 1, 1) AS is_shared
    FROM (SELECT DISTINCT run, rank, label FROM _step_work WHERE is_chosen)
    INNER JOIN (SELECT run, rank, role, role_size FROM rank_roles_v1) USING (run, rank)
),

by_family AS (
    SELECT run, rank, _family_of_kernel(label) AS family, sum(greatest(excess_ns, 0)) AS family_ns, sum(usual_ns) AS usual_ns
    FROM by_label
    WHERE kind = 'kernels' AND NOT is_stage
    GROUP BY ALL
),

loaded AS (
    SELECT run, rank, 'kernels' AS kind, arg_max(family, family_ns) AS loaded_family
    FROM by_family
    GROUP BY run, rank
    HAVING
        loaded_family IN ('attention', 'moe') AND max(family_ns) >= 0.8 * sum(family_ns)
        AND max(family_ns / nullif(usual_ns, 0)) FILTER (family = 'gemm')
        < least(arg_max(family_ns / nullif(usual_ns, 0), family_ns) / 4, 0.1)
)

SELECT
    run, rank, is_stage, kind, arg_max(l.label, (l.excess_ns, l.label)) AS label,
    if(kind = 'kernels', sum(l.excess_ns), max(l.excess_ns)) AS excess_ns,
    kind = 'kernels' AND NOT is_stage AND max(l.excess_ns) >= 0.8 * sum(greatest(l.excess_ns, 0))
    AND 2 * arg_max(usual_ns, (l.excess_ns, l.label)) < sum(usual_ns) AS is_one_kernel,
    any_value(loaded_family) AS loaded_family,
    arg_max(usual_ns = 0 AND NOT is_shared, (l.excess_ns, l.label)) AS is_own_work,
    if(kind <> 'kernels' AND any_value(host_excess_ns) > 1.5 * max(l.excess_ns), any_value(hosts.host_ratio), NULL) AS host_ratio,
    sum(greatest(sum(l.excess_ns), 0)) OVER (PARTITION BY run, rank) AS all_excess_ns
FROM by_label AS l
LEFT JOIN _slow_hosts AS hosts USING (run, rank)
LEFT JOIN loaded USING (run, rank, kind)
INNER JOIN sharing USING (run, rank, label)
GROUP BY run, rank, is_stage, kind
QUALIFY row_number() OVER (
    PARTITION BY run, rank ORDER BY if(kind = 'kernels', sum(l.excess_ns), max(l.excess_ns)) DESC, kind
) = 1;
