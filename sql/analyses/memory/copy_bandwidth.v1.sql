-- summary: Bytes copied and the speed reached, by direction and by pinned or pageable memory.
-- scope: rank
-- grain: run, rank, direction, is_pageable
-- caveat: `gb_per_s` is bytes over time, so tiny copies weigh little. It is the speed of one copy:
--   `copy_bandwidth_series` adds up those that run at once.
-- empty: No copies or memsets were recorded. For a GPU job, profile with ProfilerActivity.CUDA.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: direction VARCHAR `HtoD`, `DtoH`, `DtoD`, `PtoP` and the like, `memset` or `unknown`.
-- column: is_pageable BOOLEAN Whether the host side is pageable rather than pinned; NULL when
--   there is no host side or the trace does not say.
-- column: calls BIGINT Copies or memsets.
-- column: total_bytes BIGINT Sum of their sizes; NULL when none was recorded.
-- column: total_ns BIGINT Sum of their durations.
-- column: gb_per_s DOUBLE 10^9 bytes a second, over the copies that have a size and a duration.
-- column: max_gb_per_s DOUBLE The fastest of them.
-- check: calls > 0 AND total_ns >= 0
SELECT
    run, rank, direction, is_pageable,
    count(*) AS calls,
    try_cast(sum(size_bytes) AS BIGINT) AS total_bytes,
    sum(duration_ns)::BIGINT AS total_ns,
    sum(size_bytes) FILTER (duration_ns > 0)
    / nullif(sum(duration_ns) FILTER (size_bytes IS NOT NULL), 0) AS gb_per_s,
    max(size_bytes / nullif(duration_ns, 0)) AS max_gb_per_s
FROM _copies
GROUP BY ALL
ORDER BY run, rank, total_ns DESC, direction, is_pageable;
