-- summary: Long batches, and pauses outside the work, that hold the job up on one rank after another.
-- scope: run
-- requires: rows of _blame WHERE code IN ('work_imbalance', 'host_stalls')
-- grain: run, code, title
WITH doubts AS (SELECT run, _sorted_set(list(rank)) AS slower FROM _slow_ranks WHERE NOT is_certain GROUP BY run),

-- Ranks that are slow in different work have no common cause.
unlike AS (
    SELECT run, code, array_to_string(list(work || ' on ' || _ranks_text(ranks) ORDER BY ranks)[:3], ', ') AS spell_works
    FROM (
        SELECT run, code, work, _sorted_set(list(rank)) AS ranks
        FROM (
            SELECT DISTINCT ON (run, code, rank) run, code, rank, if(kind = 'kernels', 'GPU kernels', _span_text(label)) AS work
            FROM _surpluses
            INNER JOIN _slow_spells USING (run, code)
            WHERE list_contains(spell_ranks, rank)
            GROUP BY ALL
            ORDER BY run, code, rank, sum(surplus_ns) DESC, work
        )
        GROUP BY ALL
    )
    GROUP BY ALL
    HAVING count(*) > 1
)

SELECT
    run, code,
    CASE
        WHEN code = 'work_imbalance' THEN CASE
            WHEN spell_ranks IS NULL THEN 'Work is uneven: '
            WHEN has_passed THEN if(len(spell_ranks) = 1, 'A rank was', 'Some ranks were') || ' slow for a while: '
            ELSE if(len(spell_ranks) = 1, 'A rank has', 'Some ranks have') || ' slowed down: '
        END || CASE
            WHEN spell_works IS NOT NULL THEN 'their work (' || spell_works || ') takes '
            WHEN kind = 'kernels' THEN 'GPU kernels (above all ' || _short_text(label) || ') take '
            WHEN kind = 'launching' THEN 'more launches (above all in ' || _span_text(label) || ') take '
            WHEN NOT is_one_label THEN 'host work (above all ' || _span_text(label) || ') takes '
            ELSE _span_text(label) || ' takes '
        END || _duration(coalesce(spell_ns, surplus_ns)) || ' longer than the mean, '
        ELSE CASE kind
            WHEN 'gc' THEN 'Garbage collection stops the host'
            WHEN 'gap' THEN 'The GPU stands still'
            WHEN 'untraced' THEN 'The host pauses under no span'
            ELSE 'The host pauses in ' || _span_text(label)
        END || ' for ' || _duration(surplus_ns) || ', '
    END || CASE
        WHEN slower_ranks IS NOT NULL THEN 'on ' || _ranks_text(slower_ranks) || ' each time'
        WHEN spell_ranks IS NOT NULL THEN 'most on ' || _ranks_text(spell_ranks)
        WHEN slow_ranks = 1 THEN 'most on rank ' || rank
        ELSE 'on changing ranks'
    END
    || coalesce(
        ', in steps ' || lasting_from || '-' || lasting_to, ', from step ' || lasting_from || ' on',
        format(', in {} of {} steps', coalesce(spell_steps, slow_steps), steps)
    ) AS title,
    cost_ns,
    if(code = 'host_stalls', coalesce(slower_ranks, ranks), ranks) AS ranks,
    CASE
        WHEN _interruption_advice(label) IS NOT NULL THEN _interruption_advice(label) || ' '
        WHEN NOT has_passed AND (code = 'work_imbalance' OR lasting_from IS NOT NULL)
            THEN 'That may be for good: check the machine, and whether the input changed then. '
        WHEN spell_ranks IS NOT NULL AND code = 'work_imbalance'
            THEN 'Check what else the machine or another thread did then, such as an upload, and whether those batches were longer. '
        WHEN slower_ranks IS NOT NULL AND code = 'host_stalls'
            THEN 'Compare what they do then with ' || _ranks_text(quicker_ranks) || ': find the code with record_function or with_stack=True. '
        WHEN slower_ranks IS NOT NULL
            THEN 'It takes ' || _duration(excess_ns) || ' less on ' || _ranks_text(quicker_ranks) || ', so compare their '
            || 'input and machines. ' || if(ranks = [], 'The cost is that of sharing the work evenly; making all as quick would gain more. ', '')
        WHEN code = 'work_imbalance' AND _is_loading(label)
            THEN 'Every rank waits for the slowest load. Prefetch more batches (num_workers, prefetch_factor). '
        WHEN kind = 'launching' AND slow_ranks = 1
            THEN 'It is the same rank each time, so look for what only it runs, such as logging or longer generation. '
        WHEN kind = 'launching'
            THEN 'Every rank waits for the one that generates the most tokens, or has the most micro-batches. Share them '
            || 'out, or cap their length. The gain may be greater: a replay keeps the latency of every launch. '
        WHEN code = 'work_imbalance' AND slow_ranks = 1 AND slow_steps >= 4
            THEN 'It is the same rank each time, so compare its input, storage and machine with the others''. '
        WHEN code = 'work_imbalance' AND slow_ranks = 1 AND kind <> 'kernels'
            THEN 'It is the same rank each time. Unless its batches were longer, look for a thread that holds the GIL, '
            || 'such as a checkpoint''s. '
        WHEN code = 'work_imbalance' AND slow_ranks = 1
            THEN 'It is the same rank each time. Unless its batches were longer, check its GPU for throttling and other processes. '
        WHEN code = 'work_imbalance'
            THEN 'Every rank waits for the longest batch. Give ranks and micro-batches equal work: '
            || 'balance sequences by their squared length, or tokens over experts. '
        WHEN (kind = 'annotation' OR _is_built_in_frame(label)) AND slow_ranks = 1
            THEN 'The other ranks wait for it. Do that less often, or in the background. If that code is quick in other '
            || 'steps, another thread may hold the GIL. '
        WHEN kind = 'operator' AND slow_ranks = 1 AND run NOT IN (SELECT run FROM _gpu_work)
            THEN 'The other ranks wait while it computes, as when one rank evaluates. Share that out, or do it less often. '
        WHEN kind = 'gc' THEN 'Call gc.disable(), and gc.collect() on all ranks in the same step. '
        WHEN kind = 'untraced' AND slow_ranks = 1 AND slow_steps >= 3
            THEN 'It is the same rank each time, so look for what only it does, such as checkpoints or logging, '
            || 'before garbage collection. Find the code with record_function or with_stack=True. '
        ELSE if(slow_ranks = 1, 'Look for what only that rank does, such as checkpoints. Otherwise garbage', 'Garbage')
            || ' collection is the usual cause, then logging and a busy CPU. Try gc.disable(), with '
            || 'gc.collect() on all ranks in the same step. '
    END || coalesce(
        'More steps would tell whether ' || _ranks_text(slower) || ' had bad luck or a slow machine. ', ''
    ) || _gain_text(gain_ns, cost_ns, is_partly_seen) || _predict_text(run, whatif) AS advice,
    _evidence('rank_steps', run, 'ORDER BY excess_ns DESC') AS evidence_sql,
    whatif
FROM _blame
INNER JOIN _turns USING (run, code)
LEFT JOIN _slow_spells USING (run, code)
LEFT JOIN _steady_sides USING (run, code)
LEFT JOIN unlike USING (run, code)
LEFT JOIN doubts USING (run);
