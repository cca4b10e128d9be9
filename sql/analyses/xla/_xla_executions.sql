-- summary: Executions of XLA programs, with programs merged across devices and warm-up marked.
-- scope: run
-- stored: yes
-- requires: nsys_jax
-- grain: run, trace_id, module_id
WITH contents AS (
    SELECT
        trace_id, module_id,
        count(*) AS thunks,
        list((collective, message_bytes) ORDER BY event_id)
            FILTER (collective IS NOT NULL) AS transfers
    FROM _xla_recorded_thunks
    GROUP BY ALL
),

modules AS (FROM _xla_recorded_modules INNER JOIN contents USING (trace_id, module_id)),

-- One program can have two fingerprints. Lookalikes on one device are different programs, so
-- they are numbered, and the nth on one device is the nth on another.
on_devices AS (
    SELECT
        run, trace_id, identity, name,
        hash(first(transfers ORDER BY module_id)) AS sequence,
        min(module_id) AS first_id,
        row_number() OVER (PARTITION BY trace_id, name, sequence ORDER BY first_id) AS nth
    FROM modules
    WHERE identity IS NOT NULL
    GROUP BY run, trace_id, identity, name
),

identities AS (
    SELECT run, identity, min(name) AS name, min(sequence) AS sequence, max(nth) AS nth
    FROM on_devices
    GROUP BY ALL
),

programs AS (
    SELECT
        run, identity,
        dense_rank() OVER (PARTITION BY run, name ORDER BY nth, sequence) AS variant,
        name || if(variant = 1, '', '#' || variant) AS program
    FROM identities
),

numbered AS (
    SELECT
        m.* EXCLUDE (transfers), p.program,
        row_number() OVER (own ORDER BY m.module_id) - 1 AS execution,
        -- The first execution follows compilation, and the next still waits for slower compilers.
        bool_or(m.is_compiled) OVER (PARTITION BY m.run, p.program)::INTEGER
        + bool_or(m.transfers IS NOT NULL) OVER (PARTITION BY m.run)::INTEGER AS warm_ups
    FROM modules AS m
    LEFT JOIN programs AS p USING (run, identity)
    WINDOW own AS (PARTITION BY m.trace_id, p.program)
)

SELECT
    *,
    program IS NOT NULL AND execution < warm_ups AS is_warm_up,
    program IS NOT NULL
    AND (NOT is_warm_up OR bool_and(is_warm_up OR program IS NULL) OVER (PARTITION BY run))
        AS is_measured
FROM numbered;
