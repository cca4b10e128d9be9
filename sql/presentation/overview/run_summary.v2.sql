-- summary: One row for each run, for dashboards: step time, where it goes, and the top finding.
-- scope: run
-- stored: yes
-- grain: run
-- doubts: _long_start_doubts
-- caveat: The seven `path_` shares divide the critical path of the typical steps, and sum to 1.
--   The `gpu_` shares are of all GPUs' time, on the path or not, with warm-up, and of all phases unless
--   one is asked for. A run with no steps, or no GPU activity, has NULL for them.
-- column: run VARCHAR Run name.
-- column: started_at TIMESTAMP First recorded moment, UTC; NULL when no source states an origin.
-- column: rank_count INTEGER How many ranks have data.
-- column: step_ns BIGINT Median length of the job's typical steps.
-- column: verdict VARCHAR The `code` of the top finding, notes aside. When there is none:
--   `clean`, or `data_gap` if a note says that something was not seen; NULL when the run has nothing to judge.
-- column: bound_by VARCHAR The cause with the most time on the critical path.
-- column: labels MAP(VARCHAR,VARCHAR) The labels given with --label.
-- column: title VARCHAR The top finding in words.
-- column: severity VARCHAR Its severity.
-- column: cost_ns BIGINT Its time at stake in a step.
-- column: findings BIGINT How many findings there are, notes aside.
-- column: hang_verdict VARCHAR The first verdict of `hang_verdicts`; NULL without dumps.
-- column: steps BIGINT How many typical steps there are.
-- column: min_step_ns BIGINT The shortest of them.
-- column: max_step_ns BIGINT The longest of them.
-- column: path_compute_frac DOUBLE Share of the path in compute kernels.
-- column: path_comm_frac DOUBLE Share in communication.
-- column: path_memory_frac DOUBLE Share in copies and memsets.
-- column: path_host_frac DOUBLE Share in host spans.
-- column: path_launch_frac DOUBLE Share in the usual delay after a launch.
-- column: path_gap_frac DOUBLE Share in other gaps on the GPU.
-- column: path_untraced_frac DOUBLE Share in host time under no span.
-- column: gpu_compute_frac DOUBLE Share of GPU time with a compute kernel running.
-- column: gpu_exposed_comm_frac DOUBLE Share with communication that no compute overlaps.
-- column: gpu_idle_frac DOUBLE Share with nothing running.
-- column: ingested_at TIMESTAMP When files were last added, UTC.
-- column: phase VARCHAR For a serving job, the phase that the steps, the path and the finding are of: the
--   one with most time.
-- check: step_ns BETWEEN min_step_ns AND max_step_ns
-- check: (verdict IN ('clean', 'data_gap')) = (findings = 0)
WITH step_times AS (
    SELECT
        run,
        count(*) AS steps,
        median(duration_ns)::BIGINT AS step_ns,
        min(duration_ns) AS min_step_ns,
        max(duration_ns) AS max_step_ns,
        any_value(phase) AS phase
    FROM _chosen_steps
    GROUP BY run
),

path_shares AS (
    SELECT
        run,
        first(bound_by ORDER BY total_ns DESC, bound_by) AS bound_by,
        sum(if(c.bound_by = 'gpu_compute', path_frac, 0)) AS path_compute_frac,
        sum(if(c.bound_by = 'communication', path_frac, 0)) AS path_comm_frac,
        sum(if(c.bound_by = 'gpu_memory', path_frac, 0)) AS path_memory_frac,
        sum(if(c.bound_by = 'host', path_frac, 0)) AS path_host_frac,
        sum(if(c.bound_by = 'launch', path_frac, 0)) AS path_launch_frac,
        sum(if(c.bound_by = 'gap', path_frac, 0)) AS path_gap_frac,
        sum(if(c.bound_by = 'untraced', path_frac, 0)) AS path_untraced_frac
    FROM critical_path_by_cause_v1 AS c
    GROUP BY run
),

-- A server's GPU is not idle while it runs work from before the recording. A phase leaves that out itself.
backlogs AS (
    SELECT trace_id, device, greatest(any_value(b.end_ns) - min(w.start_ns), 0) AS backlog_ns
    FROM (FROM _backlogs SEMI JOIN _step_phases USING (trace_id)) AS b
    INNER JOIN _gpu_work AS w USING (trace_id)
    WHERE _asked_phase() IS NULL AND NOT _are_steps_asked()
    GROUP BY trace_id, device
),

gpu_shares AS (
    SELECT
        run,
        sum(compute_ns) / nullif(sum(span_ns - unseen_ns), 0) AS gpu_compute_frac,
        sum(exposed_comm_ns) / nullif(sum(span_ns - unseen_ns), 0) AS gpu_exposed_comm_frac,
        sum(idle_ns - unseen_ns) / nullif(sum(span_ns - unseen_ns), 0) AS gpu_idle_frac
    FROM (
        SELECT *, least(coalesce(backlog_ns, 0), idle_ns) AS unseen_ns
        FROM temporal_breakdown_v1
        LEFT JOIN backlogs USING (trace_id, device)
    )
    GROUP BY run
),

top_findings AS (
    SELECT run, code, title, severity, cost_ns, count(*) OVER (PARTITION BY run) AS findings
    FROM findings_v1
    WHERE severity <> 'note'
    QUALIFY position = min(position) OVER (PARTITION BY run)
),

hangs AS (SELECT run, verdict AS hang_verdict FROM hang_verdicts_v1 WHERE position = 1)

SELECT
    run, started_at, rank_count, step_ns,
    CASE
        WHEN code IS NOT NULL THEN code
        WHEN step_ns IS NULL AND hang_verdict IS NULL THEN NULL
        WHEN run IN (SELECT f.run FROM findings_v1 AS f WHERE f.code = 'data_gap') THEN 'data_gap'
        ELSE 'clean'
    END AS verdict,
    bound_by, labels, title, severity, cost_ns,
    coalesce(findings, 0) AS findings,
    hang_verdict,
    coalesce(steps, 0) AS steps,
    min_step_ns, max_step_ns,
    path_compute_frac, path_comm_frac, path_memory_frac, path_host_frac, path_launch_frac,
    path_gap_frac, path_untraced_frac,
    gpu_compute_frac, gpu_exposed_comm_frac, gpu_idle_frac,
    ingested_at, phase
FROM runs
LEFT JOIN step_times USING (run)
LEFT JOIN path_shares USING (run)
LEFT JOIN gpu_shares USING (run)
LEFT JOIN top_findings USING (run)
LEFT JOIN hangs USING (run)
ORDER BY run;
