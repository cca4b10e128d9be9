"""Random traces against naive oracles. A coarse clock makes ties and empty spans common."""

from collections import Counter, defaultdict
from random import Random
from statistics import median
from types import SimpleNamespace

import pytest

from tests.support import kernel, launch, load_ranks, records, span, step

SEEDS = range(20)
STEPS = {1: range(20, 50), 2: range(50, 80), 4: range(90, 120)}
SHORT_GAP_NS = 4
NAMES = {"gemm": "compute", "relu": "compute", "nccl": "comm", "MEMORY_COPY_": "memory"}


def step_at(moment):
    return next((number for number, moments in STEPS.items() if moment in moments), None)


def random_trace(seed):
    random = Random(seed)

    def interval(*lengths):
        start = random.randrange(10, 130, 2)
        return {"start": start, "end": start + random.choice(lengths)}

    ops = [
        SimpleNamespace(id=i, tid=random.choice([1, 2]), **interval(0, 2, 4, 10, 30, 60))
        for i in range(50)
    ]
    launches = {correlation: random.randrange(10, 130) for correlation in range(1, 12)}
    work = [
        SimpleNamespace(
            id=len(ops) + i,
            name=random.choice(list(NAMES)),
            device=random.randrange(2),
            stream=random.choice([7, 8]),
            correlation=random.randrange(1, 20),
            **interval(0, 1, 2, 6, 20),
        )
        for i in range(30)
    ]
    for w in work:
        w.kind, w.launched = NAMES[w.name], launches.get(w.correlation)
    for w in work:
        starts = [o.start for o in work if o.launched and same_stream(o, w)]
        is_backlog = not w.launched and starts and w.start < min(starts)
        w.step = None if is_backlog else step_at(w.launched or w.start)
    events = [span("cpu_op", "op", op.start, op.end, tid=op.tid) for op in ops]
    events += [
        kernel(w.name, w.start, w.end, device=w.device, stream=w.stream, correlation=w.correlation)
        for w in work
    ]
    events += [launch(correlation, at, at + 1) for correlation, at in launches.items()]
    events += [step(number, moments.start, moments.stop) for number, moments in STEPS.items()]
    return SimpleNamespace(ops=ops, work=work, events=events)


def same_stream(one, other):
    return (one.device, one.stream) == (other.device, other.stream)


def covered(spans):
    return {moment for s in spans for moment in range(s.start, s.end)}


def grouped(items, *fields):
    groups = defaultdict(list)
    for item in items:
        groups[tuple(getattr(item, field) for field in fields)].append(item)
    return groups


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Each random trace, with its rows of an analysis. The seed is the rank."""
    traces = [random_trace(seed) for seed in SEEDS]
    wh = load_ranks(tmp_path_factory.mktemp("random"), *(trace.events for trace in traces))

    def paired(name, **parameters):
        rows = [SimpleNamespace(**row) for row in records(wh.analysis(name, **parameters))]
        return [(traces[seed], [row for row in rows if row.rank == seed]) for seed in SEEDS]

    return paired


def test_host_nesting(cases):
    for trace, rows in cases("host_events"):
        ops = sorted(trace.ops, key=lambda op: (op.start, -op.end, op.id))
        parent, depth = {}, {None: -1}
        for index, op in enumerate(ops):
            holders = [o.id for o in ops[:index] if o.tid == op.tid and o.end >= op.end]
            parent[op.id] = holders[-1] if holders else None
            depth[op.id] = depth[parent[op.id]] + 1
        found = {row.event_id: (row.parent_id, row.depth, row.self_ns, row.step) for row in rows}
        for op in ops:
            own = covered([op]) - covered(child for child in ops if parent[child.id] == op.id)
            assert found[op.id] == (parent[op.id], depth[op.id], len(own), step_at(op.start))


def test_gpu_events_kinds_and_steps(cases):
    for trace, rows in cases("gpu_events"):
        found = {row.event_id: (row.kind, row.step, row.launch_id is None) for row in rows}
        assert found == {w.id: (w.kind, w.step, w.launched is None) for w in trace.work}


@pytest.mark.parametrize(
    ("name", "keys"), [("temporal_breakdown", ["device"]), ("step_breakdown", ["device", "step"])]
)
def test_breakdowns(cases, name, keys):
    for trace, rows in cases(name):
        found, groups = grouped(rows, *keys), grouped(trace.work, *keys)
        assert found.keys() == groups.keys()
        for key, work in groups.items():
            (row,) = found[key]
            compute, comm, memory = (
                covered(w for w in work if w.kind == kind) for kind in ("compute", "comm", "memory")
            )
            assert row.span_ns == max(w.end for w in work) - min(w.start for w in work)
            assert row.busy_ns == row.span_ns - row.idle_ns == len(covered(work))
            assert (row.compute_ns, row.comm_ns) == (len(compute), len(comm))
            assert (row.exposed_comm_ns, row.memory_ns) == (len(comm - compute), len(memory))


def test_overlap(cases):
    for trace, rows in cases("comm_overlap"):
        work = grouped(trace.work, "device", "kind")
        assert {row.device: row.overlapped_ns for row in rows} == {
            device: len(covered(work[device, "comm"]) & covered(work[device, "compute"]))
            for device in (0, 1)
        }


def test_kernel_stats(cases):
    for trace, rows in cases("kernel_stats"):
        expected = {}
        for (name,), work in grouped(trace.work, "name").items():
            each = [w.end - w.start for w in work]
            expected[name] = len(each), sum(each), min(each), max(each), median(each)
        found = {r.name: (r.calls, r.total_ns, r.min_ns, r.max_ns, r.p50_ns) for r in rows}
        assert found == expected


def cause_after_launch(event, wait_ns, work):
    if wait_ns < SHORT_GAP_NS:
        return "kernel_wait"
    others = [o for o in work if o.device == event.device and o.stream != event.stream]
    if any(o.end > o.start and 0 <= event.start - o.end < SHORT_GAP_NS for o in others):
        return "stream_wait"
    return "other" if event.launched else "unknown"


def test_idle_time(cases):
    for trace, rows in cases("idle_time", short_gap_ns=SHORT_GAP_NS):
        expected = Counter()
        for key, work in grouped(trace.work, "device", "stream").items():
            work.sort(key=lambda w: (w.start, w.id))
            for index, w in enumerate(work[1:], start=1):
                gap = range(max(earlier.end for earlier in work[:index]), w.start)
                unlaunched = sum(moment < (w.launched or 0) for moment in gap)
                rest = len(gap) - unlaunched
                expected[*key, "host_wait"] += unlaunched
                expected[*key, cause_after_launch(w, rest, trace.work)] += rest
        assert {(r.device, r.stream, r.cause): r.idle_ns for r in rows} == dict(+expected)
