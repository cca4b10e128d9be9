-- summary: How the sizes of the compared steps differ, in one row.
-- scope: runs
WITH steps AS MATERIALIZED (FROM _compared_steps),

contexts AS (
    SELECT s.run, capture, job_step AS step, max(context_tokens) AS context_tokens
    FROM _step_contexts
    INNER JOIN _asked_spans AS s USING (trace_id, step)
    GROUP BY ALL
),

attention AS (
    SELECT run, capture, step, max(total_ns) AS attention_ns
    FROM _step_measures
    WHERE section = 'family' AND name = 'attention'
    GROUP BY ALL
),

sizes AS (
    SELECT
        any_value(phase) AS phase,
        avg(duration_ns) FILTER (is_candidate) / nullif(avg(duration_ns) FILTER (NOT is_candidate), 0) - 1 AS mean_change,
        [median(batch_size) FILTER (NOT is_candidate), median(batch_size) FILTER (is_candidate)]::BIGINT[] AS requests,
        [median(tokens) FILTER (NOT is_candidate), median(tokens) FILTER (is_candidate)]::BIGINT[] AS counts,
        [median(context_length) FILTER (NOT is_candidate), median(context_length) FILTER (is_candidate)] AS lengths,
        [median(attention_ns) FILTER (NOT is_candidate), median(attention_ns) FILTER (is_candidate)] AS attending_ns,
        median(duration_ns) FILTER (NOT is_candidate) AS step_ns,
        coalesce(counts[2] / nullif(counts[1], 0), requests[2] / nullif(requests[1], 0)) AS token_ratio,
        -- Contexts grow with every step, so those of two recordings are never quite equal.
        coalesce(abs(lengths[2] / nullif(lengths[1], 0) - 1) > 0.05, false) AS do_contexts_differ,
        count(context_tokens) > 0 AS has_contexts,
        bool_or(is_matched) AS is_matched
    FROM (
        -- A prompt attends at least to itself.
        SELECT *, coalesce(context_tokens, if(phase = 'prefill' AND count(context_tokens) OVER () = 0, tokens, NULL)) / nullif(batch_size, 0) AS context_length
        FROM steps
        LEFT JOIN contexts USING (run, capture, step)
    )
    LEFT JOIN attention USING (run, capture, step)
)

SELECT
    phase, mean_change,
    -- A server's steps state their own size.
    if(phase IS NULL AND token_ratio IS NULL, work_ratio, NULL) AS work_ratio,
    -- A longer context explains what attention has grown by, up to as much again as the context has.
    token_ratio + if(do_contexts_differ, greatest(
        least(attending_ns[2], attending_ns[1] * token_ratio * lengths[2] / lengths[1]) - attending_ns[1] * token_ratio, 0
    ) / step_ns, 0) AS ratio,
    if(is_matched AND NOT do_contexts_differ, 'steps of equal size are paired', nullif(concat_ws(
        ', ',
        if(requests[1] <> requests[2], 'batch size ' || requests[1] || ' -> ' || requests[2], NULL),
        if(counts[1] <> counts[2], 'tokens ' || counts[1] || ' -> ' || counts[2], NULL),
        if(do_contexts_differ, if(has_contexts, 'context length ', 'mean prompt ') || lengths[1]::BIGINT || ' -> ' || lengths[2]::BIGINT, NULL),
        if(phase IS NULL AND token_ratio IS NULL, work_difference, NULL)
    ), '')) AS difference,
    NOT do_contexts_differ AND (is_matched OR if(ratio IS NULL AND NOT (phase IS NULL AND work_ratio IS NOT NULL), NULL, difference IS NULL)) AS is_alike
FROM sizes, _compared_work;
