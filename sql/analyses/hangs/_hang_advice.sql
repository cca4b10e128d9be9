-- summary: What to do next after each verdict.
CREATE MACRO _hang_advice(verdict, are_members_unknown) AS
    CASE
        WHEN verdict = 'all_arrived' AND are_members_unknown
            THEN 'No dump lists the members, so a rank whose dump is missing may be at fault. '
            || 'Check that every dump is here before you suspect the network.'
        WHEN verdict = 'missing_rank'
            THEN 'It is stuck or slow outside recorded communication: look at its log, its data '
            || 'loader and its Python stack (py-spy dump).'
        WHEN verdict = 'stalled_device'
            THEN 'Check that GPU (dmesg for Xid errors, nvidia-smi) and drain the host if it recurs.'
        WHEN verdict = 'missing_dump'
            THEN 'A rank that crashed or was killed writes no dump: read its log, and check its host.'
        WHEN verdict = 'all_arrived'
            THEN 'Suspect the network or a GPU. TORCH_NCCL_ENABLE_TIMING=1 would show whose kernel '
            || 'never started.'
        WHEN verdict = 'circular_wait' THEN 'Make every rank use its groups in the same order.'
        ELSE 'Look for a branch or a shape that depends on the rank or on its data.'
    END;
