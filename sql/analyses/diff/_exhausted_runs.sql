-- summary: The runs that ended for want of GPU memory, as their snapshots show.
-- scope: run
-- grain: run
SELECT DISTINCT run FROM _last_failures WHERE NOT was_outlived;
