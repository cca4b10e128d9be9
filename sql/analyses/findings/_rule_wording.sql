-- summary: Wording that the rules share.
CREATE MACRO _short_text(name) AS left(_short_name(name), 60);

-- A query of one analysis for one run. Run names hold no quotes.
CREATE MACRO _evidence(analysis, run, rest) AS
    trim('SELECT * FROM ' || analysis || ' WHERE run = ''' || run || ''' ' || rest);

CREATE MACRO _sql_text(text) AS '''' || replace(text, '''', '''''') || '''';

-- A frame as `function (file.py:line)`; any other span by its name, without an object's address.
CREATE MACRO _span_text(name) AS
    left(regexp_replace(
        regexp_replace(name, '^(?:.*[/\\])?([^/\\]+\.py)\((\d+)\): (.*)$', '\3 (\1:\2)'),
        '( of pybind11\S* object)? at 0x[0-9a-f]+>$', '>'
    ), 80);

-- An aggregate: the words that all rows agree on, or none.
CREATE MACRO _agreed_text(text) AS if(min(text) = max(text), min(text), '');

CREATE MACRO _predict_text(run, flags) AS 'Predict the gain: tracelake whatif --run ' || run || ' ' || flags;

-- `analyze` itself takes no steps.
CREATE MACRO _with_steps_text() AS ' with `tracelake show findings --steps`.';

-- What qualifies a replay's gain: it overlaps a greater cause's, or rests on ranks that were not seen.
CREATE MACRO _gain_text(gain_ns, cost_ns, is_partly_seen) AS
    if(cost_ns < 0.95 * gain_ns, 'Fixed alone it gains ' || _duration(gain_ns) || ', partly counted above. ', '')
    || if(is_partly_seen, 'The gain is inferred: ranks that are untraced or unmatched may be as slow. ', '');

CREATE MACRO _slower_in_text(cause, cause_kind) AS
    CASE
        WHEN cause_kind = 'kernels' THEN ', in GPU kernels (above all ' || _short_text(cause) || ')'
        WHEN cause_kind IS NOT NULL THEN ', in ' || _span_text(cause)
        ELSE ''
    END;
