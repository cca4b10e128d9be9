-- summary: Wording that the rules share.
CREATE MACRO _duration_text(ns) AS
    CASE
        WHEN ns >= 1e9 THEN format('{:.2f} s', ns / 1e9)
        WHEN ns >= 1e6 THEN format('{:.1f} ms', ns / 1e6)
        ELSE format('{:.0f} µs', ns / 1e3)
    END;

CREATE MACRO _counted(number, noun) AS number || ' ' || noun || if(number = 1, '', 's');

CREATE MACRO _percent_text(share) AS format('{:.0f}%', 100 * share::DOUBLE);

-- A kernel's name without its return type, namespaces and parameters.
CREATE MACRO _short_text(name) AS
    left(regexp_replace(name, '^void |\(anonymous namespace\)::|\b\w+::|\([^()]*\)$', '', 'g'), 60);

-- A query of one analysis for one run. Run names hold no quotes.
CREATE MACRO _evidence(analysis, run, rest) AS
    trim('SELECT * FROM ' || analysis || ' WHERE run = ''' || run || ''' ' || rest);

CREATE MACRO _sql_text(text) AS '''' || replace(text, '''', '''''') || '''';
