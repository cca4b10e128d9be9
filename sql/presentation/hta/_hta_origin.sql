-- summary: The moment from which HTA's `ts` counts: the first span of any rank.
-- stored: yes
-- grain: run
-- column: run VARCHAR Run name.
-- column: origin_ns BIGINT The moment that counts as zero.
SELECT run, min(start_ns) AS origin_ns
FROM events
WHERE end_ns IS NOT NULL AND category IS DISTINCT FROM 'Trace'
GROUP BY run;
