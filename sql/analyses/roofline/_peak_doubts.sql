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
WHERE getvariable('peak_tflops') IS NULL
UNION ALL
SELECT
    run,
    'The peak of the ' || device_name || ' is not known for ' || string_agg(DISTINCT precision, ' or ' ORDER BY precision)
    || '. For those operators, give --set peak_tflops=N, and for the roofline also --set peak_gb_per_s=N.'
FROM _operator_costs
SEMI JOIN _model_peaks USING (run, rank, device_name)
ANTI JOIN _model_peaks USING (run, rank, device_name, precision)
WHERE getvariable('peak_tflops') IS NULL AND precision IS NOT NULL
GROUP BY run, device_name;
