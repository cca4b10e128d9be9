-- summary: A role, such as a pipeline's stage, that has more work than the others in every replica.
-- scope: run
-- requires: rows of _blame WHERE code = 'stage_imbalance'
-- grain: run, code, title
WITH roles AS (
    SELECT
        run, _sorted_set(list(stage)) AS stages, max(role_size) = 1 AS is_one_rank,
        is_one_rank OR coalesce(max(role_size) = max(tensor_index) + 1, false) AS is_one_replica,
        if(count(host) = count(*) AND min(host) = max(host) AND max(host_ranks) = count(*), min(host), NULL) AS own_host
    FROM (SELECT *, count(*) OVER (PARTITION BY run, host) AS host_ranks FROM rank_roles_v1)
    SEMI JOIN _heavy_roles USING (run, role)
    GROUP BY run
),

computing AS MATERIALIZED (SELECT DISTINCT run, coalesce(annotation, '') FROM _host_context WHERE op_name IS NOT NULL)

SELECT
    run, code,
    CASE len(stages)
        WHEN 0 THEN _capitalised(_ranks_text(ranks)) || if(len(ranks) = 1, ' has', ' have')
            || ' other work than the rest, and '
        WHEN 1 THEN 'Pipeline stage ' || stages[1] || ' (' || _ranks_text(ranks) || ') has '
        ELSE 'Pipeline stages ' || _ranges(stages) || ' (' || _ranks_text(ranks) || ') have '
    END || _duration(excess_ns) || ' more ' || if(len(stages) = 0, 'of it a step', 'work a step than the others')
    || _slower_in_text(cause, cause_kind) AS title,
    cost_ns, ranks,
    CASE
        WHEN cause_kind = 'annotation' AND (run, cause) NOT IN (FROM computing) AND run IN (SELECT run FROM computing)
            THEN 'That code runs no operator, so it is probably no layer. The cost is that of sharing it out; making it quicker or rarer gains more. '
        WHEN len(stages) = 0 THEN 'Give that work more of the ranks, or move some of it to the others. '
        ELSE 'Move layers to the lighter stages, and count the embedding and the loss as layers. '
    END
    || CASE
        WHEN is_one_replica THEN 'With one replica traced, a slow machine would look the same' || coalesce(' (' || places || ')', '')
            || if(is_one_rank, '; --fix-rank ' || _ranges(ranks) || ' predicts that case', '') || '. '
        WHEN own_host IS NOT NULL THEN 'These ranks alone run on ' || left(own_host, 60) || ', so a slow machine would look the same. '
        WHEN 4 * gain_ns < excess_ns AND len(stages) > 0
            THEN 'Sharing it out gains little. If the stage is no larger than the others, check its machines. '
        ELSE ''
    END
    || _gain_text(gain_ns, cost_ns, is_partly_seen) || _predict_text(run, whatif) AS advice,
    _evidence('stragglers', run, 'ORDER BY excess_ns DESC') AS evidence_sql,
    whatif
FROM _blame
INNER JOIN _blamed_ranks USING (run, scenario)
INNER JOIN roles USING (run)
WHERE code = 'stage_imbalance';
