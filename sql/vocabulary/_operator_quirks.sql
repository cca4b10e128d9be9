-- summary: Where one of `_modelled_operators` differs from the rest of its family.

-- An overload has the same name, and more arguments: three scales here, a result's type there.
CREATE MACRO _scales_before_causal(name, inputs) AS
    if(name = 'aten::_scaled_dot_product_flash_attention' AND len(inputs) = 10, 3, 0);

CREATE MACRO _has_result_type(name, dtypes) AS regexp_matches(name, '^aten::b?addb?mm$') AND dtypes[6] = 'Scalar';

CREATE MACRO _fixed_result_bytes(name) AS if(name = 'aten::_int_mm', 4, NULL);

-- Flash attention's causal mask ends in the last corner; the others' starts in the first.
CREATE MACRO _masks_from_the_end(name) AS contains(name, 'flash');

-- The one calls the other with the same inputs, so that it is no wrapper for a cast.
CREATE MACRO _passes_inputs_on(name, inner_name) AS name = 'aten::convolution' AND inner_name = 'aten::_convolution';
