-- summary: The versions of NCCL, CUDA, the driver and the like that each run reports, and its GPUs.
-- scope: run
-- stored: yes
-- grain: run, name
-- empty: The files state no versions.
-- column: run VARCHAR Run name.
-- column: name VARCHAR Such as `nccl_version` or `cuda_driver_version`.
-- column: version VARCHAR Its value; several, joined by commas, if the ranks differ.
WITH stated AS (
    SELECT run, key AS name, value ->> '$' AS version
    FROM _metadata
    WHERE regexp_matches(key, '_version$') AND NOT starts_with(key, 'mast_')
    UNION
    SELECT run, 'nccl_version', value ->> 'nccl_version' FROM _metadata WHERE key = 'distributedInfo'
    UNION
    SELECT run, 'gpu', name FROM devices_v1
)

SELECT run, name, string_agg(version, ', ' ORDER BY version) AS version
FROM stated
WHERE version <> ''
GROUP BY run, name
ORDER BY run, name;
