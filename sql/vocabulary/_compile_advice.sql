-- summary: What to try when torch.compile recompiles.
CREATE MACRO _recompiling_advice() AS
    'Keep shapes and the Python values that compiled code reads the same from step to step, or compile '
    || 'with dynamic=True. TORCH_LOGS=recompiles says which guard failed.';
