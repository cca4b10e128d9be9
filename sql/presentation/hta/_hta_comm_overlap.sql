-- summary: `comm_overlap` in HTA's columns.
SELECT
    run, rank,
    round(100 * sum(overlapped_ns) / nullif(sum(comm_ns), 0), 2) AS comp_comm_overlap_pctg
FROM comm_overlap_v1
GROUP BY run, rank
ORDER BY run, rank;
