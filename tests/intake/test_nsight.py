"""Nsight Systems exports. The databases built here are simulated; the corpus's are real."""

import gzip
import json
import sqlite3
import zipfile
from contextlib import closing

import duckdb
import pytest

from tests.support import load, write_trace
from tracelake.catalog.catalog import Catalog

ORIGIN_NS = 1_779_782_330_176_752_435
SECRET = "hunter2-planted"
CUPTI = "CUPTI_ACTIVITY_KIND_"


def thread(pid, tid=0):
    return 1 << 48 | pid << 24 | tid


def on_gpu(start, end, correlation, pid=10, stream=7, **more):
    place = {"globalPid": thread(pid), "deviceId": 0, "streamId": stream}
    return {"start": start, "end": end, "correlationId": correlation, **place, **more}


def on_host(start, end, pid=10, **more):
    return {"start": start, "end": end, "globalTid": thread(pid, 5), **more}


def simulated(path, pids=(10,), script="", **tables):
    """Each process launches one kernel, all with the same correlation id."""
    names = ["gemm", "cudaLaunchKernel_v7000", "cudaStreamWaitEvent_v3020", "cudaEventRecord"]
    names += ["XlaLauncher:#global=6,local=0#", f"echo {SECRET}"]
    tables = {
        "StringIds": [{"id": n, "value": name} for n, name in enumerate(names)],
        "TARGET_INFO_SESSION_START_TIME": [{"utcEpochNs": ORIGIN_NS}],
        f"{CUPTI}KERNEL": [on_gpu(40, 40 + pid, 1, pid, demangledName=0) for pid in pids],
        f"{CUPTI}RUNTIME": [on_host(20, 30, pid, correlationId=1, nameId=1) for pid in pids],
    } | tables
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        for name, rows in tables.items():
            database.execute(f"CREATE TABLE {name} ({', '.join(rows[0])})")
            marks = ", ".join(f":{column}" for column in rows[0])
            database.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)
        database.executescript(script)
    return path


def environment(*settings):
    return [{"name": "PROCESS_0:ENVIRONMENT_VARIABLE", "value": text} for text in settings]


def rows(warehouse, query):
    return warehouse.sql(query).fetchall()


def codes(warehouse):
    return [code for (code,) in rows(warehouse, "SELECT code FROM problems ORDER BY code")]


def test_each_process_is_a_rank_and_joins_only_its_own_launches(tmp_path):
    calls = [on_host(20, 30, pid, correlationId=1, nameId=1) for pid in (9, 11)]
    path = simulated(tmp_path / "rank3.sqlite", (10, 11), **{f"{CUPTI}RUNTIME": calls})
    warehouse = load(path, tmp_path)
    query = "SELECT rank, name, start_ns, duration_ns, launch_id IS NULL FROM gpu_events ORDER BY 1"
    assert rows(warehouse, query) == [
        (0, "gemm", ORIGIN_NS + 40, 10, True),
        (1, "gemm", ORIGIN_NS + 40, 11, False),
    ]
    assert codes(warehouse) == ["host_only_process", "no_launch", "rank_assigned"]


@pytest.mark.parametrize(
    ("pids", "tables", "options", "expected"),
    [
        ((10, 11), {}, {"rank": 8}, [8, 9]),
        (
            (10, 11),
            {"MPI_RANKS": [{"globalTid": thread(p, p), "rank": 14 - p} for p in (10, 11)]},
            {},
            [4, 3],
        ),
        ((10,), {"ThreadNames": [{"globalTid": thread(10, 2), "nameId": 4}]}, {}, [6]),
        (
            (10,),
            {"META_DATA_CAPTURE": environment("LOCAL_RANK=1", "SLURM_PROCID=2", "RANK=5")},
            {},
            [5],
        ),
        (
            (10,),
            {"META_DATA_CAPTURE": environment("SLURM_PROCID=0", "OMPI_COMM_WORLD_RANK=3")},
            {},
            [3],
        ),
        ((10, 11), {"META_DATA_CAPTURE": environment("RANK=5")}, {}, [0, 1]),
    ],
)
def test_where_ranks_come_from(tmp_path, pids, tables, options, expected):
    warehouse = load(simulated(tmp_path / "a.sqlite", pids, **tables), tmp_path, **options)
    assert rows(warehouse, "SELECT list(rank ORDER BY pid) FROM sources") == [(expected,)]


@pytest.mark.parametrize(
    ("threads", "label", "expected"),
    [
        ((21, 22), "XlaModule:#hlo_module=jit_step#", [(0, 1, 2, 3), (1, 2, 2, 3)]),
        ((21, 21), "XlaModule:#hlo_module=jit_step#", [(0, 1, 4, 5)]),
        ((21, 22), "backward", [(0, 1, 4, 5)]),
    ],
)
def test_gpus_that_xla_drives_from_a_thread_each_are_ranks(threads, label, expected, tmp_path):
    work = [
        (device, 2 * device + n + 1, name) for device in (0, 1) for n, name in enumerate((0, 2))
    ]
    tables = {
        "StringIds": [
            {"id": n, "value": name}
            for n, name in enumerate(["gemm", "cuLaunchKernel", "ncclDevKernel_AllReduce"])
        ],
        f"{CUPTI}KERNEL": [
            on_gpu(50 + 20 * name, 80 + 20 * name, c, deviceId=device + 1, demangledName=name)
            for device, c, name in work
        ],
        f"{CUPTI}RUNTIME": [
            on_host(c, c + 1, globalTid=thread(10, threads[device]), correlationId=c, nameId=1)
            for device, c, _ in work
        ],
        "NVTX_EVENTS": [on_host(0, 200, text=label, eventType=59)],
    }
    warehouse = load(simulated(tmp_path / "a.sqlite", **tables), tmp_path)
    counts = "min(device), count(device), count(*) FILTER (device IS NULL)"
    assert rows(warehouse, f"SELECT rank, {counts} FROM events GROUP BY 1 ORDER BY 1") == expected


def test_nvtx_ranges_become_operators_and_steps(tmp_path):
    labels = [
        (0, 100, "batch"),
        (10, 35, "aten::mm, seq = 7, op_id = 9, sizes = [[2, 3], [3, 4]]"),
        (100, 200, "batch"),
        (110, 120, "MmBackward0, seq = 7, op_id = 10"),
    ]
    ranges = [on_host(start, end, text=text, eventType=59) for start, end, text in labels]
    ranges.append(on_host(0, None, text="a domain", eventType=75))
    warehouse = load(simulated(tmp_path / "a.sqlite", NVTX_EVENTS=ranges), tmp_path)
    warehouse.configure(step_annotation="batch")
    assert rows(warehouse, "SELECT step, duration_ns FROM steps") == [(0, 100), (1, 100)]
    assert rows(warehouse, "SELECT op_name, step FROM gpu_events") == [("aten::mm", 0)]
    assert rows(warehouse, "SELECT forward_name FROM forward_backward") == [("aten::mm",)]
    shapes = "SELECT args ->> 'Input Dims' FROM events WHERE name = 'aten::mm'"
    assert rows(warehouse, shapes) == [("[[2,3],[3,4]]",)]
    assert codes(warehouse) == []


@pytest.mark.parametrize("has_events", [True, False])
def test_a_stream_waits_for_another(tmp_path, has_events):
    tables = {
        f"{CUPTI}KERNEL": [
            on_gpu(40, 900, 1, demangledName=0),
            on_gpu(910, 950, 4, stream=8, demangledName=0),
        ],
        f"{CUPTI}RUNTIME": [
            on_host(20 * n, 20 * n + 10, correlationId=n, nameId=name)
            for n, name in enumerate([1, 3, 2, 1], 1)
        ],
        f"{CUPTI}SYNCHRONIZATION": [on_gpu(61, 69, 3, stream=8, syncType=2, eventId=5)],
    }
    if has_events:
        tables[f"{CUPTI}CUDA_EVENT"] = [on_gpu(0, 0, 2, eventId=5)]
    warehouse = load(simulated(tmp_path / "a.sqlite", **tables), tmp_path)
    assert rows(warehouse, "SELECT is_inferred FROM _stream_waits") == [(not has_events,)]


def test_a_sync_record_takes_the_device_of_its_context(tmp_path):
    tables = {
        f"{CUPTI}KERNEL": [on_gpu(40, 50, 1, contextId=2, deviceId=1)],
        f"{CUPTI}SYNCHRONIZATION": [on_gpu(35, 55, 2, contextId=2, deviceId=0, syncType=3)],
    }
    warehouse = load(simulated(tmp_path / "a.sqlite", **tables), tmp_path)
    assert rows(warehouse, "SELECT device FROM events WHERE name = 'Stream Sync'") == [(1,)]


def test_copies_graphs_and_devices(tmp_path):
    tables = {
        f"{CUPTI}MEMCPY": [on_gpu(60, 70, 2, bytes=64, copyKind=1, srcKind=0, dstKind=2)],
        f"{CUPTI}GRAPH_TRACE": [on_gpu(70, 90, 1, graphId=3)],
        "TARGET_INFO_GPU": [{"id": n, "name": f"GPU {n}", "smCount": 9} for n in (0, 1)],
        "TARGET_INFO_CUDA_DEVICE": [{"pid": 10, "gpuId": 1, "cudaId": 0}],
    }
    warehouse = load(simulated(tmp_path / "a.sqlite", **tables), tmp_path)
    assert rows(warehouse, "SELECT direction, is_pageable, size_bytes FROM _copies") == [
        ("HtoD", True, 64)
    ]
    assert rows(warehouse, "SELECT device, name FROM devices") == [(0, "GPU 1")]
    assert rows(warehouse, "SELECT name FROM gpu_events WHERE duration_ns = 20") == [
        ("CUDA graph 3",)
    ]
    assert codes(warehouse) == ["whole_graphs"]


def test_the_environment_never_enters_the_warehouse(tmp_path):
    capture = environment(f"TOKEN={SECRET}", "RANK=0")
    system = [{"name": "DeviceEnvironment", "value": f"TOKEN={SECRET}"}]
    path = simulated(
        tmp_path / "a.sqlite", META_DATA_CAPTURE=capture, TARGET_INFO_SYSTEM_ENV=system
    )
    assert rows(load(path, tmp_path), "SELECT rank_source FROM sources") == [("metadata",)]
    stored = ""
    for file in filter(lambda file: file.is_file(), (tmp_path / "wh").rglob("*")):
        is_table = file.suffix == ".parquet"
        stored += str(duckdb.read_parquet(str(file)).fetchall() if is_table else file.read_bytes())
    assert "gemm" in stored
    assert SECRET not in stored


def test_packed_exports_load_and_bad_files_are_one_problem_each(tmp_path):
    data = simulated(tmp_path / "a.sqlite").read_bytes()
    job = tmp_path / "job"
    simulated(job / "rank0 #?.sqlite")
    (job / "rank1.sqlite.gz").write_bytes(gzip.compress(data))
    with zipfile.ZipFile(job / "more.zip", "w") as archive:
        archive.writestr("rank2.sqlite", data)
    (job / "cut.sqlite").write_bytes(data[:6000])
    (job / "cut.sqlite.gz").write_bytes(gzip.compress(data)[:-40])
    for name in ("lone.nsys-rep", "rank0 #?.nsys-rep"):
        (job / name).write_bytes(b"simulated")
    with closing(sqlite3.connect(job / "other.db")) as database:
        database.execute("CREATE TABLE notes (text)")
    warehouse = load(job, tmp_path)
    assert rows(warehouse, "SELECT rank FROM gpu_events ORDER BY 1") == [(0,), (1,), (2,)]
    query = "SELECT parse_filename(path), code FROM problems WHERE code <> 'rank_from_name'"
    assert sorted(rows(warehouse, query)) == [
        ("cut.sqlite", "corrupt_file"),
        ("cut.sqlite.gz", "corrupt_file"),
        ("lone.nsys-rep", "needs_export"),
        ("other.db", "skipped"),
        ("rank0 #?.nsys-rep", "skipped"),
    ]
    [(message,)] = rows(warehouse, "SELECT message FROM problems WHERE code = 'needs_export'")
    assert "nsys export --type sqlite lone.nsys-rep" in message


def test_views_are_not_run_and_unusable_times_are_counted(tmp_path):
    view = f"CREATE VIEW NVTX_EVENTS AS SELECT 1 AS start, 2 AS end, {thread(10)} AS globalTid"
    kernels = [on_gpu(start, 50, 1, pid) for start in ("soon", 2**63 - 1) for pid in (10, 11)]
    path = simulated(tmp_path / "a.sqlite", (10, 11), view, **{f"{CUPTI}KERNEL": kernels})
    warehouse = load(path, tmp_path)
    assert rows(warehouse, "SELECT count(*) FROM events") == [(6,)]
    query = "SELECT count, message[:14] FROM problems WHERE code = 'no_usable_time'"
    assert rows(warehouse, query) == [(4, "4 kernels have")]


def test_jax_step_annotations_are_steps(tmp_path):
    span = {"ph": "X", "pid": 1, "tid": 1, "name": "train", "dur": 5}
    events = [span | {"ts": 10 * n, "args": {"step_num": str(n)}} for n in (1, 2)]
    warehouse = load(write_trace(tmp_path / "host.trace.json", events), tmp_path)
    assert rows(warehouse, "SELECT step, name FROM steps") == [(0, "train"), (1, "train")]


def test_a_real_jax_trace_has_host_events_in_steps(corpus, tmp_path):
    path = corpus / "own/runs/jax_cpu/host.trace.json.gz"
    events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
    spans = [event for event in events if event.get("ph") == "X"]
    steps = [event for event in spans if "step_num" in event.get("args", {})]
    query = "SELECT count(*), count(DISTINCT step) FROM host_events"
    assert rows(load(path, tmp_path), query) == [(len(spans), len(steps))]


@pytest.fixture(scope="module")
def real(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nsight")
    return {
        name: load(corpus / f"public/nsight/nsys_sqlite_{name}", folder / name)
        for name in ("minimal", "2gpu_nccl")
    }


@pytest.mark.parametrize("name", ["minimal", "2gpu_nccl"])
def test_real_exports_give_the_expected_totals(corpus, real, name):
    expected = json.loads((corpus / f"public/nsight/nsys_sqlite_{name}/expected.json").read_text())
    categories = {
        f"{CUPTI}KERNEL": ["kernel"],
        f"{CUPTI}MEMCPY": ["gpu_memcpy"],
        f"{CUPTI}MEMSET": ["gpu_memset"],
        f"{CUPTI}RUNTIME": ["cuda_runtime", "cuda_driver"],
        f"{CUPTI}SYNCHRONIZATION": ["cuda_sync"],
        "NVTX_EVENTS": ["cpu_op", "user_annotation"],
    }
    for table, totals in expected["tables"].items():
        totals = totals or {"rows": 0}
        query = (
            "SELECT count(*), sum(duration_ns), sum((args ->> 'bytes')::BIGINT) FROM events "
            f"WHERE category IN {categories[table]}"
        )
        assert rows(real[name], query) == [tuple(map(totals.get, ("rows", "total_ns", "bytes")))]
    query = (
        "SELECT device, count(*), min(start_ns), count(*) FILTER (kind = 'comm') "
        "FROM gpu_events WHERE category = 'kernel' GROUP BY rank, device ORDER BY rank"
    )
    origin_ns = expected["start_utc_epoch_ns"]
    assert rows(real[name], query) == [
        (p["deviceId"], p["kernels"], origin_ns + p["first_start_ns"], p["nccl_kernels"])
        for p in expected["kernels_by_process"]
    ]
    assert rows(
        real[name], "SELECT count(launch_id) FROM gpu_events WHERE category = 'kernel'"
    ) == [(expected["kernel_launch_join_rows"]["on_process_and_correlation"],)]


def test_the_critical_path_of_a_real_export_sums_to_the_step(real):
    path = rows(real["2gpu_nccl"], "SELECT step, sum(duration_ns) FROM critical_path GROUP BY 1")
    assert len(path) == 1
    assert path == rows(real["2gpu_nccl"], "SELECT step, duration_ns FROM job_steps")
    # Both GPUs compute for 85% of the time, while the host waits for them.
    query = "SELECT bound_by FROM critical_path GROUP BY 1 ORDER BY sum(duration_ns) DESC LIMIT 1"
    assert rows(real["2gpu_nccl"], query) == [("gpu_compute",)]


def test_every_analysis_runs_on_a_real_export_and_keeps_its_checks(real):
    for entry in Catalog().entries:
        if entry.is_public and not entry.table:
            broken = " OR ".join(f"NOT ({check})" for check in entry.checks) or "false"
            result = real["2gpu_nccl"].sql(f"FROM {entry.view}")
            totals = result.aggregate(f"count(*) FILTER ({broken}), max(hash(*COLUMNS(*)))")
            assert totals.fetchall()[0][0] == 0, entry.view
