-- summary: The kind of parallelism that a process group's description names, as Megatron,
--   DeviceMesh and the serving engines write it. A group that spans two kinds has none.
CREATE MACRO _parallelism(description) AS
    CASE regexp_replace(lower(description), '^mesh_|(_model)?(_parallel)?(_group)?(:.*)?$', '', 'g')
        WHEN 'tp' THEN 'tensor' WHEN 'tensor' THEN 'tensor'
        WHEN 'pp' THEN 'pipeline' WHEN 'pipeline' THEN 'pipeline'
        WHEN 'ep' THEN 'expert' WHEN 'expert' THEN 'expert'
        WHEN 'cp' THEN 'context' WHEN 'context' THEN 'context'
        WHEN 'dp' THEN 'data' WHEN 'data' THEN 'data' WHEN 'dp_shard' THEN 'data'
        WHEN 'dp_replicate' THEN 'data' WHEN 'fsdp' THEN 'data'
    END;

-- From PyTorch 2.16 on, a pipeline may have a group for each direction between two ranks, the sender first.
CREATE MACRO _is_pipeline_edge(description) AS starts_with(description, 'pp_p2p_round_');
