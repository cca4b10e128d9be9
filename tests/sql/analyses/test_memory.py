"""Copies, allocations and the raw memory export: by hand, against naive oracles, on real files."""

import gzip
import json
import random
from collections import Counter

import pytest

import tracelake
from tests.support import kernel, launch, load, load_ranks, records, span, step, write_trace
from tracelake.intake import limits

T0 = 1_700_000_000_000_000_000
EXPORT = [[-1, 1, 100, 0], [T0, 2, 30, 4], [T0 + 5, 3, -30, 4], [T0 + 5, 3, 30, 5]]


def copy(name, start_ns, end_ns, cat="gpu_memcpy", **args):
    return kernel(name, start_ns, end_ns, cat=cat, **args)


def memory(at_ns, address, change, allocated, *, reserved=4096, device=0, tid=100):
    args = {"Addr": address, "Bytes": change, "Device Id": device, "Device Type": int(device >= 0)}
    if allocated is not None:
        args |= {"Total Allocated": allocated, "Total Reserved": reserved}
    event = {"ph": "i", "cat": "cpu_instant_event", "name": "[memory]", "pid": 100, "tid": tid}
    return event | {"ts": at_ns / 1000, "args": args}


BY_HAND = [
    step(1, 0, 1000),
    step(2, 1000, 2000),
    launch(1, 1, 2, name="cudaMemcpyAsync"),
    copy("Memcpy HtoD (Pinned -> Device)", 10, 110, bytes=1000, correlation=1),
    copy("Memcpy HtoD (Pageable -> Device)", 60, 160, bytes=200, stream=8),
    copy("Memcpy HtoD (Pinned -> Device)", 1200, 1500, bytes=600),
    copy("Memcpy DtoH (Device -> Host)", 200, 300),
    copy("Memset (Device)", 400, 400, cat="gpu_memset", bytes=8),
    copy("dma_request", 500, 510, cat="mtia_ccp_events", direction="DEVICE_TO_HOST", size=50),
    span("cpu_op", "aten::linear", 100, 300),
    span("cpu_op", "aten::empty", 110, 120),
    span("cpu_op", "aten::relu", 400, 500),
    memory(115, 1, 200, 1200),
    memory(200, 2, 50, 1250),
    memory(350, 2, -50, 1200),
    memory(360, 9, -100, 1100),  # Allocated before the recording.
    memory(410, 2, 300, 1400),
    memory(420, 3, 100, 1500, tid=7),  # Another thread, so not relu's.
    memory(450, 5, 8, None, device=-1),
    memory(460, 6, 16, None, device=-1),
    memory(1100, 2, -300, 1200, reserved=8192),
]


def write_example(folder):
    """Simulated ranks that give every memory analysis rows."""
    for rank in range(2):
        write_trace(folder / f"rank{rank}.json", BY_HAND, rank)
        (folder / f"memory_rank{rank}.raw.json").write_text(json.dumps(EXPORT))
    return folder


def pick(warehouse, name, columns, **options):
    return warehouse.analysis(name, **options).select(columns).fetchall()


@pytest.fixture(scope="module")
def by_hand(tmp_path_factory):
    root = tmp_path_factory.mktemp("memory")
    return load(write_example(root / "job"), root)


def test_copy_speed_is_bytes_over_time(by_hand):
    columns = "direction, is_pageable, calls, total_bytes, total_ns, gb_per_s"
    assert pick(by_hand, "copy_bandwidth", columns, ranks=0) == [
        ("HtoD", False, 2, 1600, 400, 4.0),
        ("DtoH", None, 2, 50, 110, 5.0),
        ("HtoD", True, 1, 200, 100, 2.0),
        ("memset", None, 1, 8, 0, None),
    ]
    assert pick(by_hand, "copy_bandwidth", "total_bytes", ranks=0, steps=[2]) == [(600,)]


def test_concurrent_copies_add_up_and_unknown_sizes_stay_unknown(by_hand):
    rows = pick(by_hand, "copy_bandwidth_series", "direction, gb_per_s", ranks=0)
    assert [gb_per_s for direction, gb_per_s in rows if direction == "HtoD"] == [10, 12, 2, 0, 2, 0]
    assert [gb_per_s for direction, gb_per_s in rows if direction == "DtoH"] == [None, 0, 5, 0]


def test_peaks_of_the_whole_trace_and_of_a_step(by_hand):
    columns = "device, step, peak_allocated_bytes, peak_reserved_bytes"
    assert pick(by_hand, "memory_peaks", columns, ranks=0) == [
        (0, 1, 1500, 8192),
        (None, 1, 24, None),
    ]
    assert pick(by_hand, "memory_peaks", columns, ranks=0, steps=[2]) == [(0, 2, 1200, 8192)]


def test_holders_are_the_outermost_operators_of_live_allocations(by_hand):
    columns = "device, op_name, held_bytes"
    assert pick(by_hand, "memory_holders", columns, ranks=0) == [
        (0, "(before the recording)", 900),
        (0, "aten::relu", 300),
        (0, "aten::linear", 200),
        (0, "(no operator)", 100),
        (None, "aten::relu", 24),
    ]
    later = pick(by_hand, "memory_holders", columns, ranks=0, steps=[2])
    assert [size for _, _, size in later] == [900, 200, 100]


def random_rank(seed):
    """Events, and what plain loops make of them."""
    rng = random.Random(seed)
    events, copies, live, levels, at_peak = [], [], {}, [], None
    for i in range(60):
        start, length, size = rng.randrange(300), rng.randrange(1, 40), rng.randrange(1, 999)
        copies.append((start, start + length, size / length))
        events.append(copy("Memcpy DtoD", start, start + length, bytes=size, stream=i))
        name, address = f"op{rng.randrange(4)}", rng.randrange(12)
        if address in live:
            size = -live.pop(address)[1]
        else:
            live[address] = name, size
        level = sum(held for _, held in live.values())
        if level > max(levels, default=0):
            at_peak = list(live.values())
        levels.append(level)
        events += [
            span("cpu_op", name, i * 10, i * 10 + 8),
            memory(i * 10 + 4, address, size, level),
        ]
    moments = sorted({moment for start, end, _ in copies for moment in (start, end)})
    speeds = [sum(speed for start, end, speed in copies if start <= at < end) for at in moments]
    holders = Counter()
    for name, size in at_peak:
        holders[name] += size
    rng.shuffle(events)
    return events, speeds, levels, holders


def test_series_and_holders_match_plain_loops(tmp_path):
    cases = [random_rank(seed) for seed in range(5)]
    warehouse = load_ranks(tmp_path, *(case[0] for case in cases))
    series = pick(warehouse, "copy_bandwidth_series", "gb_per_s")
    assert [gb_per_s for (gb_per_s,) in series] == pytest.approx(
        [s for case in cases for s in case[1]]
    )
    levels = pick(warehouse, "memory_series", "allocated_bytes")
    assert [level for (level,) in levels] == [level for case in cases for level in case[2]]
    assert set(pick(warehouse, "memory_holders", "rank, op_name, held_bytes")) == {
        (rank, *holder) for rank, case in enumerate(cases) for holder in case[3].items()
    }


def test_categories_are_running_sums(by_hand):
    columns = f"at_ns - {T0}, category, allocated_bytes, total_bytes"
    assert pick(by_hand, "memory_categories", columns, ranks=1) == [
        (0, "activation", 30, 130),
        (0, "gradient", 0, 130),
        (0, "parameter", 100, 130),
        (5, "activation", 0, 130),
        (5, "gradient", 30, 130),
        (5, "parameter", 100, 130),
    ]


def test_exports_without_a_rank_join_the_traces_and_only_copies_are_dropped(tmp_path):
    write_trace(tmp_path / "job/trace.json", [step(1, 0, 10)], rank=3)
    for name, rows in {"a": EXPORT, "b": EXPORT[:2], "c": EXPORT}.items():
        (tmp_path / "job" / name).write_bytes(gzip.compress(json.dumps(rows).encode()))
    warehouse = load(tmp_path / "job", tmp_path)
    sources = warehouse.sql("SELECT kind, rank, row_count FROM sources ORDER BY ALL").fetchall()
    assert sources == [("memory", 3, 2), ("memory", 3, 4), ("trace", 3, 1)]
    codes = warehouse.sql("SELECT code FROM problems WHERE path NOT LIKE '%trace.json'").fetchall()
    assert Counter(codes) == {("rank_assigned",): 2, ("duplicate",): 1}


def test_a_damaged_export_loads_what_it_has_and_says_so(tmp_path):
    rows = [*EXPORT[:2], [T0, 2, "many", 4], [10**19 - 1, 2, 1, 4], *EXPORT[2:]]
    (tmp_path / "memory.json").write_text(json.dumps(rows)[:-8])
    warehouse = load(tmp_path / "memory.json", tmp_path)
    assert warehouse.sql("SELECT count(*) FROM memory_records").fetchall() == [(3,)]
    problems = warehouse.sql("SELECT code, count FROM problems ORDER BY code").fetchall()
    assert problems == [("truncated", 1), ("unreadable_rows", 2)]


def test_an_export_is_read_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_ROWS", 2)
    rows = [[-1, 1, 8, 0], *([10**15 + n, 2, n, 4] for n in range(4))]
    (tmp_path / "memory.json").write_text(json.dumps(rows, indent=1))
    warehouse = load(tmp_path / "memory.json", tmp_path)
    found = warehouse.sql("SELECT record_id, change_bytes FROM memory_records ORDER BY 1")
    assert found.fetchall() == [(place, row[2]) for place, row in enumerate(rows)]
    assert warehouse.sql("SELECT end_ns - start_ns, row_count FROM sources").fetchall() == [(3, 5)]


def test_any_other_table_of_numbers_is_not_an_export(tmp_path):
    (tmp_path / "boxes.json").write_text("[[1, 2, 3, 4], [5, 2, 7, 0]]")
    with pytest.raises(tracelake.TracelakeError, match="Nothing usable"):
        load(tmp_path / "boxes.json", tmp_path)


def test_the_real_export_has_its_known_peak(corpus, tmp_path):
    warehouse = load(corpus / "public/kineto/hta_memory_timeline", tmp_path)
    assert warehouse.sql("SELECT count(*) FROM memory_records").fetchall() == [(16_845,)]
    assert pick(warehouse, "memory_categories", "max(total_bytes)") == [(3_082_832_104,)]


def test_real_copies_are_not_dominated_by_tiny_ones(corpus, corpus_warehouse):
    run = "hta_ns_resolution"
    expected = json.loads((corpus / "public/kineto" / run / "expected.json").read_text())
    hta = expected["hta"]["memory_bw_summary"][0]
    ours = records(corpus_warehouse.analysis("copy_bandwidth", run=run))[0]
    assert (f"Memcpy {ours['direction']}", ours["calls"]) == (hta["name"], hta["count"])
    assert ours["max_gb_per_s"] == pytest.approx(hta["max"], abs=1e-3)
    assert ours["gb_per_s"] == pytest.approx(137.9, abs=0.05)  # HTA's mean is 33.2.


def test_every_real_copy_is_counted_with_a_direction(corpus_warehouse):
    counted = "SELECT run, sum(calls) FROM copy_bandwidth WHERE direction <> 'unknown' GROUP BY run"
    copies = """
        SELECT run, count(*) FROM events
        WHERE end_ns IS NOT NULL AND (category LIKE 'gpu_mem%' OR name = 'dma_request') GROUP BY run
    """
    counts = dict(corpus_warehouse.sql(counted).fetchall())
    assert counts == dict(corpus_warehouse.sql(copies).fetchall())
    assert {"hta_amd_trace", "hta_mtia_inference"} <= set(counts)
    ends = "SELECT DISTINCT arg_max(gb_per_s, at_ns) FROM copy_bandwidth_series GROUP BY trace_id"
    assert corpus_warehouse.sql(ends + ", device, direction").fetchall() == [(0,)]


def test_real_holders_add_up_to_each_gpus_peak(corpus_warehouse):
    shares = "SELECT sum(peak_frac) FROM memory_holders WHERE device >= 0 GROUP BY trace_id, device"
    sums = [share for (share,) in corpus_warehouse.sql(shares).fetchall()]
    assert len(sums) >= 7
    assert sums == pytest.approx([1] * len(sums))
