-- summary: The names that a `--scale` rule can reach.
-- scope: rank
SELECT DISTINCT run, rank, name
FROM (SELECT run, rank, name FROM _host_tree UNION ALL SELECT run, rank, name FROM _activities)
WHERE name <> '';
