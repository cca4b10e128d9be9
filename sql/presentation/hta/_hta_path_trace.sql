-- summary: `events`, with those on `_hta_path` marked.
-- param: hta_only_critical BOOLEAN = true Whether to drop other spans, but annotations and frames.
-- param: hta_arrows BOOLEAN = false Whether the trace's own arrows stay.
SELECT e.*, if(is_critical, '{"critical": 1}', NULL) AS extra_args
FROM events AS e
LEFT JOIN (SELECT DISTINCT trace_id, event_id, true AS is_critical FROM _hta_path)
    USING (trace_id, event_id)
WHERE CASE
    WHEN phase IN ('s', 't', 'f') THEN coalesce(getvariable('hta_arrows'), false)
    WHEN phase = 'X' AND coalesce(getvariable('hta_only_critical'), true)
        THEN is_critical OR category IN ('user_annotation', 'python_function')
    ELSE true
END
ORDER BY run, trace_id, event_id;
