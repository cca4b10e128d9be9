-- summary: Long batches, and pauses outside the work, that hold the job up on one rank after another.
-- scope: run
-- requires: rows of _blame WHERE code IN ('work_imbalance', 'host_stalls')
-- grain: run, code, title
WITH doubts AS (SELECT run, _sorted_set(list(rank)) AS slower FROM _slow_ranks WHERE NOT is_certain GROUP BY run)

SELECT
    run, code,
    CASE
        WHEN code = 'work_imbalance' THEN 'Work is uneven: ' || if(
            kind = 'kernels', 'GPU kernels (above all ' || _short_text(label) || ') take ', left(label, 80) || ' takes '
        ) || _duration(surplus_ns) || ' longer than the mean, '
        ELSE CASE kind
            WHEN 'gc' THEN 'Garbage collection stops the host'
            WHEN 'gap' THEN 'The GPU stands still'
            WHEN 'untraced' THEN 'The host pauses under no span'
            ELSE 'The host pauses in ' || _span_text(label)
        END || ' for ' || _duration(surplus_ns) || ', '
    END || if(slow_ranks = 1, 'most on rank ' || rank, 'on changing ranks')
    || coalesce(', from step ' || lasting_from || ' on', format(', in {} of {} steps', slow_steps, steps)) AS title,
    cost_ns, ranks,
    CASE
        WHEN lasting_from IS NOT NULL
            THEN 'It may have slowed down for good: check its machine, and whether its input changed then. '
        WHEN code = 'work_imbalance' AND _is_loading(label)
            THEN 'Every rank waits for the slowest load. Prefetch more batches (num_workers, prefetch_factor). '
        WHEN code = 'work_imbalance'
            THEN 'Every rank waits for the longest batch. Give ranks and micro-batches equal work: '
            || 'balance sequences by their squared length, or tokens over experts. '
        WHEN kind = 'annotation' AND slow_ranks = 1
            THEN 'The other ranks wait for it. Do that less often, or in the background. '
        WHEN kind = 'gc' THEN 'Call gc.disable(), and gc.collect() on all ranks in the same step. '
        ELSE 'Garbage collection is the usual cause, then logging and a busy CPU. Try gc.disable(), with '
            || 'gc.collect() on all ranks in the same step. '
    END || coalesce(
        'More steps would tell whether ' || _ranks_text(slower) || ' had bad luck or a slow machine. ', ''
    ) || _gain_text(gain_ns, cost_ns, is_partly_seen) || _predict_text(run, whatif) AS advice,
    _evidence('rank_steps', run, 'ORDER BY excess_ns DESC') AS evidence_sql,
    whatif
FROM _blame
INNER JOIN _turns USING (run, code)
LEFT JOIN doubts USING (run);
