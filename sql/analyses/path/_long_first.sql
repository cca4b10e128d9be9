-- summary: Every capture's first step is left out, which is news only when it is far longer than any typical one.
CREATE MACRO _is_long_first(first_ns, longest_ns) AS first_ns > 1.5 * longest_ns;
