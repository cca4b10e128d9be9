"""A host that waits for the GPU in a call that does not say so. Times are in µs."""

from collections import Counter
from random import Random

import pytest

from tests.graphs.jobs import Cases, call, gpu, label, marker, operator
from tests.sql.scenes import covered, random_ranks
from tests.support import records

LAUNCH = "cudaLaunchKernel"
programs = random_ranks()


def then_idle(*events, resumed=3000):
    """A 3 ms kernel, these events, and 2 ms of host work before the last kernel."""
    return [
        marker(0, resumed + 2100),
        call(LAUNCH, 0, 5, 1),
        gpu("long", 10, 2990, correlation=1),
        *events,
        operator("aten::host_work", resumed, resumed + 2000),
        call(LAUNCH, resumed + 2000, resumed + 2005, 2),
        gpu("last", resumed + 2010, resumed + 2100, correlation=2),
    ]


def full_queue():
    """Each launch after the 150th returns when the kernel 150 ahead of it has ended."""
    events = [marker(0, 15_020)]
    for n in range(300):
        start, end = (n / 100, n / 100 + 0.005) if n < 150 else (100 * n - 14_988, 100 * n - 14_889)
        events += [
            call(LAUNCH, start, end, n + 1),
            gpu("a", 10 + 100 * n, 110 + 100 * n, correlation=n + 1),
        ]
    return events


def behind_another_stream(queued, returned=5003):
    """These many kernels wait for another stream's, and one more launch takes about as long."""
    events = [marker(0, 7000), call(LAUNCH, 0, 1, 900)]
    events += [gpu("other", 5, 5000, correlation=900, stream=9)]
    for n in range(queued + 1):
        events += [
            call(LAUNCH, 2 + n, returned if n == queued else 2.5 + n, n + 1),
            gpu("a", 5500 + 10 * n, 5510 + 10 * n, correlation=n + 1),
        ]
    return events


def on_a_late_clock(late, returned):
    """A kernel ends at 2,000, and is recorded as that much later."""
    return [
        marker(0, 3000),
        call(LAUNCH, 0, 5, 1),
        gpu("a", 8 + late, 2000 + late, correlation=1),
        call("cudaStreamSynchronize", 10, returned),
    ]


def upload(name):
    return [
        marker(0, 3100),
        call("cudaMemcpyAsync", 0, 980, 1),
        gpu(name, 20, 1000, cat="gpu_memcpy", correlation=1),
        operator("aten::host_work", 980, 3100),
    ]


def beside_the_gpu(busy):
    """Twenty operators of 100 µs, each with a kernel that takes `busy`."""
    return [marker(0, 2000)] + [
        event
        for n in range(20)
        for event in [
            operator("aten::add", 100 * n, 100 * n + 100),
            call(LAUNCH, 100 * n, 100 * n + 2, n + 1),
            gpu("add", 100 * n + 5, 100 * n + 5 + busy, correlation=n + 1),
        ]
    ]


def pausing(*lengths):
    """Kernels of a millisecond, each followed by host work."""
    events = [marker(0, 2000 * len(lengths))]
    for n, length in enumerate(lengths):
        at = 2000 * n
        events += [
            call(LAUNCH, at, at + 2, n + 1),
            gpu("a", at + 5, at + 1000, correlation=n + 1),
            label("schedule", at + 2, at + length),
            *(operator("aten::add", t, t + 100) for t in range(at + length, at + 2000, 100)),
        ]
    return events


def asking_for_an_event(start, end):
    """Two kernels are queued, and nothing records which of them the event follows."""
    events = [marker(0, 3000), call("cudaEventSynchronize", start, end)]
    for n in range(2):
        events += [call(LAUNCH, 5 * n, 5 * n + 2, n + 1)]
        events += [gpu("a", 1000 * n + 8, 1000 * n + 1000, correlation=n + 1)]
    return events


def replaying(*lengths):
    """Graphs of 200 kernels are launched far ahead of the GPU."""
    events = [marker(0, 8000)]
    for n, length in enumerate(lengths):
        called = sum(lengths[:n]) + 50 * n
        events.append(call("cudaGraphLaunch", called, called + length, n + 1))
        starts = range(2000 * n + 500, 2000 * n + 2500, 10)
        events += [gpu("a", at, at + 10, correlation=n + 1) for at in starts]
    return events


CASES = {
    "spin": then_idle(operator("dispatch", 5, 3000)),
    "polling": then_idle(*(call("cudaEventQuery", 100 * n, 100 * n + 100) for n in range(1, 30))),
    "own work": then_idle(operator("dispatch", 5, 3500), resumed=3500),
    "own work, nearly as long": then_idle(label("schedule", 5, 3100), resumed=3100),
    "operator, nearly as long": then_idle(operator("dispatch", 5, 3100), resumed=3100),
    "as long by chance": pausing(1000, 600, 1400),
    "as long each time": pausing(1000, 1000, 1000),
    "event already over": asking_for_an_event(1500, 1503),
    "event awaited": asking_for_an_event(500, 1003),
    "event after all work": asking_for_an_event(2500, 2503),
    "two events": [*asking_for_an_event(2500, 2503), call("cudaEventSynchronize", 20, 23)],
    "graphs": replaying(400, 400, 400),
    "graph held": replaying(400, 400, 900),
    "graphs all held": replaying(1100, 1100, 1100),
    "late clock": on_a_late_clock(300, returned=2005),
    "late clock, another stream": on_a_late_clock(300, returned=1900),
    "full queue": full_queue(),
    "full behind another stream": behind_another_stream(120),
    "short behind another stream": behind_another_stream(20),
    "long after another stream": behind_another_stream(120, returned=5400),
    "pageable": upload("Memcpy HtoD (Pageable -> Device)"),
    "pinned": upload("Memcpy HtoD (Pinned -> Device)"),
    "paced": beside_the_gpu(90),
    "starved": beside_the_gpu(70),
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return Cases(tmp_path_factory.mktemp("waits"), {k: [v] for k, v in CASES.items()})


@pytest.mark.parametrize(
    ("case", "on_gpu"),
    [
        ("spin", 2980 + 90),
        ("polling", 2980 + 90),
        ("own work", 90),
        ("pageable", 960),
        ("pinned", 0),
        ("paced", 20 * 90),
        ("starved", 0),
    ],
)
def test_the_path_runs_through_what_the_host_waited_for(cases, case, on_gpu):
    path = cases.rows(case, "critical_path")
    assert sum(row["duration"] for row in path if row["bound_by"].startswith("gpu")) == on_gpu
    assert sum(row["duration"] for row in path) == cases.rows(case, "job_steps")[0]["duration"]


@pytest.mark.parametrize(
    ("case", "waits"),
    [
        ("own work, nearly as long", 0),
        ("operator, nearly as long", 1),
        ("as long by chance", 0),
        ("as long each time", 3),
        ("event already over", 0),
        ("event awaited", 1),
        ("event after all work", 1),
        ("two events", 0),
        ("full behind another stream", 1),
        ("short behind another stream", 0),
        ("long after another stream", 0),
        ("late clock", 1),
        ("late clock, another stream", 0),
        ("graphs", 0),
        ("graph held", 1),
        ("graphs all held", 1),  # Only the last has a hundred kernels ahead of it.
    ],
)
def test_a_coincidence_is_no_wait(cases, case, waits):
    assert len(cases.rows(case, "_host_waits")) == waits


def test_a_full_queue_holds_a_launch_for_an_earlier_kernel(cases):
    waits = cases.rows("full queue", "_host_waits")
    assert len(waits) == 150
    assert {row["event_id"] - row["awaited_id"] for row in waits} == {2 * 150 - 1}


def test_a_spin_shrinks_with_the_kernel_that_it_waits_for(cases):
    [row] = cases.rows("spin", "whatif", scale_names=["long"], scale_factors=[0.5])
    assert row["measured"] - row["predicted"] == 1490


def test_cover_agrees_with_counting_moments(programs):
    random = Random(1)
    asked = [sorted(random.sample(range(600), 2)) for _ in range(20)]
    query = f"""
        WITH cover AS (FROM _gpu_cover), asked AS (
            SELECT rank, trace_id, t[1] AS low, t[2] AS high,
                1767189312000000000 + low AS start_ns, 1767189312000000000 + high AS end_ns
            FROM traces, unnest({asked}) AS u(t)
        )
        SELECT rank, low, high, within_ns FROM _with_cover('asked', 'cover')"""
    expected = Counter(
        (rank, low, high, len(busy.intersection(range(low, high))))
        for rank, trace in enumerate(programs.traces)
        for busy in [covered(w for w in trace.work if w.kind != "comm")]
        for low, high in asked
    )
    assert Counter(programs.warehouse.sql(query).fetchall()) == expected


def test_the_ledger_of_random_programs_never_exceeds_the_step(programs):
    rows = records(programs.warehouse.analysis("_path_costs"))
    assert 0 < sum(row["time_ns"] + row["blamed_ns"] for row in rows) <= rows[0]["step_ns"] + 1e-6
