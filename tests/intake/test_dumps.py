"""Reading flight-recorder dumps. The hand-made dumps here also serve the tests of verdicts."""

import gzip
import json
import os
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from random import Random

import pytest

from tests.support import BASE_NS, FIXTURES, load, records
from tracelake import TracelakeError
from tracelake.intake import limits, processes
from tracelake.intake.content import Content
from tracelake.intake.file_names import rank_in
from tracelake.intake.formats.dumps.decoding import Dump
from tracelake.intake.limits import Unusable
from tracelake.intake.processes import in_process
from tracelake.runtime.per_process import per_process

SECOND = 10**9


def call(seq, op="all_reduce", ins=(4,), outs=None, *, dtype="Float", group="0", done=True, **more):
    return {
        "process_group": (group, ""),
        "collective_seq_id": seq,
        "p2p_seq_id": 0,
        "profiling_name": f"nccl:{op}",
        "input_sizes": [list(ins)],
        "output_sizes": [list(ins if outs is None else outs)],
        "input_dtypes": [dtype],
        "output_dtypes": [dtype],
        "state": "completed" if done else "scheduled",
        "retired": done,
        "time_created_ns": BASE_NS + seq * 1000,
        "timeout_ms": 600_000,
    } | more


def dump(calls, groups, first_id=0):
    return {
        "version": "2.10",
        "pg_config": {name: {"ranks": str(list(ranks))} for name, ranks in groups.items()},
        "entries": [{"record_id": n} | entry for n, entry in enumerate(calls, first_id)],
    }


def write(folder, files):
    """Dumps by rank or by file name."""
    for name, content in files.items():
        path = folder / (f"trace_rank_{name}" if isinstance(name, int) else name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, bytes):
            is_json = path.suffix == ".json"
            content = json.dumps(content).encode() if is_json else pickle.dumps(content, 2)
        path.write_bytes(content)
    return folder


def stuck(world, culprit, ranks=None):
    """Everyone but the culprit waits in a second all_reduce."""
    return {
        rank: dump([call(1), call(2, done=False)][: 1 + (rank != culprit)], {"0": range(world)})
        for rank in ranks or range(world)
    }


def loaded(tmp_path, files):
    return load(write(tmp_path / "job", files), tmp_path)


@pytest.mark.parametrize(
    ("path", "rank"),
    [
        ("comm_lib_trace_rank_3", 3),
        ("_dump_12", 12),
        ("7", 7),
        ("nccl_trace_rank_container-node07_40", 40),
        ("trace_rank_5.pkl.gz", 5),
        ("rank_5_node07.json", 5),
        ("rank_5_1767189312", 5),
        ("job9/rank_6/dump.pickle", 6),
        ("job9/dump.pickle", None),
        ("rank3_7.json", 3),
        ("rank11_local_rank3.json", 11),
        ("nccl_trace_rank_10.0.0.5_3", 3),
        ("nccl_trace_rank_3f2a9c01d4e7_5", 5),
        ("rank2.zip!dump_4", 4),
    ],
)
def test_the_rank_comes_from_the_path(path, rank):
    assert rank_in(path) == rank


@pytest.mark.parametrize(
    ("names", "hosts"),
    [
        (["nccl_trace_rank_gpu-07_0", "nccl_trace_rank_gpu-08_1.json"], ["gpu-07", "gpu-08"]),
        (["rank_0_a1.pkl", "rank_1_a2.pkl"], ["a1", "a2"]),
        (["node1/_dump_0", "node2/_dump_1"], ["node1", "node2"]),
        (["rank0/dump.pkl", "rank1/dump.pkl"], [None, None]),
        (["llama_0", "llama_1"], [None, None]),
    ],
)
def test_hosts_come_from_names_and_folders(tmp_path, names, hosts):
    wh = loaded(tmp_path, dict(zip(names, stuck(2, 1).values(), strict=True)))
    assert wh.sql("SELECT rank, host FROM sources ORDER BY 1").fetchall() == [*enumerate(hosts)]


def test_pickle_json_and_gzip_give_the_same_rows(tmp_path):
    content = dump([call(1, ins=(2, 3), time_discovered_started_ns=0, novel=[1])], {"0": range(3)})
    packed = gzip.compress(pickle.dumps(content))
    wh = loaded(tmp_path, {0: content, "trace_rank_1.json": content, "trace_rank_2.gz": packed})
    rows = wh.sql("SELECT input_sizes, created_at_ns, seen_started_at_ns, extra FROM dump_records")
    assert [(*row[:3], json.loads(row[3])) for row in rows.fetchall()] == 3 * [
        ([[2, 3]], BASE_NS + 1000, None, {"novel": [1]})
    ]


def test_a_rank_dumped_twice_counts_once_by_the_better_dump(tmp_path):
    late, early = stuck(2, 1).values()
    files = {"a/rank_0": late, "b/rank_0": early, "a/rank_1": early, "b/rank_1.json": late}
    wh = loaded(tmp_path, files | {"a/rank_2": late, "b/rank_2.json": late})
    chosen = wh.sql("SELECT path FROM sources WHERE NOT is_superseded ORDER BY rank").fetchall()
    assert chosen == [
        (str(tmp_path / "job" / n),) for n in ("a/rank_0", "b/rank_1.json", "a/rank_2")
    ]
    assert wh.sql("SELECT code FROM problems").fetchall() == 3 * [("superseded_dump",)]


def test_a_pickle_with_a_global_is_never_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    files = {n: pickle.dumps({"entries": [MakesFolder()]}, n) for n in range(1, 6)}
    wh = loaded(tmp_path, stuck(6, 1, [0]) | files)
    assert not (tmp_path / "ran").exists()
    assert wh.sql("SELECT rank FROM sources").fetchall() == [(0,)]
    refused = wh.sql("SELECT rank FROM problems WHERE code = 'unsafe_pickle' ORDER BY 1")
    assert refused.fetchall() == [(2,), (3,), (4,), (5,)]


def test_lost_dumps_are_facts_about_their_ranks(tmp_path):
    files = stuck(7, 1, [0, 1])
    whole, text = pickle.dumps(files[0], 2), json.dumps(files[0]).encode()
    lost = {2: b"", 3: whole[:-30], 4: bytes(87), "trace_rank_5.json": text[:-30]}
    statuses = loaded(tmp_path, files | lost).sql("SELECT status FROM dumps ORDER BY rank")
    assert [s for (s,) in statuses.fetchall()] == 2 * ["present"] + 4 * ["unreadable"] + ["absent"]


def test_corrupt_dumps_are_loaded_or_reported_and_still_judged(tmp_path):
    chance = random.Random(4)
    originals = [path.read_bytes() for path in sorted(FIXTURES.glob("dumps/cascade/*/*_0*"))]
    files = {}
    for rank in range(40):
        data = bytearray(originals[rank % 2])
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.randrange(128)
        files[rank] = bytes(data)
    odd = [None, -1, 2**63 - 1, 2**70, 1e300, "x", "\ud800", b"x", [], [None], [[2**62] * 3], {}]
    for rank, value in enumerate(odd, 40):
        entries = [call(1, done=False) | {key: value} for key in [*call(1), "record_id", "pg_id"]]
        status = {"0": {"last_enqueued_collective": value, "last_completed_collective": value}}
        config = {"0": {"ranks": value, "desc": value}, "1": value}
        files[rank] = dump(entries, {}) | {"pg_config": config, "pg_status": status}
    wh = loaded(tmp_path, files)
    seen = wh.sql("SELECT path FROM sources UNION SELECT path FROM problems WHERE path NOTNULL")
    assert len(seen.fetchall()) == len(files)
    assert wh.sql("FROM problems WHERE code = 'crashed_reader'").fetchall() == []
    assert records(wh.hang())[0]["verdict"] != "healthy"


def test_all_threads_share_one_pool_of_workers():
    def worker(_):
        return in_process(2, os.getpid)

    with ThreadPoolExecutor(6) as threads:
        assert len(set(threads.map(worker, range(60)))) <= 2


def test_a_crashed_worker_costs_only_its_own_file():
    with pytest.raises(Unusable, match="crashed its reader"):
        in_process(2, os._exit, 1)
    assert in_process(2, abs, -3) == 3


def test_no_file_is_blamed_for_a_worker_that_cannot_start(monkeypatch):
    monkeypatch.setattr(processes, "_pools", per_process(dict))
    monkeypatch.setattr(processes, "_start_worker", partial(os._exit, 1))
    with pytest.raises(TracelakeError, match="Cannot start"):
        in_process(2, abs, -3)


@pytest.mark.parametrize("name", ["trace_rank_0.json", "bare_rank_0.json"])
def test_a_json_dump_is_streamed_in_batches(tmp_path, monkeypatch, name):
    content = dump([call(n) for n in range(1, 6)], {"0": [0]}) | {"a.b": {"entries": [1.5]}}
    is_bare = name.startswith("bare")
    (tmp_path / name).write_text(json.dumps(content["entries"] if is_bare else content))
    monkeypatch.setattr(limits, "BATCH_ROWS", 2)
    with Content(tmp_path / name) as stream:
        streamed = Dump(stream)
        batches = [[*batch.own["collective_seq_id"]] for batch in streamed.batches()]
    assert batches == [[1, 2], [3, 4], [5]]
    rest = {key: value for key, value in content.items() if key != "entries"}
    assert streamed.metadata == ({} if is_bare else rest)


def test_calls_that_repeat_keep_their_own_rows_and_odd_values_are_counted(tmp_path):
    random = Random(0)
    stacks = [[{"name": name, "filename": "a.py", "line": 1}] for name in "fg"]
    calls = [
        call(n, random.choice(["all_reduce", "broadcast"]), [random.randrange(9)], done=n % 7 > 0)
        | {"frames": list(random.choice(stacks)), "is_p2p": "no" if n % 100 == 0 else False}
        for n in range(500)
    ]
    wh = loaded(tmp_path, {0: dump(calls, {"0": [0]})})
    rows = wh.sql("SELECT name, input_sizes, state FROM dump_records ORDER BY record_id").fetchall()
    assert rows == [(c["profiling_name"], c["input_sizes"], c["state"]) for c in calls]
    assert wh.sql("SELECT code, count FROM problems").fetchall() == [("odd_value", 5)]


def test_lists_that_repeat_themselves_cost_no_more_than_their_file(tmp_path):
    def doubled(depth):
        return [doubled(depth - 1)] * 2 if depth else []

    nested = [call(n, thread_name=doubled(80)) for n in range(3)]
    wide = [call(n, input_sizes=[[1] * 1000] * 1000) for n in range(60)]
    own = [call(1, time_created_ns=doubled(80), input_sizes=doubled(80))]
    unknown = [call(1, note="x" * 100_000) | {"record_id": 0}] * 3000
    dumps = [dump(calls, {"0": [0]}) for calls in (nested, wide, own, unknown)]
    wh = loaded(tmp_path, dict(enumerate(dumps)))
    codes = wh.sql("SELECT code FROM problems ORDER BY path").fetchall()
    assert codes[:4] == [("odd_value",), ("over_limit",)] * 2


def test_what_is_no_time_does_not_bound_the_recording(tmp_path):
    times = [500, 100, float("nan"), 900, 0, -4, 2**63 - 1, 300]
    wh = loaded(tmp_path, {0: dump([call(1, time_created_ns=t) for t in times], {"0": [0]})})
    assert wh.sql("SELECT start_ns, end_ns FROM sources").fetchall() == [(100, 900)]


@pytest.mark.parametrize(
    "names",
    [
        [f"trace_rank_{rank}_2026-01-05.json" for rank in range(4)],
        ["trace_rank_0 (1).json", *(f"trace_rank_{rank}.json" for rank in (1, 2, 3))],
        [f"nccl_dump_{rank}_20260105.json" for rank in range(4)],
        [f"dump_{rank}_job_4711.json" for rank in range(4)],
        [f"dump_{rank}_{7301 + 13 * rank}.json" for rank in range(4)],
        [f"node{rank // 2}_{rank}.json" for rank in range(4)],
    ],
)
def test_the_names_together_show_which_number_is_the_rank(names, tmp_path):
    warehouse = loaded(tmp_path, dict(zip(names, stuck(4, 2).values(), strict=True)))
    found = warehouse.sql("SELECT parse_filename(path) FROM sources ORDER BY rank").fetchall()
    assert found == [(name,) for name in names]


def test_a_date_in_the_name_of_a_lone_dump_is_no_rank(tmp_path):
    warehouse = loaded(tmp_path, {"nccl_dump_2_20260105.json": stuck(4, 3)[2]})
    assert warehouse.sql("SELECT rank FROM sources").fetchall() == [(2,)]


def test_names_that_can_be_read_two_ways_are_refused(tmp_path):
    files = {f"dump_{rank}_{3 - rank}_a.json": each for rank, each in stuck(4, 2).items()}
    with pytest.raises(TracelakeError, match="do not show which number is the rank"):
        loaded(tmp_path, files)
