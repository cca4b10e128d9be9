-- summary: Everything that looks like warm-up. One may lie inside another.
-- scope: rank
SELECT *, true AS can_recur FROM _slow_firsts
UNION ALL
SELECT *, true FROM _preparations
UNION ALL
SELECT * REPLACE ('graph capture' AS name), false FROM _graph_captures;
