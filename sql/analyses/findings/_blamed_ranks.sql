-- summary: The causes that lie with certain ranks, and what `stragglers` says of those.
-- scope: run
-- requires: rows of _blame
-- stored: yes
-- grain: run, scenario
-- column: run VARCHAR Run name.
-- column: scenario INTEGER The change that is replayed.
-- column: excess_ns DOUBLE The greatest of their excesses.
-- column: causes_text VARCHAR Where their causes differ, the two greatest in words, each with its rank.
-- column: cause VARCHAR The slowest rank's cause.
-- column: cause_kind VARCHAR Its kind.
-- column: is_one_kernel BOOLEAN As in `_slower_work`, for all of them.
-- column: loaded_family VARCHAR Likewise.
-- column: is_own_work BOOLEAN Likewise.
-- column: host_ratio DOUBLE As in `_slower_work`, if all have one: the least.
-- column: places VARCHAR Their hosts and GPUs, in words; NULL if unknown.
WITH named AS (
    SELECT
        *,
        if(code = 'stage_imbalance', role_ns, rank_ns) AS own_ns,
        -- Most peers do not wait for a rank whose group is small, or that waits for input itself. It is no less slow for that.
        if(2 * excess_ns < own_ns, own_ns, excess_ns) AS awaited_ns,
        greatest(all_excess_ns, gain_ns) AS worked_ns,
        nullif(concat_ws(' ', left(host, 60), 'GPU ' || device), '') AS place,
        row_number() OVER (PARTITION BY run, scenario, cause ORDER BY excess_ns DESC, rank) = 1 AS leads_cause
    FROM (SELECT run, scenario, code, gain_ns, unnest(ranks) AS rank FROM _blame WHERE code <> 'host_stalls')
    INNER JOIN stragglers_v2 USING (run, rank)
    LEFT JOIN (SELECT run, rank, excess_ns AS rank_ns FROM _slow_ranks) USING (run, rank)
    LEFT JOIN (SELECT run, role, excess_ns AS role_ns FROM _heavy_roles) USING (run, role)
    LEFT JOIN (SELECT run, rank, is_one_kernel, loaded_family, is_own_work, host_ratio, all_excess_ns FROM _slower_work) USING (run, rank)
)

SELECT
    run, scenario,
    -- Peers whose hosts are behind wait for the same lag again at each collective.
    max(if(code = 'straggler' AND cause_kind IS NOT NULL AND awaited_ns > 1.25 * worked_ns, worked_ns, awaited_ns)) AS excess_ns,
    if(
        count(DISTINCT cause) > 1 AND NOT bool_and(cause_kind = 'kernels'),
        ',' || array_to_string(list(
            ltrim(_slower_in_text(cause, cause_kind), ',') || ' on rank ' || rank ORDER BY excess_ns DESC, rank
        ) FILTER (leads_cause AND cause_kind IS NOT NULL)[:2], ' and'),
        NULL
    ) AS causes_text,
    arg_max_null(cause, (excess_ns, rank)) AS cause,
    arg_max_null(cause_kind, (excess_ns, rank)) AS cause_kind,
    bool_and(is_one_kernel IS true) AND count(DISTINCT cause) = 1 AS is_one_kernel,
    if(count(loaded_family) = count(*) AND count(DISTINCT loaded_family) = 1, min(loaded_family), NULL) AS loaded_family,
    bool_and(is_own_work IS true) AS is_own_work,
    if(count(host_ratio) = count(*), min(host_ratio), NULL) AS host_ratio,
    nullif(array_to_string(list(DISTINCT place ORDER BY place)[:4], ', '), '')
    || if(count(DISTINCT place) > 4, ' and more', '') AS places
FROM named
GROUP BY run, scenario;
