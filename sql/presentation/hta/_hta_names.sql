-- summary: HTA's spellings of kinds and of kernel names.
CREATE MACRO _hta_kind(kinds) AS
    replace(replace(replace(
        upper(kinds), 'COMPUTE', 'COMPUTATION'), 'COMM', 'COMMUNICATION'), '+', ' overlapping ');

-- Each of the passes removes the innermost brackets. What remains is a return type and a name.
CREATE MACRO _hta_short_name(name) AS
    CASE
        WHEN regexp_matches(name, '^Mem(cpy|set)') OR NOT regexp_matches(name, '[<(]') THEN name
        ELSE coalesce(nullif(regexp_extract(
            list_reduce(
                list_resize([name], 16, ''),
                lambda rest, pass: regexp_replace(rest, '<[^<>]*>|\([^()]*\)', '', 'g')
            ),
            '(\S+)\s*$', 1
        ), ''), name)
    END;
