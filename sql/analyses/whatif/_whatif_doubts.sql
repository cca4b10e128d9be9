-- summary: Why a prediction may be wrong, or smaller than one would think.
-- scope: run
-- grain: run, doubt
-- param: scale_names VARCHAR[] Globs for kernels, operators or annotations; `--scale` sets it.
-- param: fix_ranks INTEGER[] Ranks to make no slower than their peers; `--fix-rank` sets it.
-- column: run VARCHAR Run name.
-- column: doubt VARCHAR In words.
WITH coverage AS (
    SELECT run, sum(partial_calls + unmatched_calls) AS unseen, sum(inferred_calls) AS inferred
    FROM collective_coverage_v1
    GROUP BY run
),

reach AS (
    SELECT
        run,
        (getvariable('scale_names')::VARCHAR[])[min(rule)] AS name,
        coalesce(sum(work_frac), 0) AS work_frac,
        sum(work_frac * (1 - factor)) AS saved_frac
    FROM _scaled_shares
    GROUP BY run
),

replay AS (FROM _replay),

gains AS (
    SELECT
        run, 1 - sum(predicted_ns) / nullif(sum(measured_ns), 0) AS gain_frac,
        median(predicted_ns) FILTER (is_typical) AS typical_ns
    FROM _replayed_steps('replay')
    GROUP BY run
)

SELECT
    run,
    _counted(unseen, 'communication call') || ' had untraced or unmatched members. Waiting for an '
    || 'untraced rank cannot be told from transfer, so the real gain may be smaller or greater.' AS doubt
FROM coverage
WHERE unseen > 0
UNION ALL
SELECT
    run,
    'The trace does not name the group of ' || _counted(inferred, 'call')
    || ', so it was inferred from timing. The prediction depends on that.'
FROM coverage
WHERE inferred > 0
UNION ALL
SELECT DISTINCT
    run,
    'XLA''s work on a CPU is not replayed. Waits for it, and for other processes, keep their length, and host time that it '
    || 'hides counts as gained. So this holds only for one process that waits for XLA before it goes on.'
FROM _xla_host_work
UNION ALL
SELECT
    run,
    'On ' || _ranks_text(_sorted_set(list(rank))) || ' a step waits for a side thread, such as a prefetcher, which is replayed at '
    || 'its recorded pace. If that thread would keep up with quicker steps, the gain is greater.'
FROM _awaited_threads
GROUP BY run
UNION ALL
SELECT DISTINCT
    run,
    'A side thread, such as a prefetcher, is taken to wait wherever nothing is recorded on it. If it works then, it may not '
    || 'keep up with quicker steps; a label on its work would tell.'
FROM _side_idling
SEMI JOIN (FROM gains WHERE gain_frac >= 0.05) USING (run)
UNION ALL
SELECT
    run,
    format('''{}'' is only {:.1f}% of the time. ', _short_name(name), 100 * work_frac)
    || 'Waiting, an idle server''s pauses and background threads are not scaled, and a family of kernels is named as in family:gemm.'
FROM reach
WHERE work_frac < 0.02
UNION ALL
SELECT
    run,
    'The steps gain under a quarter of the time that the change takes off a rank''s work: something else '
    || 'runs beside that work, and then bounds the step. See `tracelake show critical_path_by_cause`.'
FROM reach
INNER JOIN gains USING (run)
WHERE saved_frac >= 0.02 AND 4 * gain_frac < saved_frac
UNION ALL
SELECT
    run,
    'These steps use up the host''s lead. It takes ' || _duration(pace_ns) || ' to issue one, so a long run '
    || 'gets no faster than that, unless the change speeds up the host too.'
FROM gains
INNER JOIN _host_pace USING (run)
WHERE typical_ns < 0.95 * pace_ns
UNION ALL
SELECT
    run,
    'The DataLoader''s workers seem not to keep up on ' || _ranks_text(_sorted_set(list(rank))) || '. Unless that time goes '
    || 'to unpickling their batches, the wait for them grows by what this saves, and nothing is gained.'
FROM _worker_waits
SEMI JOIN (FROM gains WHERE gain_frac >= 0.02) USING (run)
ANTI JOIN _scale_rules USING (trace_id, event_id)
WHERE NOT coalesce(list_contains(getvariable('fix_ranks')::INTEGER[], rank), false)
GROUP BY run
UNION ALL
SELECT
    run,
    _percent_text(sum(total_ns) / any_value(all_ns)) || ' of the path waits for another thread or process, and is replayed as '
    || 'recorded. If that one works without pause, the wait grows by what this saves, and nothing is gained.'
FROM _path_totals
SEMI JOIN (FROM gains WHERE gain_frac >= 0.02) USING (run)
ANTI JOIN _worker_waits USING (run)
WHERE _awaits_producer(name)
GROUP BY run
HAVING 10 * sum(total_ns) >= any_value(all_ns);
