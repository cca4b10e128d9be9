-- summary: Members of barriers that nothing recorded. A pause is a wait for another rank if it ends
--   when that rank reaches the same place, this rank leaves before that one comes in no step, and
--   such waits are most of all pausing there. The rank that came last is a member too.
-- scope: run
-- requires: rows of _arrivals
-- stored: yes
-- grain: run, barrier_id, trace_id
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: trace_id VARCHAR The recording.
-- column: step BIGINT Step number; NULL outside every step.
-- column: barrier_id BIGINT Shared by its members.
-- column: name VARCHAR The span or GPU event at which it lies.
-- column: thread BIGINT The thread that waits; NULL for a stream.
-- column: reach_node BIGINT Where the thread begins to wait.
-- column: node BIGINT The node that is held up.
-- column: start_ns BIGINT When it arrived, on its own clock.
-- column: end_ns BIGINT When it had no more to wait for, there.
-- column: last_rank INTEGER The member that came last.
WITH passages AS MATERIALIZED (
    SELECT *, left_ns - arrived_ns AS pause_ns, least(pause_ns // 50, _least_stall_ns()) AS leeway_ns
    FROM _pause_places
),

-- Ranks that only pass by can be later than the one that is awaited, so several are tried.
arrivals AS (
    SELECT
        place, job_step, arrived_ns,
        list(rank) OVER (PARTITION BY place, job_step ORDER BY arrived_ns, rank ROWS 8 PRECEDING) AS latest
    FROM passages
    QUALIFY rank = max(rank) OVER (PARTITION BY place, job_step, arrived_ns)
),

tried AS (
    SELECT p.*, unnest(a.latest) AS last_rank
    -- A DataLoader that happens to deliver as a peer arrives has not waited for it.
    FROM (FROM passages WHERE pause_ns > 0 AND _is_batch_fetch(label) IS NOT true) AS p
    ASOF INNER JOIN arrivals AS a
        ON p.place = a.place AND p.job_step = a.job_step AND p.left_ns + p.leeway_ns >= a.arrived_ns
),

-- A rank that pauses at the same time under the same label, after the same call, does the same work, whatever it calls next.
labelled AS (
    SELECT
        run, capture, job_step, rank AS last_rank, label, previous_name,
        arg_max(arrived_ns, (pause_ns, arrived_ns)) AS from_ns, arg_max(left_ns, (pause_ns, arrived_ns)) AS to_ns
    FROM passages
    WHERE label IS NOT NULL
    GROUP BY ALL
),

timely AS MATERIALIZED (
    SELECT t.*, least(other.arrived_ns, t.left_ns) AS released_ns
    FROM (
        FROM tried
        LEFT JOIN labelled USING (run, capture, job_step, last_rank, label, previous_name)
        WHERE (_is_together(arrived_ns, from_ns, pause_ns) AND _is_together(left_ns, to_ns, pause_ns)) IS NOT true
    ) AS t
    INNER JOIN passages AS other ON t.place = other.place AND t.job_step = other.job_step AND t.last_rank = other.rank
    WHERE other.arrived_ns - t.arrived_ns >= _least_stall_ns() AND if(
        -- Under a label it may be work, which the next stage of a pipeline begins as this one ends.
        t.label IS NOT NULL,
        _is_together(t.left_ns, other.left_ns, t.pause_ns) AND _is_together(t.left_ns, other.arrived_ns, 2 * t.pause_ns),
        _is_together(t.left_ns, other.left_ns, t.pause_ns) OR _is_together(t.left_ns, other.arrived_ns, t.pause_ns // 2)
    )
),

never_early AS (
    SELECT pair.place, pair.rank, pair.last_rank
    FROM (SELECT place, rank, last_rank, max(leeway_ns) AS leeway_ns FROM timely GROUP BY ALL) AS pair
    INNER JOIN passages AS own USING (place, rank)
    INNER JOIN passages AS other
        ON pair.place = other.place AND own.job_step = other.job_step AND pair.last_rank = other.rank
    GROUP BY ALL
    HAVING bool_and(own.left_ns + pair.leeway_ns >= other.arrived_ns)
),

waits AS MATERIALIZED (
    SELECT place, job_step, rank, last_rank, released_ns, pause_ns
    FROM (
        SELECT DISTINCT ON (place, job_step, rank) *
        FROM timely
        SEMI JOIN never_early USING (place, rank, last_rank)
        ORDER BY place, job_step, rank, released_ns DESC, last_rank
    )
    INNER JOIN (SELECT place, sum(pause_ns) AS all_ns FROM passages GROUP BY place) USING (place)
    WINDOW whole AS (PARTITION BY place)
    QUALIFY count(*) OVER whole > 1 AND 3 * sum(pause_ns) OVER whole >= 2 * all_ns
)

SELECT
    run, rank, trace_id, step,
    dense_rank() OVER (ORDER BY place, job_step, m.last_rank) AS barrier_id,
    name, thread, reach_node, node,
    arrived_ns + offset_ns AS start_ns,
    coalesce(released_ns, arrived_ns) + offset_ns AS end_ns,
    m.last_rank
FROM (SELECT DISTINCT place, job_step, last_rank, unnest([rank, last_rank]) AS rank FROM waits) AS m
INNER JOIN passages USING (place, job_step, rank)
LEFT JOIN waits USING (place, job_step, rank);
