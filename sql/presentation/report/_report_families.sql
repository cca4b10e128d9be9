-- summary: GPU time by family, summed over all ranks, with each family's costliest kernel.
-- scope: run
SELECT * FROM _family_overview ORDER BY run, total_ns DESC, family;
