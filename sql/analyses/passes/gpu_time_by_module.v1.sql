-- summary: Forward and backward GPU time of each module, with repeated layers rolled up.
-- scope: rank
-- requires: rows of _span_names WHERE _is_module_frame(name)
-- stored: yes
-- grain: run, rank, module
-- caveat: Times are a module's own, without its children's, so each column sums to its pass in
--   `gpu_time_by_pass`. For a whole subtree, sum the rows that start with its path.
-- caveat: A backward node belongs to the module of the forward operator with its sequence number.
--   Accumulating gradients and reducing them across ranks have none, and torch.compile hides the
--   modules that it traces.
-- caveat: A trace without GPU work gives its operators' own time on the host.
-- empty: No work was launched under a module's frame. It takes PyTorch's `with_stack=True` and, for work
--   in a graph's replay, a trace of its capture.
-- column: run VARCHAR Run name.
-- column: rank INTEGER Global rank.
-- column: module VARCHAR The classes from the model down, such as `GPT/Block/MLP/Linear`; else
--   `(communication)` or `(no module)`.
-- column: instances BIGINT How many modules are rolled up in it.
-- column: forward_ns BIGINT Summed time in the forward pass.
-- column: recompute_ns BIGINT In recomputation.
-- column: backward_ns BIGINT In the backward pass.
-- column: total_frac DOUBLE The share of these three in the rank's.
-- check: forward_ns >= 0 AND recompute_ns >= 0 AND backward_ns >= 0
WITH placed AS (
    SELECT
        w.run, w.rank, w.pass, w.total_ns, p.instance,
        coalesce(p.module, if(is_comm, '(communication)', '(no module)')) AS module
    FROM _pass_work AS w
    LEFT JOIN _autograd_links AS l ON w.origin_trace = l.trace_id AND w.backward_id = l.backward_id
    LEFT JOIN _host_context AS made ON l.trace_id = made.trace_id AND l.forward_id = made.event_id
    LEFT JOIN _module_paths AS p
        ON w.origin_trace = p.trace_id AND coalesce(w.module_id, made.module_id) = p.module_id
    WHERE _in_steps(w.step) AND _in_phase(w.trace_id, w.step) AND w.pass IN ('forward', 'recompute', 'backward')
)

SELECT
    run, rank, module,
    count(DISTINCT instance) AS instances,
    sum(if(pass = 'forward', total_ns, 0))::BIGINT AS forward_ns,
    sum(if(pass = 'recompute', total_ns, 0))::BIGINT AS recompute_ns,
    sum(if(pass = 'backward', total_ns, 0))::BIGINT AS backward_ns,
    sum(total_ns) / nullif(sum(sum(total_ns)) OVER (PARTITION BY run, rank), 0) AS total_frac
FROM placed
GROUP BY run, rank, module
QUALIFY sum(instances) OVER (PARTITION BY run, rank) > 0
ORDER BY run, rank, sum(total_ns) DESC, module;
