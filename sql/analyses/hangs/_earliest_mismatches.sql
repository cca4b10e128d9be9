-- summary: The camps of each group's earliest mismatch; later ones are usually its echoes.
-- scope: run
FROM dump_mismatches_v1
WHERE is_error
QUALIFY dense_rank() OVER (PARTITION BY run, group_id ORDER BY op IN ('send', 'recv'), seq, batch_position) = 1;
