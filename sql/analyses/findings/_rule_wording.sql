-- summary: Wording that the rules share.
CREATE MACRO _counted(number, noun) AS number || ' ' || noun || if(number = 1, '', 's');

CREATE MACRO _percent_text(share) AS format('{:.0f}%', 100 * share::DOUBLE);

CREATE MACRO _short_text(name) AS left(_short_name(name), 60);

-- A query of one analysis for one run. Run names hold no quotes.
CREATE MACRO _evidence(analysis, run, rest) AS
    trim('SELECT * FROM ' || analysis || ' WHERE run = ''' || run || ''' ' || rest);

CREATE MACRO _sql_text(text) AS '''' || replace(text, '''', '''''') || '''';

-- A frame as `function (file.py:line)`; any other span by its name.
CREATE MACRO _span_text(name) AS
    left(regexp_replace(name, '^(?:.*[/\\])?([^/\\]+\.py)\((\d+)\): (.*)$', '\3 (\1:\2)'), 80);
