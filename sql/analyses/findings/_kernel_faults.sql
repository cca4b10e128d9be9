-- summary: Kernels that need not take as long as they do, each with the share that a fix would save.
-- scope: rank
-- stored: yes
-- grain: run, trace_id, event_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: event_id BIGINT The row in `events`.
-- column: fault VARCHAR `unfused_attention`, `misaligned_gemm` or `unfused_kernels`.
-- column: gain_frac DOUBLE The share saved.
WITH names AS MATERIALIZED (
    SELECT DISTINCT name, _is_generated(name) AS is_generated, _is_misaligned(name) AS is_misaligned
    FROM _span_names
    WHERE _is_gpu_work(category)
),

kernels AS (
    SELECT
        g.run, g.rank, trace_id, event_id, g.op_name, g.device, g.stream, g.start_ns,
        g.duration_ns, own_family,
        own_family IN ('elementwise', 'reduction', 'copy') AS is_light,
        is_light AND NOT is_generated AS is_fusible,
        own_family = 'gemm' AND is_misaligned AS is_misaligned
    FROM gpu_events_v1 AS g
    INNER JOIN _gpu_families USING (trace_id, event_id)
    LEFT JOIN names USING (name)
    WHERE g.kind = 'compute'
),

-- Each heavy kernel is followed by the light ones that share its number.
numbered AS MATERIALIZED (
    SELECT
        *,
        sum(if(is_light, 0, 1)) OVER (
            PARTITION BY trace_id, device, stream ORDER BY start_ns, event_id ROWS UNBOUNDED PRECEDING
        ) AS heavy
    FROM kernels
),

heavies AS (
    SELECT
        trace_id, device, stream, heavy, own_family,
        -- A classifier's or a router's softmax also lies between products, but not batched ones.
        own_family = 'gemm' AND coalesce(_is_batched_product(op_name), true) AS is_product
    FROM numbered
    WHERE NOT is_light
),

softmaxes AS (
    SELECT trace_id, device, stream, heavy
    FROM heavies
    WINDOW in_order AS (PARTITION BY trace_id, device, stream ORDER BY heavy)
    QUALIFY own_family = 'softmax' AND lag(is_product) OVER in_order AND lead(is_product) OVER in_order
),

bouts AS (
    SELECT trace_id, device, stream, heavy, max(duration_ns) AS longest_ns, sum(duration_ns) AS all_ns, count(*) AS parts
    FROM numbered
    WHERE is_fusible
    GROUP BY ALL
),

judged AS (
    SELECT
        k.*,
        own.heavy IS NOT NULL OR (is_light AND next.heavy IS NOT NULL) AS is_between_products,
        -- A fused kernel takes about as long as the longest of its parts. A very long run is a loop over tensors.
        1 - greatest(longest_ns, if(parts > 32, all_ns / 4, 0)) / nullif(all_ns, 0) AS fused_frac,
        parts
    FROM numbered AS k
    LEFT JOIN bouts AS b
        ON k.trace_id = b.trace_id AND k.device IS NOT DISTINCT FROM b.device
        AND k.stream IS NOT DISTINCT FROM b.stream AND k.heavy = b.heavy
    LEFT JOIN softmaxes AS own
        ON k.trace_id = own.trace_id AND k.device = own.device AND k.stream = own.stream AND k.heavy = own.heavy
    LEFT JOIN softmaxes AS next
        ON k.trace_id = next.trace_id AND k.device = next.device AND k.stream = next.stream
        AND k.heavy + 1 = next.heavy
)

SELECT
    run, rank, trace_id, event_id,
    CASE
        WHEN is_between_products THEN 'unfused_attention'
        WHEN is_misaligned THEN 'misaligned_gemm'
        WHEN is_fusible AND parts >= 3 THEN 'unfused_kernels'
    END AS fault,
    CASE fault WHEN 'unfused_attention' THEN 1 WHEN 'misaligned_gemm' THEN 0.5 ELSE fused_frac END
        AS gain_frac
FROM judged
WHERE fault IS NOT NULL;
