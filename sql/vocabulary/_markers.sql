-- summary: The spans that mark steps, and the other labels that are not the user's own.
CREATE MACRO _step_name(step) AS 'ProfilerStep#' || step;

CREATE MACRO _is_profiler_step(name) AS starts_with(name, _step_name(''));

CREATE MACRO _stated_step(name) AS
    try_cast(regexp_extract(name, '^' || _step_name('(\d{1,18})$'), 1) AS BIGINT);

-- How good a marker of steps a span is, from 2 for the best. 1 is left to the user's choice.
CREATE MACRO _marker_preference(category, name) AS
    CASE
        WHEN _stated_step(name) IS NOT NULL THEN 2
        WHEN _is_draft_pass(name) THEN 5
        WHEN _is_serving_step(name) THEN 3
        -- JAX's StepTraceAnnotation, under any name.
        WHEN category = 'step_marker' THEN 4
        -- ONNX Runtime.
        WHEN category = 'Session' AND name = 'model_run' THEN 4
    END;

-- What NCCL and its ports put around a launch, such as `nccl:all_reduce`.
CREATE MACRO _is_comm_label(name) AS regexp_matches(name, '^[nrxh]ccl:');

-- The one launch for a batch of sends and receives.
CREATE MACRO _is_batch_label(name) AS regexp_matches(name, '^[nrxh]ccl:coalesced$');

-- `nccl:recv 1<-0` names the peer by its place in the group.
CREATE MACRO _labelled_peer(name) AS try_cast(regexp_extract(name, ' \d+(?:->|<-)(\d+)$', 1) AS INTEGER);

-- PyTorch's schedules label a transfer with its stage and pass. `PP:1SEND_F0` and `PP:2RECV_F0` both give `F1`.
CREATE MACRO _labelled_hop(name) AS
    regexp_extract(name, '^PP:\d+(?:SEND|RECV)_([FB])', 1)
    || try_cast(regexp_extract(name, '^PP:(\d{1,6})(?:SEND|RECV)_[FB]', 1) AS INTEGER)
    - regexp_matches(name, 'RECV_F|SEND_B')::INTEGER;

CREATE MACRO _is_gloo_call(name) AS starts_with(name, 'gloo:');

-- Inductor's, with a hash of the graph that can differ from rank to rank and from run to run.
CREATE MACRO _is_compiled_call(name) AS starts_with(name, '## Call CompiledFxGraph');

CREATE MACRO _is_user_label(name) AS
    NOT (_is_profiler_step(name) OR _is_comm_label(name) OR _is_gloo_call(name) OR _is_compiled_call(name));

CREATE MACRO _is_optimizer_label(name) AS starts_with(name, 'Optimizer.step');

-- A job that computes its gradients without autograd may still say so.
CREATE MACRO _is_training_label(name) AS regexp_matches(name, '(?i)backward|optimizer');

-- Not `evaluate_reward` and the like, which are part of training.
CREATE MACRO _is_evaluation_label(name) AS
    regexp_matches(name, '(?i)^(eval(uate|uation)?|validat(e|ion))$|(^|\.)(val|validation|eval|test|predict)_step$');

CREATE MACRO _is_lightning_label(name) AS starts_with(name, '[pl][profile]');

CREATE MACRO _clears_gradients(name) AS starts_with(name, 'Optimizer.zero_grad');

-- PyTorch's record of a collection, the frame of a call for one, and the usual labels.
CREATE MACRO _is_garbage_collection(name) AS
    regexp_matches(name, '(?i)^(python )?gc([._ :-]|$)|garbage.?collect|^<built-in function collect>');
