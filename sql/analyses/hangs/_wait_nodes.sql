-- summary: `_wait_ends`, with the rank of each node that is one.
-- scope: run
SELECT *, if(starts_with(node, 'rank '), try_cast(node[6:] AS INTEGER), NULL) AS rank
FROM _wait_ends;
