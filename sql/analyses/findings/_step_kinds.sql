-- summary: What a step with a further optimizer may take, beside one of the `base` kind. The factors were chosen on
--   simulated jobs and jobs on CPUs.

-- Where gradients accumulate only the update is added. A GAN's generator brings passes of its own.
CREATE MACRO _due_ns(base, update_ns, work_ns) AS if(base = 'accumulate', update_ns, work_ns);

-- A shorter step had a short batch.
CREATE MACRO _shortest_explained_ns(base_ns, more_update_ns) AS 0.9 * base_ns + more_update_ns;

-- Further work brings as much Python between its operators, and steps vary by half.
CREATE MACRO _longest_explained_ns(base_ns, more_work_ns) AS 1.5 * (base_ns + 2 * more_work_ns);

-- With nothing to compare, a further pass that is longer cannot be told from a stall.
CREATE MACRO _longest_lone_pass_ns(base_ns) AS 2 * base_ns;
