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

-- What host work is called whatever the labels, and with or without stacks.
CREATE MACRO _plain_name(loader, op_name) AS _host_name(if(loader IS NULL, NULL, '(data loading)'), NULL, op_name, NULL);

CREATE MACRO _is_operator_name(plain_name) AS plain_name NOT IN (_plain_name('', NULL), _plain_name(NULL, NULL));

CREATE MACRO _without_numbers(label) AS regexp_replace(label, '\d+', 'N', 'g');
