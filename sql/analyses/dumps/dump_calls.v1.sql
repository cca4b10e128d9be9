-- summary: The calls of all ranks side by side: ranks that made the same call share a row.
-- scope: run
-- requires: dump
-- grain: run, group_id, seq, batch_position, call, state, call_site, ranks
-- doubts: _dump_call_doubts
-- param: only_ranks INTEGER[] Only the calls of these ranks; `--selected-ranks` sets it.
-- empty: There are no flight-recorder dumps.
-- column: run VARCHAR Run name.
-- column: group_id VARCHAR The row in `dump_groups`.
-- column: process_group VARCHAR The group's name.
-- column: seq BIGINT Sequence number.
-- column: batch_position INTEGER Place in a batch.
-- column: ranks INTEGER[] The ranks that made this call.
-- column: call VARCHAR Operation, data type and input shape.
-- column: state VARCHAR `scheduled`, `started` or `completed`.
-- column: call_site VARCHAR As in `dump_stacks`.
-- column: group_description VARCHAR Such as `default_pg`.
WITH calls AS (
    SELECT
        run, group_id, process_group, seq, batch_position, is_p2p, state, call_site,
        trim(
            _call_text(op, NULL, peer, NULL, NULL) || ' '
            || _tensors_text(input_sizes, input_dtypes)
        ) AS call,
        list(DISTINCT rank ORDER BY rank) AS ranks,
        min(created_at_ns) AS created_at_ns
    FROM dump_entries_v1
    LEFT JOIN dump_stacks_v1 USING (run, stack_id)
    WHERE
        getvariable('only_ranks') IS NULL
        OR list_contains(getvariable('only_ranks')::INTEGER[], rank)
    GROUP BY ALL
)

SELECT
    run, group_id, calls.process_group, seq, batch_position, calls.ranks, call, state, call_site,
    g.description AS group_description
FROM calls
INNER JOIN dump_groups_v1 AS g USING (run, group_id)
ORDER BY
    run,
    min(created_at_ns) OVER (PARTITION BY run, group_id, is_p2p, seq, batch_position),
    seq, batch_position, len(calls.ranks) DESC, calls.ranks;
