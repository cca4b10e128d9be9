-- summary: `copy_bandwidth_series` as counter points under HTA's names.
SELECT
    run, rank, trace_id, at_ns,
    device AS pid,
    CASE direction
        WHEN 'memset' THEN 'Memset' WHEN 'unknown' THEN 'Memcpy Unknown' ELSE 'Memcpy ' || direction
    END AS name,
    NULL::BIGINT AS counter_id,
    'Memcpy BW' AS series,
    gb_per_s AS value
FROM copy_bandwidth_series_v1
ORDER BY run, trace_id, at_ns, name;
