-- summary: Names under which the work of two runs lines up.

-- Operators line up between vendors; kernels' names do not.
CREATE MACRO _gpu_name(op_name, name) AS coalesce(op_name, name) || ' (GPU)';

-- Addresses and line numbers in Python frames differ between runs.
CREATE MACRO _without_addresses(name) AS regexp_replace(name, ' at 0x[0-9a-f]+|\(\d+\)', '', 'g');

CREATE MACRO _host_name(loader, annotation, op_name, name) AS
    coalesce(
        annotation, coalesce(_without_addresses(loader), op_name, _without_addresses(name)),
        '(untraced host time)'
    );
