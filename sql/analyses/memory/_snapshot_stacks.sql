-- summary: Each stack of a snapshot, with its call site and the part of a step that it is of.
-- scope: rank
-- requires: snapshot
-- stored: yes
-- grain: run, trace_id, stack_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: stack_id VARCHAR The row in `allocator_stacks`.
-- column: call_site VARCHAR The first frame outside PyTorch, else the node of the backward pass.
-- column: frames VARCHAR[] Its Python frames, innermost first; all its frames if it has none.
-- column: part VARCHAR `backward`, `optimizer` or `module`; NULL for any other.
-- column: may_fail BOOLEAN Whether PyTorch itself catches a failure there.
WITH written AS (
    SELECT run, rank, trace_id, stack_id, _frames_text(frames) AS whole FROM allocator_stacks
),

sorted AS (
    SELECT
        *,
        list_filter(whole, lambda f: _is_python_frame(f)) AS python,
        list_filter(python, lambda f: NOT _passes_call_on(f)) AS own,
        list_filter(list_transform(whole, lambda f: _autograd_node(f)), lambda n: n IS NOT NULL)[1] AS node,
        len(list_filter(whole, lambda f: _is_autograd_frame(f))) > 0 AS is_in_engine
    FROM written
)

SELECT
    run, rank, trace_id, stack_id,
    coalesce(own[1], '(backward) ' || node, python[1], if(is_in_engine, '(backward)', NULL)) AS call_site,
    if(len(python) > 0, python, whole) AS frames,
    CASE
        -- The backward pass has a thread of its own, which the user's code does not start.
        WHEN is_in_engine OR len(own) = 0 OR regexp_matches(python[-1], 'autograd|checkpoint\.py') THEN 'backward'
        WHEN len(list_filter(python, lambda f: _is_optimizer_frame(f))) > 0 THEN 'optimizer'
        WHEN len(list_filter(python, lambda f: _is_module_call_frame(f))) > 0 THEN 'module'
    END AS part,
    len(list_filter(whole, lambda f: _tries_workspace(f))) > 0 AS may_fail
FROM sorted;
