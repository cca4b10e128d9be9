-- summary: What the frames of a recorded stack are. Each is written `file:line in function`.
CREATE MACRO _frames_text(stack) AS
    list_transform(json_extract(stack, '$[*]'), lambda f:
        concat(f ->> 'filename', ':', f ->> 'line', ' in ', f ->> 'name')
    );

CREATE MACRO _is_python_frame(frame) AS regexp_matches(frame, '^(.*?\.(py|ipynb)|<[^>]*>[^:]*):\d* in ');

CREATE MACRO _is_native_frame(frame) AS regexp_matches(frame, '^(\?\?|[^:]*\.(c|cc|cpp|cu|h|hpp|so[.\d]*))?:');

-- PyTorch, generated code, and code that only passes a call on. It is no call site, since every call
-- of a job would have the same one there.
CREATE MACRO _passes_call_on(frame) AS
    (starts_with(frame, '<') AND NOT regexp_matches(frame, '^<(ipython|stdin|timed)'))
    OR regexp_matches(replace(frame, '\', '/'), concat_ws(
        '|',
        '(^|-packages/|pytorch/|/ray/train/)torch/|torchinductor_',
        '/torch/(_\w+|nn|optim|autograd|distributed|cuda|amp|fx|utils/(_\w+|checkpoint))\b',
        '/(python[\d.]+t?|Lib)/(contextlib|functools|copy|runpy|threading)\.py:',
        '-packages/(einops/|opt_einsum/|typing_extensions\.py)|/deepspeed/(comm/|utils/nvtx\.py)',
        '/accelerate/(utils/operations|state|accelerator)\.py|/torchtitan/distributed/utils\.py',
        '/(lightning/(fabric|pytorch)|lightning_fabric|pytorch_lightning)/(strategies/|plugins/|utilities/distributed\.py)'
    ));

CREATE MACRO _is_thread_start(frame) AS regexp_matches(frame, 'threading\.py:\d+ in _bootstrap$');

CREATE MACRO _is_program_start(frame) AS regexp_matches(frame, ' in (<module>|_run_module_as_main)$');

CREATE MACRO _is_module_call_frame(frame) AS regexp_matches(frame, 'module\.py:\d+ in _call_impl$');

CREATE MACRO _is_optimizer_frame(frame) AS regexp_matches(frame, 'optimizer\.py:\d+ in wrapper$');

CREATE MACRO _makes_optimizer_state(frames) AS regexp_matches(frames[1], 'optim[/\\]\w+\.py:\d+ in _init_group$');

-- cuDNN's search for an algorithm asks again for half of a workspace that it did not get.
CREATE MACRO _tries_workspace(frame) AS contains(frame, 'generate_and_filter_plans');

CREATE MACRO _is_autograd_frame(frame) AS contains(frame, 'torch::autograd::Engine::');

-- `MmBackward0`, `AccumulateGrad` and the like, from the C++ frame that runs one.
CREATE MACRO _autograd_node(frame) AS
    nullif(regexp_extract(frame, ' in torch::autograd::(?:\w+::)*(\w+)::apply\(', 1), '');

-- A call site without its folders, which differ from one machine to the next.
CREATE MACRO _short_site(site) AS regexp_replace(site, '^[^(].*?[/\\]([^/\\]+:\d* in )', '\1');

-- Where a queue, a future or a pipe blocks until another thread or process delivers.
CREATE MACRO _awaits_producer(name) AS regexp_matches(name, '^<built-in method (acquire of _thread\.lock|poll of select\.poll) ');

-- A side thread that is under no span, or on a lock, is taken to have nothing to do.
CREATE MACRO _may_idle(name) AS name IS NULL OR _awaits_producer(name);
