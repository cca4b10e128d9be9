-- summary: Each row of `_last_failures` and `_before_failures`, with what had filled the device beyond what a step needs:
--   `filler_text` words it, if anything stands out. With `is_piled_up`, a smaller batch or another allocator would only fail later.
-- scope: run
-- requires: snapshot
-- grain: run, rank, device
-- Where a site hardly grows, what it held before has leaked only as far as its number of tensors accounts for that.
WITH leaks AS (
    SELECT run, rank, device, arg_max(call_site, (site_bytes, call_site)) AS leak, max(site_bytes) AS leaked_bytes
    FROM (
        SELECT
            *,
            if(
                growth_bytes >= last_bytes / 1000, last_bytes,
                least(last_bytes, greatest(growth_bytes, point_growth_bytes::HUGEINT * tensors))
            ) AS site_bytes
        FROM memory_growth_v1
        LEFT JOIN (
            SELECT trace_id, device, holder AS call_site, sum(allocations) AS tensors FROM _snapshot_holdings WHERE is_failure GROUP BY ALL
        ) USING (trace_id, device, call_site)
    )
    GROUP BY ALL
),

judged AS (
    SELECT
        *,
        CASE
            WHEN regrown_bytes >= greatest(requested_bytes / 2, allocated_bytes / 10) THEN 'regrown'
            WHEN leaked_bytes >= greatest(requested_bytes, allocated_bytes - earlier_peak_bytes) THEN 'leak'
            WHEN kept_bytes >= greatest(requested_bytes, allocated_bytes / 10) THEN 'kept'
            WHEN allocated_bytes >= 1.5 * earlier_peak_bytes OR leaked_bytes >= requested_bytes THEN 'unusual'
        END AS filler
    FROM _last_failures
    LEFT JOIN _before_failures USING (run, rank, trace_id, device)
    LEFT JOIN _kept_passes USING (run, rank, trace_id, device)
    LEFT JOIN _regrown_tensors USING (run, rank, trace_id, device)
    LEFT JOIN leaks USING (run, rank, device)
)

SELECT
    *,
    coalesce(filler IN ('regrown', 'kept'), false) AS is_piled_up,
    CASE filler
        WHEN 'regrown' THEN 'The tensor of ' || _size(regrown_bytes) || ' from ' || _short_site(regrown_site) || ' is replaced by a larger '
            || 'one again and again. If it collects results, move each to the host first (eval_accumulation_steps, for a Trainer).'
        WHEN 'leak' THEN 'What ' || _short_site(leak) || ' holds keeps growing: fix that first.'
        WHEN 'kept' THEN _size(kept_bytes) || ' is from ' || _counted(passes, 'earlier call') || ' of modules, with no backward pass. If '
            || 'that is not to be trained on, as in an evaluation, ' || if(
                keeps_graphs, 'run it under torch.no_grad(), and keep only .item() of a loss.',
                'move the outputs to the host, or keep only their metrics, under torch.no_grad().'
            )
        WHEN 'unusual' THEN 'Earlier steps peaked at ' || _size(earlier_peak_bytes) || ', so first find what differs here, such as '
            || 'a longer batch, or an evaluation that keeps its graphs.'
    END AS filler_text
FROM judged;
