-- summary: How many tokens the requests of a serving step attend to, where its markers say.
-- scope: rank
-- requires: rows of _span_names WHERE _is_serving_step(name) AND _stated_context(name) IS NOT NULL
-- grain: run, trace_id, step
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number.
-- column: context_tokens BIGINT Summed over the requests.
WITH markers AS (
    SELECT run, rank, trace_id, event_id, start_ns, end_ns, start_ns AS step_at_ns, _stated_context(name) AS context_tokens
    FROM events
    WHERE _is_on_host(category) AND _is_serving_step(name) AND context_tokens IS NOT NULL
),

outermost AS (FROM _outermost('markers', event_id)),

step_spans AS (FROM _step_spans)

SELECT run, rank, trace_id, step, sum(context_tokens)::BIGINT AS context_tokens
FROM _with_step('outermost', 'step_spans')
WHERE step IS NOT NULL
GROUP BY ALL;
