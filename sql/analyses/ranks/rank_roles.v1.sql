-- summary: Each rank's role, which it shares with its peers, and its place in the job's groups.
-- scope: run
-- stored: yes
-- grain: run, rank
-- caveat: Roles are inferred. Peers are at the same stage of a pipeline and run the same kernels,
--   or without a GPU the same labelled work.
-- caveat: Stages come from the order of sends and receives, else from a group. Places in groups
--   come from their descriptions, such as `mesh_tp`, and are NULL where the trace has none.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: role INTEGER From 0, in the order of each role's lowest rank.
-- column: role_size INTEGER Traced ranks that have the role.
-- column: stage INTEGER Its stage in a pipeline, from 0.
-- column: pipeline INTEGER Shared by the stages that pass work to each other, from 0.
-- column: tensor_index INTEGER Its place in its tensor-parallel group.
-- column: data_index INTEGER Its place in its data-parallel group.
-- column: expert_index INTEGER Its place in its expert-parallel group.
-- column: host VARCHAR Host name.
-- column: device INTEGER The GPU that ran most of its work.
-- check: role >= 0 AND role_size >= 1
WITH places AS (
    SELECT
        run, rank,
        arg_max(place, group_size) FILTER (kind = 'tensor') AS tensor_index,
        arg_max(place, group_size) FILTER (kind = 'data') AS data_index,
        arg_max(place, group_size) FILTER (kind = 'expert') AS expert_index,
        -- Groups that overlap are links between stages, and a place in one is no stage.
        bool_or(count(DISTINCT ranks) FILTER (kind = 'pipeline' AND group_size = 2) > 1) OVER (PARTITION BY run)
        AND max(group_size) FILTER (kind = 'pipeline') = 2 AS has_links,
        if(has_links, NULL, arg_max(place, group_size) FILTER (kind = 'pipeline')) AS stage,
        arg_max(ranks[1], group_size) FILTER (kind = 'pipeline') AS first_rank
    FROM (
        SELECT *, _parallelism(description) AS kind, list_position(ranks, rank) - 1 AS place
        FROM process_groups_v1
        WHERE kind IS NOT NULL AND group_size > 1
    )
    GROUP BY run, rank
),

devices AS (
    SELECT run, rank, arg_max(device, (events, -device))::INTEGER AS device
    FROM (SELECT run, rank, device, count(*) AS events FROM _gpu_work GROUP BY ALL)
    GROUP BY ALL
),

placed AS (
    SELECT
        run, rank, host, device, tensor_index, data_index, expert_index, program,
        coalesce(s.stage, p.stage) AS known_stage,
        coalesce(s.first_rank, p.first_rank) AS origin,
        -- Behind an untraced rank, nothing shows which stages are alike.
        min(rank) OVER (
            PARTITION BY run, known_stage, if(known_stage IS NULL AND s.rank IS NOT NULL, rank, NULL),
                if(known_stage IS NULL, program, NULL)
        ) AS first_peer
    FROM (SELECT run, rank, max(host) AS host FROM traces_v1 GROUP BY ALL)
    LEFT JOIN places AS p USING (run, rank)
    LEFT JOIN _stages AS s USING (run, rank)
    LEFT JOIN _programs USING (run, rank)
    LEFT JOIN devices USING (run, rank)
)

SELECT
    run, rank,
    (dense_rank() OVER (PARTITION BY run ORDER BY first_peer) - 1)::INTEGER AS role,
    count(*) OVER (PARTITION BY run, first_peer)::INTEGER AS role_size,
    known_stage::INTEGER AS stage,
    if(origin IS NULL, NULL, dense_rank() OVER (PARTITION BY run ORDER BY origin) - 1)::INTEGER AS pipeline,
    tensor_index::INTEGER AS tensor_index, data_index::INTEGER AS data_index,
    expert_index::INTEGER AS expert_index, host, device
FROM placed
ORDER BY run, rank;
