-- summary: Each distinct Python stack in the dumps.
-- scope: run
-- requires: dump
-- stored: yes
-- grain: run, stack_id
-- empty: No stacks were recorded. Only pickled flight-recorder dumps have them.
-- column: run VARCHAR Run name.
-- column: stack_id VARCHAR The same for equal stacks on any rank.
-- column: call_site VARCHAR The first frame outside PyTorch and thin wrappers around it.
-- column: frames VARCHAR[] Every frame as `file:line in function`, innermost first.
WITH texts AS (SELECT DISTINCT run, value FROM _metadata WHERE key = 'stacks'),

stacks AS (
    SELECT DISTINCT run, unnest(json_keys(value)) AS stack_id, unnest(value -> '$.*') AS stack
    FROM texts
),

written AS (SELECT run, stack_id, _frames_text(stack) AS frames FROM stacks)

SELECT
    run, stack_id,
    coalesce(list_filter(frames, lambda f: NOT (_is_native_frame(f) OR _passes_call_on(f)))[1], frames[1]) AS call_site,
    frames
FROM written
ORDER BY run, call_site, stack_id;
