-- summary: Small things that the flight-recorder models share.
CREATE MACRO _call_text(op, seq, peer, process_group, description) AS
    CASE op
        WHEN 'send' THEN 'send' || coalesce(' to rank ' || peer, '')
        WHEN 'recv' THEN 'recv' || coalesce(' from rank ' || peer, '')
        ELSE op || coalesce(' #' || seq, '')
    END
    || coalesce(' in group ' || process_group, '')
    || coalesce(' (' || nullif(nullif(description, ''), 'undefined') || ')', '');

CREATE MACRO _tensors_text(sizes, dtypes) AS
    concat_ws(' ', dtypes[1], if(len(sizes) = 1, sizes[1]::VARCHAR, nullif(sizes::VARCHAR, '[]')));

CREATE MACRO _receives_from_anyone(op, is_p2p, peer, is_on_host) AS is_p2p AND op = 'recv' AND peer IS NULL AND is_on_host;
