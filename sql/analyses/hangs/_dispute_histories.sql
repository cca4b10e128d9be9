-- summary: What the calls of each side of a dispute show, beside its own earlier ones and the other
--   side's. Its first rank stands for a side. Sizes can depend on the data, so a habit is of stacks and
--   operations alone.
-- scope: run
-- requires: rows of _disputes
-- stored: yes
-- grain: run, group_id, ranks
-- column: run VARCHAR Run name.
-- column: group_id VARCHAR Identifies the group across ranks.
-- column: ranks INTEGER[] The side.
-- column: is_alone_usual BOOLEAN Whether its disputed call, and not the other's, has followed the same call before.
-- column: shortcut_seq BIGINT Where it passed over the usual call, which the other made, to a later one of its loop.
-- column: skip VARCHAR In words, the call since which it has made each of the other's one number sooner.
-- column: others_extra VARCHAR The same in other words, if it has never made that call.
WITH sides AS (SELECT run, group_id, seq AS disputed_seq, ranks, ranks[1] AS rank FROM _disputes),

own AS (
    SELECT
        sides.*, seq, stack_id, hash(stack_id, op) AS word, if(stack_id IS NULL, NULL, hash(stack_id, form)) AS call,
        min(seq) OVER (PARTITION BY run, group_id, rank) AS first_seq
    FROM _dump_calls
    INNER JOIN sides USING (run, group_id, rank)
    WHERE seq <= disputed_seq AND NOT is_point_to_point AND batch_position = 0
),

-- Buffers wrap at different places.
calls AS (FROM own QUALIFY seq >= max(first_seq) OVER (PARTITION BY run, group_id)),

followed AS (
    SELECT
        *,
        lag(word) OVER in_order AS previous_word,
        lead(call) OVER in_order AS next_call,
        lag(seq) OVER (PARTITION BY run, group_id, rank, word ORDER BY seq) AS made_seq,
        count(DISTINCT rank) OVER (PARTITION BY run, group_id, stack_id) = 1 AS is_own_stack
    FROM calls
    WINDOW in_order AS (PARTITION BY run, group_id, rank ORDER BY seq)
),

marked AS MATERIALIZED (
    SELECT
        *,
        min(seq) OVER (PARTITION BY run, group_id, rank, previous_word, word) < seq AS is_usual,
        made_seq >= lag(made_seq) OVER (PARTITION BY run, group_id, rank ORDER BY seq) AS is_of_loop
    FROM followed
),

paired AS (
    SELECT
        a.run, a.group_id, a.ranks, a.seq, b.rank AS other_rank,
        a.seq = a.disputed_seq AND a.is_usual AND NOT b.is_usual AS is_alone_usual,
        a.previous_word = b.previous_word AND b.is_usual AND NOT a.is_usual AND a.is_of_loop AS is_shortcut,
        a.call = b.next_call AS is_ahead,
        if(is_ahead AND a.stack_id <> b.stack_id, {seq: a.seq, stack_id: b.stack_id, is_rare: b.is_own_stack}, NULL)
            AS passed_over,
        max(a.seq) FILTER (NOT is_ahead) OVER (PARTITION BY a.run, a.group_id, a.rank) AS last_in_step
    FROM marked AS a
    INNER JOIN marked AS b ON a.run = b.run AND a.group_id = b.group_id AND a.seq = b.seq AND a.rank <> b.rank
),

found AS (
    SELECT
        run, group_id, ranks, other_rank,
        bool_or(is_alone_usual) AS is_alone_usual,
        min(seq) FILTER (is_shortcut) AS shortcut_seq,
        min(passed_over) FILTER (seq > coalesce(last_in_step, 0)) AS skipped
    FROM paired
    GROUP BY run, group_id, ranks, other_rank
)

SELECT
    f.run, group_id, ranks, is_alone_usual, shortcut_seq,
    'Call sites suggest that rank ' || ranks[1] || ' skipped #' || skipped.seq || ' at ' || call_site
    || ', and ran one call ahead from there.' AS skip,
    if(
        skipped.is_rare,
        'Rank ' || other_rank || ' made #' || skipped.seq || ' at ' || call_site || ', with a stack that rank ' || ranks[1]
        || ' never had, and may have been one call behind since.',
        NULL
    ) AS others_extra
FROM found AS f
LEFT JOIN dump_stacks_v1 AS s ON f.run = s.run AND skipped.stack_id = s.stack_id;
