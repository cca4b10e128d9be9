-- summary: What the frames of a recorded stack are. Each is written `file:line in function`.
CREATE MACRO _frames_text(stack) AS
    list_transform(json_extract(stack, '$[*]'), lambda f:
        concat(f ->> 'filename', ':', f ->> 'line', ' in ', f ->> 'name')
    );

CREATE MACRO _is_python_frame(frame) AS regexp_matches(frame, '^(.*?\.(py|ipynb)|<[^>]*>[^:]*):\d* in ');

-- A frame that can be a call site. That leaves out PyTorch, what it generates, and code that only
-- passes a call on: every call of a job would have the same site there.
CREATE MACRO _is_calling_frame(frame) AS
    _is_python_frame(frame) AND NOT regexp_matches(replace(frame, '\', '/'), concat_ws(
        '|',
        '(^|-packages/|pytorch/)torch/',
        '/torch/(_\w+|nn|optim|autograd|distributed|cuda|amp|fx|utils/(_\w+|checkpoint))\b',
        'torchinductor_|^<(eval_with_key|frozen)|/(contextlib|functools|copy|runpy|threading|typing_extensions)\.py:',
        '/(einops|opt_einsum)/|/deepspeed/(comm/|utils/nvtx\.py)',
        '/accelerate/(utils/operations|state|accelerator)\.py',
        '/(lightning/(fabric|pytorch)|lightning_fabric|pytorch_lightning)/(strategies/|plugins/|utilities/distributed\.py)'
    ));

CREATE MACRO _is_module_call_frame(frame) AS regexp_matches(frame, 'module\.py:\d+ in _call_impl$');

CREATE MACRO _is_optimizer_frame(frame) AS regexp_matches(frame, 'optimizer\.py:\d+ in wrapper$');

CREATE MACRO _is_optimizer_step(name) AS starts_with(name, 'Optimizer.step#');

CREATE MACRO _is_autograd_frame(frame) AS contains(frame, 'torch::autograd::Engine::');

-- `MmBackward0`, `AccumulateGrad` and the like, from the C++ frame that runs one.
CREATE MACRO _autograd_node(frame) AS
    nullif(regexp_extract(frame, ' in torch::autograd::(?:\w+::)*(\w+)::apply\(', 1), '');

-- A call site without its folders, which differ from one machine to the next.
CREATE MACRO _short_site(site) AS regexp_replace(site, '^[^(].*?[/\\]([^/\\]+:\d* in )', '\1');
