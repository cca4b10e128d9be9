-- summary: What the names of PyTorch's operators, frames and records say.
CREATE MACRO _is_aten(name) AS starts_with(name, 'aten::');

-- The wrapper around each backward node.
CREATE MACRO _is_autograd_engine(name) AS starts_with(name, 'autograd::engine');

CREATE MACRO _is_backward(name) AS
    starts_with(name, 'autograd::') OR starts_with(name, 'torch::autograd::')
    OR (contains(name, 'Backward') AND regexp_matches(name, 'Backward\d*$'));

-- A loss scaler's, before each update.
CREATE MACRO _is_gradient_check(name) AS name = 'aten::_amp_foreach_non_finite_check_and_unscale_';

-- The nodes of a torch.autograd.Function, such as a checkpoint's, have no number.
CREATE MACRO _is_built_in_node(name) AS regexp_matches(name, 'Backward\d+$');

CREATE MACRO _accumulates(node) AS ends_with(node, 'AccumulateGrad');

-- The operator that hands a collective to its backend.
CREATE MACRO _is_comm_request(name) AS starts_with(name, 'c10d::');

CREATE MACRO _is_transfer_request(name) AS name IN ('c10d::send', 'c10d::recv_');

-- The `Collective name` of a whole batch of sends and receives, in PyTorch 2.16.
CREATE MACRO _is_batch_record(called) AS called = 'batch_op_issue';

CREATE MACRO _is_comm_record(name) AS starts_with(name, 'record_param');

-- Nodes of an execution trace that stand for the process and its threads.
CREATE MACRO _is_execution_root(name) AS starts_with(name, '[pytorch|profiler|');

-- What only one of an execution trace and its profiler trace may hold.
CREATE MACRO _is_unlinkable(name) AS _is_profiler_step(name) OR contains(name, 'process_group:init');

CREATE MACRO _is_batch_fetch(name) AS starts_with(name, 'enumerate(DataLoader)');

-- Python's frame for `Work.wait()`, or the operator of the functional collectives.
CREATE MACRO _awaits_collective(name) AS starts_with(name, '<built-in method wait of ') OR ends_with(name, '::wait_tensor');

-- The wait for a batch that other processes load ahead.
CREATE MACRO _awaits_workers(name) AS contains(name, '_MultiProcessingDataLoaderIter');

CREATE MACRO _is_module_frame(name) AS starts_with(name, 'nn.Module:');

-- `nn.Module: Linear_7` is the eighth instance of its class.
CREATE MACRO _module_class(name) AS regexp_replace(name, '^nn\.Module: *|_\d+$', '', 'g');

CREATE MACRO _is_built_in_frame(name) AS starts_with(name, '<built-in');

CREATE MACRO _is_allocation(name) AS name = '[memory]';

CREATE MACRO _failed_allocation_name() AS '[OutOfMemory]';

-- Frames of Python itself, of PyTorch and of decorators, which say nothing of the user's program.
CREATE MACRO _is_plumbing_frame(name) AS
    regexp_matches(name, concat_ws(
        '|',
        '^<|(^|/)(torch|multiprocessing|concurrent|asyncio|importlib)/',
        '^(threading|runpy|contextlib|functools)\.py',
        ': (<\w+>|_?(wrap\w*|inner|decorate\w*))$'
    ));

CREATE MACRO _is_batched_product(name) AS regexp_matches(name, '^aten::(bmm|baddbmm)');

CREATE MACRO _is_compiled_region(name) AS starts_with(name, 'Torch-Compiled Region');

CREATE MACRO _checks_guards(name) AS name = 'TorchDynamo Cache Lookup';

CREATE MACRO _is_compiled_graph(name) AS starts_with(name, 'CompiledFunction');

CREATE MACRO _is_convolution(name) AS regexp_matches(name, '^aten::\w*conv(olution|[123]d|_transpose)');

-- How anomaly detection tests each gradient for NaN.
CREATE MACRO _anomaly_check() AS 'aten::_is_any_true';

-- Adam and its like call this for each parameter, unless they are fused or take lists.
CREATE MACRO _updates_one_tensor(name) AS name = 'aten::addcdiv_';
