-- summary: The GPUs whose peaks are unknown, so that no work is held against them.
-- scope: run
-- requires: rows of _modelled_work
-- grain: run, doubt
-- param: peak_tflops DOUBLE The device's peak in TFLOP/s, in place of `device_peaks`.
-- column: run VARCHAR Run name.
-- column: doubt VARCHAR In words.
SELECT DISTINCT
    run,
    coalesce('No peaks are known for the ' || device_name, 'The trace does not name its GPU')
    || ', so its efficiency cannot be told. Give --set peak_tflops=N, and for the roofline also '
    || '--set peak_gb_per_s=N.' AS doubt
FROM _modelled_work
ANTI JOIN _model_peaks USING (run, rank, device_name)
WHERE getvariable('peak_tflops') IS NULL;
