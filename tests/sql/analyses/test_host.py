"""Host operators and the call tree: rows worked out by hand, then naive oracles."""

from tests.sql.scenes import covered, grouped, in_scenes, length, random_ranks
from tests.support import kernel, launch, span, step

LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"


def forward(name, start_ns, end_ns, number, **more):
    numbers = {"Sequence number": number, "Fwd thread id": 0}
    return span("cpu_op", name, start_ns, end_ns, **numbers, **more)


def backward(name, start_ns, end_ns, number, origin=1):
    numbers = {"Sequence number": number, "Fwd thread id": origin, "tid": 101}
    wrapper = f"autograd::engine::evaluate_function: {name}"
    return [
        span("cpu_op", wrapper, start_ns - 1, end_ns + 1, **numbers),
        span("cpu_op", name, start_ns, end_ns, **numbers),
    ]


SCENES = {
    "recursion": [
        step(1, 100, 300),
        span("cpu_op", "aten::to", 110, 200),
        span("cpu_op", "aten::to", 120, 180),
        span("cpu_op", "aten::copy_", 130, 170),
        span("cpu_op", "aten::to", 110, 130, tid=101),
        span("cpu_op", "aten::to", 110, 120, pid=200),
        span("python_function", "a.py(1): f", 210, 220),
    ],
    "training": [
        step(1, 100, 500),
        forward("aten::linear", 110, 160, 7),
        forward("aten::addmm", 120, 150, 7),
        launch(1, 125, 130),
        # A clock that counts microseconds often starts a parent and its child together.
        forward("aten::dropout", 170, 190, 8),
        forward("aten::native_dropout", 170, 180, 8),
        span("user_annotation", "backward", 200, 400),
        *backward("NativeDropoutBackward0", 210, 220, 8),
        *backward("AddmmBackward0", 250, 320, 7),
        launch(2, 260, 270, tid=101),
        launch(3, 280, 290, tid=101),
        *backward("MadeBeforeTheRecording", 330, 340, 2),
        kernel("gemm", 600, 610, correlation=1),
        kernel("gemm", 620, 640, correlation=2),
        kernel("gemm", 650, 680, correlation=3),
    ],
    "checkpoint": [
        forward("aten::mm", 100, 110, 1),
        forward("aten::add", 120, 130, 2),
        *backward("AddBackward0", 200, 210, 2),
        forward("aten::relu", 220, 230, 1, tid=101),
        *backward("ReluBackward0", 240, 250, 1, origin=2),
        {"ph": "s", "cat": "fwdbwd", "id": 1, "pid": 100, "tid": 101, "ts": 0.22},
        {"ph": "f", "cat": "fwdbwd", "id": 1, "pid": 100, "tid": 101, "ts": 0.24},
        *backward("MmBackward0", 260, 270, 1),
    ],
    "loading": [
        step(1, 100, 200),
        span("user_annotation", "data_load", 110, 150),
        span("user_annotation", LOADER, 115, 145),
        span("user_annotation", LOADER, 160, 170),
        span("user_annotation", LOADER, 100, 200, tid=101),
        step(2, 200, 400),
        span("user_annotation", "get_batch", 210, 230),
        span("user_annotation", "read_shard", 240, 300),
    ],
}
rows = in_scenes(SCENES)
cases = random_ranks()


def test_an_operator_that_calls_itself_counts_once_on_each_thread(rows):
    assert rows("recursion", "operator_stats", "name, calls, self_ns, total_ns, max_ns") == [
        ("aten::to", 4, 30 + 20 + 20 + 10, 90 + 20 + 10, 90),
        ("aten::copy_", 1, 40, 40, 40),
    ]


def test_autograd_work_rolls_up_into_the_span_that_waited(rows):
    tree = dict(rows("training", "call_tree", "name, (kernels, gpu_ns, gpu_span_ns)"))
    assert tree["ProfilerStep#1"] == (3, 60, 80)
    assert tree["backward"] == tree["AddmmBackward0"] == (2, 50, 60)
    assert tree["aten::linear"] == (1, 10, 10)
    assert tree["aten::dropout"] == (0, 0, None)


def test_a_backward_operator_meets_the_innermost_forward_of_its_number(rows):
    columns = (
        "forward_name, backward_name, forward_ns, backward_ns, forward_gpu_ns, backward_gpu_ns"
    )
    assert rows("training", "forward_backward", columns) == [
        ("aten::native_dropout", "NativeDropoutBackward0", 10, 10, 0, 0),
        ("aten::addmm", "AddmmBackward0", 30, 70, 10, 50),
    ]


def test_a_recomputed_checkpoint_has_numbers_of_its_own(rows):
    assert rows("checkpoint", "forward_backward", "forward_name, backward_name") == [
        ("aten::add", "AddBackward0"),
        ("aten::relu", "ReluBackward0"),
        ("aten::mm", "MmBackward0"),
    ]


def test_real_pairs_are_those_of_the_profilers_arrows(corpus_warehouse):
    arrows = "SELECT trace_id, start_ns, end_ns FROM flows WHERE category = 'fwdbwd'"
    pairs = """
        SELECT p.trace_id, f.start_ns, b.start_ns FROM forward_backward AS p
        JOIN events AS f ON p.trace_id = f.trace_id AND p.forward_id = f.event_id
        JOIN events AS b ON p.trace_id = b.trace_id AND p.backward_id = b.event_id
    """
    expected = {row for row in corpus_warehouse.sql(arrows).fetchall() if None not in row}
    traces = {trace for trace, *_ in expected}
    assert len(traces) >= 5
    assert {row for row in corpus_warehouse.sql(pairs).fetchall() if row[0] in traces} == expected


def test_loading_counts_once_and_only_on_the_main_thread(rows):
    columns = "step, calls, total_ns, step_frac"
    assert rows("loading", "data_loading", columns) == [(1, 2, 50, 0.5), (2, 1, 20, 0.1)]
    assert rows("loading", "data_loading", columns, loader_pattern="^read_") == [(2, 1, 60, 0.3)]


def test_operator_stats(cases):
    for trace, found in cases("operator_stats", steps=[2, 3]):
        spans = [s for s in trace.spans + trace.calls if s.category != "python_function"]
        assert {row.name: (row.calls, row.self_ns, row.total_ns) for row in found} == {
            name: (
                len(each),
                length(each) - sum(length(s.children) for s in each),
                len(covered(each)),
            )
            for (name,), each in grouped((s for s in spans if s.step > 1), "name").items()
        }


def test_call_tree(cases):
    for trace, found in cases("call_tree"):
        ours = {r.event_id: (r.depth, r.kernels, r.gpu_ns, r.gpu_span_ns) for r in found}
        for s in trace.spans + trace.calls:
            span_ns = max(w.end for w in s.work) - min(w.start for w in s.work) if s.work else None
            assert ours[s.id] == (len(s.ancestors) + 1, len(s.work), length(s.work), span_ns)


def test_data_loading(cases):
    for trace, found in cases("data_loading"):
        loading = [s for s in trace.spans if s.name == "data_load"]
        outermost = [s for s in loading if all(a.name != "data_load" for a in s.ancestors)]
        assert {row.step: (row.calls, row.total_ns, row.step_frac) for row in found} == {
            number: (len(each), length(each), length(each) / trace.steps[number])
            for (number,), each in grouped(outermost, "step").items()
        }
