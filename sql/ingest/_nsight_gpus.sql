-- summary: A process in which XLA drives each GPU from a thread of its own is a rank for each. Autograd has
--   such threads too, but its GPUs are parts of one rank.

-- Those GPUs, or none.
CREATE MACRO _nsys_peer_gpus(prefix, wanted) AS TABLE
WITH launchers AS (
    SELECT DISTINCT try_cast(k.deviceId AS INTEGER) AS device, c.globalTid
    FROM _nsys_own(prefix || 'kernels', wanted) AS k
    INNER JOIN query_table(prefix || 'strings') AS s ON coalesce(k.demangledName, k.shortName) = s.id
    INNER JOIN _nsys_own(prefix || 'calls', wanted) AS c USING (correlationId)
    WHERE contains(s.value, 'nccl') AND device IS NOT NULL
),

signs AS (
    SELECT coalesce(r.text, s.value) AS name
    FROM _nsys_own(prefix || 'ranges', wanted) AS r
    LEFT JOIN query_table(prefix || 'strings') AS s ON r.textId = s.id
    UNION ALL
    SELECT s.value FROM _nsys_own(prefix || 'threads', wanted) AS t INNER JOIN query_table(prefix || 'strings') AS s ON t.nameId = s.id
)

SELECT device, list(DISTINCT _nsys_low_bits(globalTid)) AS threads, min(_nsys_xla_rank(s.value)) AS xla_rank
FROM launchers
LEFT JOIN query_table(prefix || 'threads') AS t USING (globalTid)
LEFT JOIN query_table(prefix || 'strings') AS s ON t.nameId = s.id
WHERE
    (SELECT count(DISTINCT device) > 1 AND count(DISTINCT globalTid) = count(*) FROM launchers)
    AND EXISTS (FROM signs WHERE regexp_matches(name, '^Xla(Module|Launcher):'))
GROUP BY device
ORDER BY device;

-- Each has the threads that are no other's. The work of any further GPU goes to the first.
CREATE MACRO _nsys_one_gpu(events, gpus, own_device, trace) AS TABLE
WITH owners AS (
    SELECT event_id, correlation, if(device IN (SELECT device FROM query_table(gpus)), device, first_device) AS owner
    FROM query_table(events), (SELECT min(device) AS first_device FROM query_table(gpus))
    WHERE device IS NOT NULL
)

SELECT e.* REPLACE (trace AS trace_id)
FROM query_table(events) AS e
LEFT JOIN owners AS work USING (event_id)
LEFT JOIN (SELECT correlation, bool_or(owner = own_device) AS is_own FROM owners GROUP BY ALL) AS launch
    ON e.correlation = launch.correlation
LEFT JOIN (SELECT unnest(threads) AS tid, device FROM query_table(gpus)) AS thread ON e.tid = thread.tid
WHERE coalesce(work.owner = own_device, launch.is_own, thread.device = own_device, true)
ORDER BY event_id;
