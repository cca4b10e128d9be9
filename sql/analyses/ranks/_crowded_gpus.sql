-- summary: Slow GPUs that sums hide. A collective's kernel takes a part of the GPU while it waits, so
--   the work that peers do beside it is slower too. Products with no communication beside them on any peer tell.
-- scope: run
-- requires: rows of _always_last
-- stored: yes
-- grain: run, rank
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: slowness DOUBLE How many times as long those kernels take as on its peers.
-- column: excess_ns DOUBLE What all its kernels of a step would gain at the peers' speed.
WITH peers AS MATERIALIZED (
    SELECT s.run, s.rank, role, role_size, trace_id, capture, step, job_step
    FROM _chosen_spans AS s
    INNER JOIN rank_roles_v1 USING (run, rank)
    SEMI JOIN (SELECT run, role FROM _always_last INNER JOIN rank_roles_v1 USING (run, rank)) USING (run, role)
),

kernels AS (
    SELECT
        peers.*, name, start_ns, end_ns,
        -- Not the optimizer's kernels, whose shards may differ.
        family IN ('gemm', 'convolution') AS is_product,
        row_number() OVER (PARTITION BY trace_id, step, name ORDER BY start_ns, event_id) AS nth
    FROM (SELECT * EXCLUDE (run, rank) FROM _activities WHERE kind = 'compute')
    INNER JOIN peers USING (trace_id, step)
    INNER JOIN (SELECT trace_id, event_id, family FROM _gpu_families) USING (trace_id, event_id)
),

calls AS (FROM _activities SEMI JOIN peers USING (trace_id) WHERE kind = 'comm' AND NOT is_on_host),

communicating AS MATERIALIZED (FROM _as_pieces('calls')),

compared AS (
    SELECT
        run, rank, capture, job_step, end_ns - start_ns AS own_ns,
        (sum(own_ns) OVER alike - own_ns) / nullif(role_size - 1, 0) AS peers_ns,
        is_product AND count(*) OVER alike = role_size AND max(within_ns) OVER alike = 0 AS is_clear
    FROM _with_cover('kernels', 'communicating')
    WINDOW alike AS (PARTITION BY run, role, capture, job_step, name, nth)
),

steps AS (
    SELECT
        run, rank, sum(own_ns) AS all_ns, sum(own_ns - peers_ns) AS seen_ns,
        sum(own_ns) FILTER (is_clear) / all_ns AS clear_frac,
        sum(own_ns) FILTER (is_clear) / sum(peers_ns) FILTER (is_clear) AS slowness,
        median(own_ns / nullif(peers_ns, 0)) FILTER (is_clear) AS usual_slowness
    FROM compared
    SEMI JOIN _always_last USING (run, rank)
    GROUP BY run, rank, capture, job_step
)

SELECT run, rank, median(s.slowness) AS slowness, median(all_ns * (1 - 1 / s.slowness)) AS excess_ns
FROM steps AS s
INNER JOIN (SELECT DISTINCT run, least_ns FROM _rank_measures) USING (run)
GROUP BY run, rank, least_ns
-- More work in a few kernels says nothing of the others.
HAVING
    count(*) >= 3 AND min(coalesce(clear_frac, 0)) >= 0.1 AND min(least(s.slowness, usual_slowness)) > 1.03
    AND excess_ns >= least_ns AND 3 * median(seen_ns) < 2 * excess_ns;
