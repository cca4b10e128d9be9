-- summary: Durations and kernels' names as people read them, for SQL and for Python alike.
CREATE MACRO _three_digits(number) AS
    CASE
        WHEN abs(number) >= 99.95 THEN format('{:,.0f}', number)
        WHEN abs(number) >= 9.995 THEN format('{:.1f}', number)
        ELSE format('{:.2f}', number)
    END;

CREATE MACRO _duration(ns) AS
    CASE
        WHEN abs(ns) >= 999500000 THEN _three_digits(ns / 1e9) || ' s'
        WHEN abs(ns) >= 999500 THEN _three_digits(ns / 1e6) || ' ms'
        WHEN abs(ns) >= 999.5 THEN _three_digits(ns / 1e3) || ' µs'
        ELSE format('{:.0f} ns', ns::DOUBLE)
    END;

CREATE MACRO _size(bytes) AS
    CASE
        WHEN abs(bytes) >= 999500000000 THEN _three_digits(bytes / 1e12) || ' TB'
        WHEN abs(bytes) >= 999500000 THEN _three_digits(bytes / 1e9) || ' GB'
        WHEN abs(bytes) >= 999500 THEN _three_digits(bytes / 1e6) || ' MB'
        WHEN abs(bytes) >= 1000 THEN _three_digits(bytes / 1e3) || ' kB'
        ELSE format('{:.0f} B', bytes::DOUBLE)
    END;

-- A signature, given as its `parts` between opening brackets, up to the first outside any <>.
CREATE MACRO _before_parameters(parts) AS
    list_reduce(parts, lambda text, part: if(
        len(replace(text, '<', '')) = len(replace(text, '>', '')), text, text || '(' || part
    ));

-- A C++ kernel's name without its return type, namespaces and parameter list. Template arguments
-- stay: they are all that tells one elementwise kernel from the next.
CREATE MACRO _short_name(name) AS
    CASE
        -- No signature has a word between two brackets, and JAX's calls differ only within them.
        WHEN contains(name, '.py') OR regexp_matches(name, '^(\w+\(\w*\)\w+|PjitFunction)\(') THEN name
        WHEN regexp_matches(name, '^(void |std::|[\w:]+(<.*>)?\(.*[\w*&>]\)$)') THEN coalesce(nullif(
            regexp_replace(
                _before_parameters(split(
                    regexp_replace(name, '^void |\(anonymous namespace\)::', '', 'g'), '('
                )),
                '\b(\w+::)+', '', 'g'
            ),
            ''
        ), name)
        ELSE name
    END;

CREATE MACRO _rephrased(words, pairs) AS
    list_reduce(pairs, lambda text, pair: [replace(text[1], pair[1], pair[2])], [words])[1];
