-- summary: Ranks that are steadily slower than their peers. The cost is what fixing them gains, which
--   ends where the next slowest takes over.
-- scope: run
-- requires: rows of _blame WHERE code = 'straggler'
-- grain: run, code, title
WITH unplaced AS (
    SELECT run, rank
    FROM rank_roles_v1
    SEMI JOIN (
        FROM _comm_events
        WHERE (op IN ('send', 'recv') AND peer IS NULL) OR (trace_id, event_id) IN (SELECT trace_id, event_id FROM _pipeline_exchanges)
    ) USING (run, rank)
    WHERE stage IS NULL
),

slow AS (
    SELECT
        *,
        cost_ns < step_ns / 50 AND scenario > min(scenario) OVER (PARTITION BY run) AS is_hidden,
        cause_kind IS NULL AND gain_ns < step_ns / 100 AS is_harmless,
        _sorted_set(flatten(list(ranks) OVER (PARTITION BY run))) AS all_ranks,
        if(len(ranks) = 1, 'its', 'their') AS whose,
        is_partly_seen AND cause_kind IS NOT NULL AND (run, ranks[1]) IN (FROM unplaced) AS has_no_stage,
        'The cost is that of dropping the excess, not of sharing it out. ' AS unshared
    FROM _blame
    INNER JOIN _blamed_ranks USING (run, scenario)
    -- A slow link makes all of its ranks late, and has a finding of its own.
    WHERE code = 'straggler' AND NOT (cause_kind IS NULL AND EXISTS (
        FROM _finding_bandwidth AS b WHERE b.run = _blame.run AND b.ranks = _blame.ranks AND 2 * b.cost_ns >= excess_ns
    ))
),

callers AS (
    SELECT s.run, scenario, _agreed_text(caller_text) AS caller_text
    FROM slow AS s
    INNER JOIN _builtin_callers AS c ON s.run = c.run AND s.ranks[1] = c.rank AND s.cause = c.name
    GROUP BY s.run, scenario
)

SELECT
    run,
    if(is_hidden, 'hidden_straggler', 'straggler') AS code,
    CASE WHEN is_hidden THEN 'low' WHEN is_harmless THEN 'note' END AS severity,
    _capitalised(_ranks_text(ranks)) || coalesce(' (' || places || ')', '') || if(
        -- Peers wait for the same lag again at each collective, so the sum is no distance.
        cause_kind IS NULL,
        if(len(ranks) = 1, ' lags', ' lag') || ', and ' || whose || ' peers wait ' || _duration(excess_ns) || ' a step longer',
        if(len(ranks) = 1, ' is ', ' are ') || _duration(excess_ns) || ' a step slower than ' || whose || ' peers'
    )
    || coalesce(if(host_ratio > 0, ', throughout ' || whose || ' host code', causes_text), _slower_in_text(cause, cause_kind) || coalesce(caller_text, ''))
    || if(is_hidden, ', hidden behind a slower rank', '') AS title,
    if(is_hidden, 0, cost_ns) AS cost_ns,
    ranks,
    if(
        has_no_stage AND NOT is_hidden,
        'It sends and receives, so it may be a pipeline''s heavier stage; to move layers would gain less than this. Otherwise: ', ''
    ) || CASE
        WHEN is_hidden THEN 'Fixing it gains nothing until the slower rank is fixed. '
        WHEN is_harmless THEN 'No one part of its work explains that, and making that work as quick as its peers'' gains '
            || 'next to nothing. Its transfers may be slower. '
        WHEN host_ratio > 0
            THEN 'The code that launches kernels takes ' || _times_text(host_ratio) || ' as long, so check the CPU: pinning and '
            || 'NUMA, other processes, threads that hold the GIL, and its clock. '
        WHEN _interruption_advice(cause) IS NOT NULL THEN _interruption_advice(cause) || ' '
        WHEN is_one_kernel AND _is_pageable(cause) THEN 'Copy from pinned memory (pin_memory=True), with non_blocking=True. '
        WHEN cause_kind = 'kernels' AND routed_ratio >= 1.2 AND loaded_family IS NULL
            THEN 'It receives ' || _times_text(routed_ratio) || ' as much in all-to-alls as its peers, so its experts probably get more '
            || 'tokens. Balance the routing before you suspect the GPU. ' || unshared
        WHEN cause_kind = 'kernels' AND kernel_ratio >= 1.2 AND loaded_family IS NULL
            THEN 'It runs ' || _times_text(kernel_ratio) || ' as many kernels as its peers, as a heavier stage of a pipeline would, '
            || 'so the GPU may be sound. ' || unshared
        WHEN cause_kind = 'kernels' AND product_ratio >= 1.05
            THEN 'By the recorded shapes it does ' || _times_text(product_ratio) || ' as much arithmetic as its peers, so the GPU is '
            || 'probably sound. Even out the batches and the lengths of sequences. ' || unshared
        WHEN loaded_family IS NOT NULL THEN 'Its matrix products are about as quick as its peers'', so the GPU is probably sound. '
            || if(
                loaded_family = 'moe', 'Its experts get more tokens: balance the routing, or spread the busy experts. ',
                'It attends to more tokens: balance packed sequences by squared length, or causal chunks in a zigzag. '
            ) || unshared
        WHEN is_one_kernel THEN 'Its other kernels are about as quick as its peers'', so look for more work in this one, '
            || 'such as more tokens or busier experts, before you suspect the GPU. ' || unshared
        WHEN cause_kind = 'kernels' THEN 'Check the GPU for throttling, other processes and errors, or swap '
            || 'the machine. If it gets more tokens or busier experts than its peers, even those out. '
        WHEN cause_kind = 'untraced' THEN 'Find the code with record_function or with_stack=True; '
            || 'garbage collection, logging and checkpoints are usual causes. '
        WHEN cause_kind IS NULL THEN 'No one part of its work explains that: its host may only run behind '
            || 'the others'', or its transfers be slower. '
        WHEN _awaits_workers(cause)
            THEN 'Compare its data and storage with its peers''. Their loaders catch up while they wait for it, so if those are '
            || 'nearly as slow, the gain is far less unless all get more workers. '
        WHEN is_own_work THEN 'Its peers do not run that code' || if(cause_kind = 'annotation', '', ' at that place') || '. Run it less often, or in the background. '
        ELSE 'Compare that code''s input, storage and CPU on these ranks with the others''. '
    END || if(
        steps <= 2, if(steps = 1, 'One step', 'Two steps') || ' cannot show that it is always this rank; record more. ', ''
    )
    || _gain_text(gain_ns, slow.cost_ns, is_partly_seen)
    || _predict_text(run, if(is_hidden, '--fix-rank ' || _ranges(all_ranks), whatif)) AS advice,
    _evidence('stragglers', run, 'ORDER BY excess_ns DESC') AS evidence_sql,
    whatif
FROM slow
LEFT JOIN _straggler_loads USING (run, scenario)
LEFT JOIN callers USING (run, scenario);
