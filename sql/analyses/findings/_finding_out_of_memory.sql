-- summary: An allocation that failed. Of several ranks, the first to fail for good is told.
-- scope: run
-- requires: snapshot
-- grain: run, code, title
WITH told AS (
    SELECT DISTINCT ON (run)
        *,
        _sorted_set(list(rank) OVER (PARTITION BY run, was_outlived)) AS ranks,
        count(DISTINCT cause) OVER (PARTITION BY run, was_outlived) > 1 AS do_causes_differ,
        reserved_bytes - allocated_bytes AS unused_bytes,
        reserved_bytes::HUGEINT + free_bytes AS within_reach_bytes,
        -- The step would have asked for more after this, so a twentieth to spare is none.
        (allocated_bytes::HUGEINT + requested_bytes) / (reserved_bytes::HUGEINT + coalesce(free_bytes, 0)) AS filled_frac,
        -- The allocator asks the device for up to 20 MiB more than a request.
        free_bytes >= requested_bytes + 20 * 1024 * 1024 AS had_room,
        cause = 'fragmentation' AND filled_frac >= 0.95 AS is_nearly_full
    FROM _memory_fillers
    ORDER BY run, was_outlived, at_ns, rank, device
),

logged AS (SELECT run, _sorted_set(list(rank)) AS logged_ranks FROM _log_crashes WHERE cause = 'out_of_memory' GROUP BY run),

doubts AS (
    SELECT
        run,
        CASE
            WHEN list_contains(logged_ranks, told.rank) THEN NULL
            WHEN len(logged_ranks) > 0 AND NOT was_outlived
                THEN 'The log has ' || _ranks_text(logged_ranks) || ' out of memory instead, so the rank of '
                || _short_text(parse_filename(path)) || ' may count within its host.'
            WHEN (run, path) IN (SELECT run, path FROM problems WHERE code = 'rank_assigned')
                THEN _short_text(parse_filename(path)) || ' states no rank.'
        END AS rank_doubt
    FROM told
    LEFT JOIN logged USING (run)
),

holders AS (
    SELECT
        trace_id, device,
        array_to_string(list(
            _short_site(holder) || ' (' || _size(held_bytes) || if(tensors > 1, ' in ' || _counted(tensors, 'tensor'), '') || ')'
            ORDER BY held_bytes DESC, holder
        )[:3], ', ') AS largest
    FROM (
        SELECT trace_id, device, holder, sum(held_bytes) AS held_bytes, sum(allocations) AS tensors
        FROM _snapshot_holdings
        WHERE is_failure
        GROUP BY ALL
    )
    GROUP BY ALL
),

peers AS (
    SELECT run, quantile_disc(peak_reserved_bytes, 0.5) AS peers_reserved_bytes FROM _fullest_snapshots ANTI JOIN told USING (run, rank) GROUP BY run
),

advised AS (
    SELECT
        told.*,
        CASE
            WHEN most_reserved_bytes - within_reach_bytes >= greatest(requested_bytes, most_reserved_bytes / 20)
                THEN 'Earlier it could reserve ' || _size(most_reserved_bytes) || ', so another process or library has '
                || 'taken memory since: check nvidia-smi.'
            WHEN cause = 'capacity' AND within_reach_bytes < 0.8 * peers_reserved_bytes
                THEN 'Other ranks could reserve ' || _size(peers_reserved_bytes) || '. Unless this GPU is smaller, another process '
                || 'holds its memory: check nvidia-smi.'
            WHEN requested_bytes > within_reach_bytes AND reserved_bytes < free_bytes AND requested_bytes < 1e9
                THEN 'The request is small for a GPU, and this process held next to nothing, so another probably holds the '
                || 'memory: check nvidia-smi.'
            WHEN had_room THEN 'The device had room, so look for a limit from set_per_process_memory_fraction.'
        END AS outside_text,
        CASE
            WHEN cause = 'capacity' AND requested_bytes > reserved_bytes + free_bytes
                THEN 'The request alone is more than the device can give: check that tensor''s shape, or compute it in chunks.'
            WHEN cause = 'capacity'
                THEN 'No setting of the allocator can help. Shrink the largest holders: a smaller batch or checkpointing '
                || 'for activations, sharding or lower precision for weights and optimizer state.'
            WHEN 2 * unreleased_bytes > unused_bytes
                THEN 'The allocator kept ' || _size(unreleased_bytes) || ' that it takes back except while a CUDA graph is captured. '
                || 'Call torch.cuda.empty_cache() before a capture, and avoid record_stream in it.'
            WHEN 2 * rounded_bytes > unused_bytes
                THEN 'Of the unused memory, ' || _size(rounded_bytes) || ' is rounding: give roundup_power2_divisions more divisions, or drop it.'
            WHEN 2 * pooled_bytes > unused_bytes AND pools = 1
                THEN 'Most of the unused memory is in one private pool, as of a CUDA graph, which needs it for replays. Free '
                || 'the graph before this, or capture a smaller one.'
            WHEN 2 * pooled_bytes > unused_bytes
                THEN 'Most of the unused memory is in private pools, such as those of CUDA graphs: let graphs share one, or capture fewer.'
            WHEN is_nearly_full
                THEN 'With this request tensors alone would fill ' || _percent_text(filled_frac) || ', so use less'
                || if(is_expandable, '.', '; PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True helps only if the step was at its peak.')
            WHEN is_expandable
                THEN 'Expandable segments are already on, so leave more room: use a smaller batch, or the same shapes in every step.'
            ELSE 'Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True' || if(limits_splits, ' in place of max_split_size_mb.', '.')
        END AS remedy_text
    FROM told
    LEFT JOIN _unused_memory USING (run, rank, trace_id, device)
    LEFT JOIN peers USING (run)
)

SELECT
    run,
    'out_of_memory' AS code,
    if(was_outlived, 'low', 'critical') AS severity,
    'Rank ' || rank || if(rank_doubt IS NULL, '', ' (inferred)') || ' ran out of memory ('
    || CASE WHEN had_room THEN 'though the device had room' WHEN is_nearly_full THEN cause || ', but nearly full' ELSE cause END
    || ') asking for ' || _size(requested_bytes) || ' at '
    || _short_site(call_site)
    || if(len(ranks) > 1, ', as did ' || _ranks_text(list_filter(ranks, lambda r: r <> rank)), '')
    || CASE
        WHEN is_tolerated THEN '; PyTorch catches that, and gives cuDNN a smaller workspace'
        WHEN was_caught THEN '; the job caught it and went on'
        WHEN was_outlived THEN '; the job went on, or was started again'
        ELSE ''
    END AS title,
    ranks,
    concat_ws(
        ' ',
        rank_doubt,
        'On GPU ' || device || ', tensors held ' || _size(allocated_bytes) || ', ' || _size(unused_bytes)
        || ' more was reserved but unused' || coalesce(', and ' || _size(free_bytes) || ' was free', '') || '.',
        'Whatever the GPU has beyond these ' || _size(within_reach_bytes) || ' was held outside this allocator.',
        'The largest holders: ' || largest || '.',
        filler_text,
        coalesce(outside_text, if(is_piled_up, 'Otherwise: ', '') || remedy_text),
        if(do_causes_differ, 'The cause differs between the ranks.', NULL)
    ) AS advice,
    _evidence('oom_events', run, '') AS evidence_sql
FROM advised
INNER JOIN doubts USING (run)
LEFT JOIN holders USING (trace_id, device);
