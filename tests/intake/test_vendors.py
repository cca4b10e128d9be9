"""rocprofv3, Ascend and Intel XPU. These small files are simulated; real ones are in the corpus."""

import json

import pytest

import tracelake
from tests.support import cli, load, load_ranks, records, rows, span, step, write_trace

WORK = "SELECT name, kind, device, stream, duration_ns, op_name FROM gpu_events ORDER BY start_ns"


def record(kind, operation, correlation, start, end, **more):
    times = {"start_timestamp": 10**12 + start, "end_timestamp": 10**12 + end}
    ids = {"thread_id": 9, "correlation_id": {"internal": correlation, "external": 0}}
    return {"kind": kind, "operation": operation, **ids, **times, **more}


def rocprof(pid=9):
    sizes = {"workgroup_size": {"x": 64, "y": 1, "z": 1}, "grid_size": {"x": 640, "y": 1, "z": 1}}
    dispatch = {"agent_id": {"handle": 71}, "queue_id": {"handle": 4}, "kernel_id": 8, **sizes}
    agents = {"src_agent_id": {"handle": 70}, "dst_agent_id": {"handle": 71}}
    operations = [
        ["hipLaunchKernel", "hipMemcpyAsync"],
        ["", "MEMORY_COPY_HOST_TO_DEVICE"],
        ["roctx"],
    ]
    process = {
        "metadata": {"pid": pid, "node": {"hostname": "né"}, "command": ["--token=secret"]},
        "agents": [
            {"id": {"handle": 70}, "type": 1, "gpu_index": -1},
            {"id": {"handle": 71}, "type": 2, "gpu_index": 3, "product_name": "MI300X"},
        ],
        "strings": {
            "buffer_records": [{"operations": names} for names in operations],
            "marker_api": [{"key": 1, "value": "batch"}],
        },
        "kernel_symbols": [
            {"kernel_id": 8, "kernel_name": "x.kd", "formatted_kernel_name": "gémm"}
        ],
        "buffer_records": {
            "kernel_dispatch": [record(5, 0, 3, 500, 900, dispatch_info=dispatch)],
            "hip_api": [record(0, 0, 3, 300, 350), record(0, 1, 2, 100, 150)],
            "memory_copy": [record(1, 1, 2, 200, 400, bytes=4096, **agents)],
            "marker_api": [record(2, 0, 1, 50, 1000)],
        },
    }
    return {"rocprofiler-sdk-tool": [process]}


def backwards(value):
    if isinstance(value, dict):
        return {key: backwards(value[key]) for key in reversed(value)}
    return [backwards(item) for item in value] if isinstance(value, list) else value


SAVED = {
    "plain": lambda value: json.dumps(value).encode(),
    "keys reversed": lambda value: json.dumps(backwards(value), ensure_ascii=False).encode(),
    "on Windows": lambda v: (
        json.dumps(v, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig")
    ),
    "UTF-16": lambda value: json.dumps(value, ensure_ascii=False).encode("utf-16"),
}


@pytest.mark.parametrize("way", SAVED)
def test_rocprofv3_by_hand_however_it_is_saved(way, tmp_path):
    (tmp_path / "job").mkdir()
    for pid in (9, 10):
        (tmp_path / f"job/{pid}_results.json").write_bytes(SAVED[way](rocprof(pid)))
    warehouse = load(tmp_path / "job", tmp_path, step_annotation="batch")
    assert rows(warehouse, "SELECT rank, host, pid FROM sources ORDER BY 1") == [
        (0, "né", "9"),
        (1, "né", "10"),
    ]
    query = "SELECT name, kind, device, duration_ns, step FROM gpu_events WHERE rank = 1"
    assert rows(warehouse, f"{query} ORDER BY start_ns") == [
        ("MEMORY_COPY_HOST_TO_DEVICE", "memory", 3, 200, 0),
        ("gémm", "compute", 3, 400, 0),
    ]
    assert rows(
        warehouse, "SELECT DISTINCT args ->> 'grid' FROM events WHERE category = 'kernel'"
    ) == [("[10,1,1]",)]
    assert rows(warehouse, "SELECT key FROM trace_metadata WHERE contains(value, 'secret')") == []


def test_rocprofv3_cut_short_keeps_its_whole_records_or_says_so(tmp_path):
    text, path = json.dumps(rocprof()), tmp_path / "9_results.json"
    path.write_text(text[: text.index('"memory_copy"')])
    warehouse = load(path, tmp_path)
    assert rows(warehouse, "SELECT name FROM gpu_events") == [("gémm",)]
    assert rows(warehouse, "SELECT code FROM problems") == [("truncated",)]
    path.write_text(text[:300])
    with pytest.raises(tracelake.TracelakeError, match="breaks off before any record"):
        load(path, tmp_path / "other")


def ascend(pid=100):
    def named(pid, name, label):
        return [
            {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}},
            {"ph": "M", "name": "process_labels", "pid": pid, "args": {"labels": label}},
        ]

    def timed(pid, tid, name, start, length, **more):
        ts = f"{1704161511000000 + start}.001"
        return {"ph": "X", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": length, **more}

    def flow(number, start, end, target, tid):
        ends = [
            timed(pid, pid, "torch_to_npu", start, 0),
            timed(target, tid, "torch_to_npu", end, 0),
        ]
        return [
            e | {"ph": ph, "id": number, "cat": "async_npu"}
            for e, ph in zip(ends, "sf", strict=True)
        ]

    return [
        *named(pid, "Python", "CPU"), *named(7, "CANN", "CPU"),
        *named(8, "Ascend Hardware", "NPU 2"),
        *named(9, "Overlap Analysis", "NPU 2"), *named(10, "Communication", "NPU 2"),
        timed(pid, pid, "ProfilerStep#1", 0, 1000, cat="cpu_op"),
        timed(pid, pid, "aten::mm", 10, 20, cat="cpu_op"),
        timed(pid, pid, "aclnnMm", 15, 5, cat="cpu_op"),
        timed(8, 3, "aclnnMm_MatMulCommon_MatMulV2", 25, 700), *flow(1, 15, 25, 8, 3),
        timed(pid, pid, "c10d::allreduce_", 40, 20, cat="cpu_op"),
        timed(pid, pid, "Enqueue", 45, 5, cat="enqueue"),
        timed(8, 4, "EVENT_WAIT", 55, 670),
        timed(10, 3, "hcom_allReduce__503_0_1", 727, 250), *flow(2, 40, 727, 10, 3),
        timed(8, 4, "AivKernel", 728, 240), timed(10, 4, "Notify_Wait", 728, 100),
        timed(7, pid, "AscendCL@aclrtSynchronizeDevice", 70, 910),
        timed(9, 0, "Computing", 25, 700),
    ]  # fmt: skip


@pytest.mark.parametrize("way", SAVED)
def test_ascend_by_hand_however_it_is_saved(way, tmp_path):
    folder = tmp_path / "job/rank3_1704161511_ascend_pt"
    for name, pid in (("ASCEND_PROFILER_OUTPUT/trace_view", 100), ("PROF_1/out/msprof_1", 101)):
        (folder / name).parent.mkdir(parents=True)
        (folder / f"{name}.json").write_bytes(SAVED[way](ascend(pid)))
    warehouse = load(tmp_path / "job", tmp_path)
    assert rows(warehouse, "SELECT rank, format FROM traces") == [(3, "ascend")]
    assert rows(warehouse, WORK) == [
        ("aclnnMm_MatMulCommon_MatMulV2", "compute", 2, 3, 700_000, "aten::mm"),
        ("EVENT_WAIT", "sync", 2, 4, 670_000, None),
        ("hcom_allReduce__503_0_1", "comm", 2, 100_003, 250_000, "c10d::allreduce_"),
    ]
    assert records(warehouse.analysis("critical_path_by_cause"))[0]["bound_by"] == "gpu_compute"


def test_ascend_states_ranks_beside_the_trace_and_groups_in_it(tmp_path):
    for pid, rank in ((100, 5), (101, 2)):
        events = ascend(pid)
        track = {"name": "Group group_name_7 Communication"}
        events.append({"ph": "M", "name": "thread_name", "pid": 10, "tid": 3, "args": track})
        [reduction] = [event for event in events if event["name"].startswith("hcom_")]
        reduction["args"] = {"rank_size": 4, "data_type": "BFP16", "count": 1000}
        folder = tmp_path / f"job/node_{pid}_1704161511_ascend_pt"
        (folder / "ASCEND_PROFILER_OUTPUT").mkdir(parents=True)
        (folder / "ASCEND_PROFILER_OUTPUT/trace_view.json").write_text(json.dumps(events))
        (folder / f"profiler_info_{rank}.json").write_text(json.dumps({"rank_id": rank}))
    warehouse = load(tmp_path / "job", tmp_path)
    assert rows(warehouse, "SELECT pid, rank FROM sources ORDER BY 1") == [("100", 5), ("101", 2)]
    columns = "process_group, op, size_bytes, group_size, is_lower_bound"
    assert rows(warehouse, f"SELECT {columns} FROM collective_bandwidth") == [
        ("group_name_7", "all_reduce", 2000, 4, True)
    ]


def test_an_ascend_sync_that_waits_for_the_task_queue_is_not_the_cause(tmp_path):
    events = ascend()
    [marker] = [event for event in events if event["name"] == "ProfilerStep#1"]
    marker["dur"] = 21_100
    late = marker | {"ts": "1704161511001000.001", "dur": 20_000}
    events += [
        late | {"name": "aten::item", "dur": 20_050},
        late | {"name": "AscendCL@aclopCompileAndExecute", "cat": None, "pid": 7, "tid": 101},
        late | {"name": "AscendCL@aclrtSynchronizeStream", "cat": None, "pid": 7, "dur": 10}
        | {"ts": "1704161511021010.001"},
    ]  # fmt: skip
    first = records(load(write_trace(tmp_path / "a.json", events), tmp_path).findings())[0]
    assert first["code"] == "host_bound" and "jit_compile=False" in first["advice"]


def test_real_ascend_tasks_have_their_operators(corpus, tmp_path):
    printed = cli("analyze", corpus / "public/other/ascend", "-w", tmp_path / "wh")
    assert "1. The GPU waits for the host" in printed.out and "ProfilerActivity" not in printed.err
    assert "nothing in the trace" not in printed.out
    assert rows(tracelake.open(tmp_path / "wh"), "SELECT count(op_name) FROM gpu_events") == [
        (274,)
    ]


def test_an_xpu_host_that_waits_is_not_the_cause(tmp_path):
    def call(name, start, end, correlation):
        return span("xpu_runtime", name, start, end, correlation=correlation)

    def task(category, name, start, end, **args):
        return span(
            category, name, start, end, pid=0, tid=64, device=0, **args, **{"sycl queue": 64}
        )

    events = [
        step(1, 0, 1_000_000),
        call("urEnqueueUSMMemcpy", 1000, 2000, 1),
        task(
            "gpu_memcpy",
            "Memcpy M2D (MEMORY(Unknown) -> DEVICE)",
            3000,
            9000,
            correlation=1,
            bytes=60,
        ),
        span("cpu_op", "aten::mm", 3000, 6000),
        call("urEnqueueKernelLaunch", 4000, 5000, 2),
        task("kernel", "gemm_kernel", 10_000, 990_000, correlation=2),
        call("urQueueFinish", 7000, 995_000, 3),
        span("xpu_sync", "zeEventHostSynchronize", 8000, 994_000, pid=-1),
    ]
    warehouse = load_ranks(tmp_path, events)
    assert rows(warehouse, WORK)[1] == ("gemm_kernel", "compute", 0, 64, 980_000, "aten::mm")
    assert rows(warehouse, "SELECT direction FROM copy_bandwidth") == [("HtoD",)]
    assert records(warehouse.analysis("critical_path_by_cause"))[0]["bound_by"] == "gpu_compute"
